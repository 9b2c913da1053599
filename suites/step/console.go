package step

import (
	"fmt"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
)

// meshWait is the longest that a command with a lifetime of its own can keep the
// Coordinator waiting. Some releases ask a silent Guardian three times.
func meshWait(ttl time.Duration) time.Duration {
	return 3*min(max(ttl, 3*time.Second), 15*time.Second) + ttl
}

// Reply is what a console command printed.
type Reply struct {
	Interval
	// Status is the ESP-IDF name on the command's status line, if it has one.
	Status string
	// Text is the rest, without the REPL's note of a non-zero return.
	Text string
}

// JSON reads the reply's text as JSON.
func (r Reply) JSON() event.Payload { return event.Payload(r.Text) }

// GomegaString shows the reply in a failure message.
func (r Reply) GomegaString() string { return fmt.Sprintf("status %s, text %q", r.Status, r.Text) }

// Console runs a console command on a board. Each word is sent as one argument.
func (t *Trial) Console(role wire.Role, command string, words ...string) Reply {
	for _, word := range words {
		command += " " + wire.TextArg(word)
	}
	return t.ConsoleWithin(0, role, command)
}

// ConsoleWithin sends a line as it is, and allows it extra time to end.
func (t *Trial) ConsoleWithin(extra time.Duration, role wire.Role, line string) Reply {
	board := t.Board(role)
	name, _, _ := strings.Cut(line, " ")
	t.Stimulus(role.Short() + " console: " + name)

	ctx, cancel := t.Rig.Patiently(t.ctx, extra)
	defer cancel()
	printed, err := board.Console.Run(ctx, line)
	t.checkWait(err, fmt.Sprintf("the %s to answer %q", role.Short(), line), board)
	if printed.Mixed {
		t.doubt = "a log line that was written in pieces was mixed with the reply to " + name
	}

	reply := Reply{Interval: Interval{Lane: board.Identity().Role.Short(), From: printed.Sent, To: printed.Ended}}
	lines := printed.Lines
	if n := len(lines); n > 0 && strings.HasPrefix(lines[n-1], "Command returned non-zero error code") {
		lines = lines[:n-1]
	}
	// Whatever precedes the status line is the tail of a log message.
	for i, line := range lines {
		if status, ok := strings.CutPrefix(line, name+" status: "); ok {
			reply.Status, _, _ = strings.Cut(status, " ")
			lines = lines[i+1:]
			break
		}
	}
	reply.Text = strings.TrimRight(strings.Join(lines, "\n"), "\n")
	return reply
}

// ToolLine is the console line that runs a tool.
func ToolLine(name string, args Args) string {
	line := "tool_exec " + name
	if args != "" {
		arg, err := wire.JSONArg(string(args))
		if err != nil {
			arg = wire.TextArg(string(args)) // malformed on purpose
		}
		line += " " + arg
	}
	return line
}

// Tool runs one tool on a board, through its sandbox and with no LLM.
func (t *Trial) Tool(role wire.Role, name string, args Args) Reply {
	actions := meshActions(name, args)
	if role != wire.Coordinator {
		actions = nil
	}
	defer t.UsingMesh(actions...)()

	var extra time.Duration
	if ttl := event.Payload(args).Get("ttl_ms"); len(actions) > 0 && ttl.Exists() {
		extra = meshWait(time.Duration(ttl.Int()) * time.Millisecond)
	}
	reply := t.ConsoleWithin(extra, role, ToolLine(name, args))
	// Some releases are built with no scheduler. Any other missing tool is a fault.
	scheduling := strings.HasPrefix(name, "cron_") || strings.HasPrefix(name, "automation_")
	if scheduling && reply.Text == fmt.Sprintf("Error: unknown tool '%s'", name) {
		t.Skip("firmware with the tool " + name)
	}
	t.Own(dialect.CommandIDs(reply.Text)...)
	return reply
}
