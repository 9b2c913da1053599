package wire

import "fmt"

// SessionFolder is where a board keeps its chats.
const SessionFolder = "/spiffs/sessions"

// HistoryFile holds a chat's prompts and answers.
func HistoryFile(chatID string) string { return chatFile("session", chatID) }

// TraceFile holds a chat's trace. No command deletes it.
func TraceFile(chatID string) string { return chatFile("trace", chatID) }

// chatFile names a file by FNV-1a, with the firmware's own offset basis.
func chatFile(kind, chatID string) string {
	hash := uint64(1469598103934665603)
	for _, b := range []byte(chatID) {
		hash = (hash ^ uint64(b)) * 1099511628211
	}
	return fmt.Sprintf("%s/%s_%016x.jsonl", SessionFolder, kind, hash)
}
