// Package memory is what the agent keeps in flash: each chat's history and
// trace, and what it has learnt of the user.
package memory

import (
	"context"
	"fmt"
	"io"
	"path"

	"meshbench/firmware/node/files"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/llm"
	"meshbench/firmware/node/shell"
	"meshbench/firmware/wire"
)

// Sessions holds the history and the trace of each chat.
type Sessions struct {
	Log   idf.Log
	Files files.Store
	// Untraced drops what Trace is given.
	Untraced bool
}

// History is a chat's prompts and final answers.
func (s Sessions) History(chatID string) files.Lines[llm.PlainMessage] {
	return files.Lines[llm.PlainMessage]{Store: s.Files, Path: wire.HistoryFile(chatID)}
}

// Commands are the console's commands for histories and traces.
func (s Sessions) Commands() []shell.Command {
	return []shell.Command{
		{Name: "session_list", Help: "List the chats that have a history", Run: s.list},
		{Name: "session_clear", Hint: "<chat_id>", Help: "Forget a chat's history", Argtable: true, Run: s.clear},
		{Name: "trace_show", Hint: "<chat_id> [max_events]", Help: "Show a chat's latest trace events", Run: s.showTrace},
		{Name: "trace_index", Help: "List the trace files", Run: s.showIndex},
		{Name: "task_tree", Hint: "<chat_id> [max_events]", Help: "Group a chat's trace events by task", Run: s.showTree},
	}
}

func (s Sessions) list(_ context.Context, out io.Writer, _ []string) bool {
	fmt.Fprintln(out, "Sessions:")
	histories := s.Files.List(wire.SessionFolder + "/session_")
	for _, file := range histories {
		s.Log.Infof("  Session: %s", path.Base(file))
	}
	if len(histories) == 0 {
		s.Log.Infof("  No sessions found")
	}
	return true
}

func (s Sessions) clear(_ context.Context, out io.Writer, args []string) bool {
	if s.Files.Remove(s.History(args[0]).Path) {
		fmt.Fprintln(out, "Session cleared.")
	} else {
		fmt.Fprintln(out, "Session not found.")
	}
	return true
}
