package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"path"
	"slices"
	"strconv"
	"time"

	"meshbench/firmware/node/files"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/shell"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const (
	shownEvents   = 16
	maxEvents     = 32
	maxTreeEvents = 64
	replySize     = 4095
	treeSize      = 8191
	// maxIndexed entries overfill a reply, so no more are looked at.
	maxIndexed = 100
)

type traceEvent struct {
	Type    string          `json:"type"`
	Event   string          `json:"event"`
	Summary string          `json:"summary"`
	Raw     json.RawMessage `json:"raw,omitempty"`
	RawText string          `json:"raw_text,omitempty"`
	Time    int64           `json:"ts"`
}

type traceIndex struct {
	Schema string      `json:"schema"`
	Folder string      `json:"dir"`
	Items  []traceFile `json:"items"`
}

type traceFile struct {
	Name string `json:"file"`
	Size int64  `json:"size_bytes"`
}

type taskTree struct {
	Schema    string     `json:"schema"`
	ChatID    string     `json:"chat_id"`
	MaxEvents int        `json:"max_events"`
	Tasks     []taskNode `json:"tasks"`
}

type taskNode struct {
	Key       string      `json:"task_key"`
	Events    []taskEvent `json:"events"`
	TraceID   string      `json:"trace_id,omitempty"`
	CommandID string      `json:"command_id,omitempty"`
}

type taskEvent struct {
	Event   string `json:"event"`
	Action  string `json:"action"`
	Status  string `json:"status"`
	Summary string `json:"summary"`
	Time    int64  `json:"ts"`
}

// Trace adds an event to a chat's trace. The detail is JSON or plain text.
func (s Sessions) Trace(chatID, event, summary, detail string) {
	if s.Untraced {
		return
	}
	entry := traceEvent{Type: "trace", Event: event, Summary: summary, RawText: detail, Time: time.Now().Unix()}
	if json.Valid([]byte(detail)) {
		entry.Raw, entry.RawText = json.RawMessage(detail), ""
	}
	if trace := s.trace(chatID); trace.Append(entry) != nil {
		s.Log.Errorf("Cannot open trace file %s", trace.Path)
	}
}

func (s Sessions) trace(chatID string) files.Lines[traceEvent] {
	return files.Lines[traceEvent]{Store: s.Files, Path: wire.TraceFile(chatID)}
}

func (s Sessions) showTrace(_ context.Context, out io.Writer, args []string) bool {
	events := s.trace(args[0]).Last(min(eventLimit(args, shownEvents), maxEvents))
	if len(events) == 0 {
		return shell.Status(out, "trace_show", idf.ErrNotFound, "[]")
	}
	return showJSON(out, "trace_show", events, replySize)
}

func (s Sessions) showIndex(_ context.Context, out io.Writer, _ []string) bool {
	index := traceIndex{Schema: "espagent.trace_index.v1", Folder: wire.SessionFolder, Items: []traceFile{}}
	traces := s.Files.List(wire.SessionFolder + "/trace_")
	for _, file := range traces[:min(len(traces), maxIndexed)] {
		index.Items = append(index.Items, traceFile{Name: path.Base(file), Size: s.Files.Size(file)})
	}
	return showJSON(out, "trace_index", index, replySize)
}

func (s Sessions) showTree(_ context.Context, out io.Writer, args []string) bool {
	limit := min(eventLimit(args, maxEvents), maxTreeEvents)
	tree := taskTree{Schema: "espagent.task_tree.v1", ChatID: args[0], MaxEvents: limit, Tasks: []taskNode{}}
	for _, event := range s.trace(args[0]).Last(min(limit, maxEvents)) {
		tree.add(event)
	}
	return showJSON(out, "task_tree", tree, treeSize)
}

func (t *taskTree) add(event traceEvent) {
	detail := tool.Args(event.Raw)
	node := taskNode{TraceID: detail.Text("trace_id"), CommandID: detail.Text("command_id")}
	node.Key = cmp.Or(node.TraceID, node.CommandID, "local")
	i := slices.IndexFunc(t.Tasks, func(other taskNode) bool { return other.Key == node.Key })
	if i < 0 {
		i, t.Tasks = len(t.Tasks), append(t.Tasks, node)
	}
	t.Tasks[i].Events = append(t.Tasks[i].Events, taskEvent{
		Event: event.Event, Action: detail.Text("action"), Status: detail.Text("status"), Summary: event.Summary, Time: event.Time,
	})
}

func eventLimit(args []string, fallback int) int {
	if len(args) > 1 {
		if limit, err := strconv.Atoi(args[1]); err == nil && limit > 0 {
			return limit
		}
	}
	return fallback
}

func showJSON[T []traceEvent | traceIndex | taskTree](out io.Writer, command string, value T, size int) bool {
	text, err := json.Marshal(value)
	if err != nil {
		return shell.Status(out, command, idf.ErrInvalidResponse)
	}
	return shell.Status(out, command, idf.OK, idf.Cut(string(text), size))
}
