package cases

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

const (
	// A log that repeats the input may cut it short. This much of it is a repeat,
	// and an input below minRepeat could be any word.
	repeatPrefix = 32
	minRepeat    = 8
	userMarker   = ">> USER: "
	injectAck    = "inject_msg status: "
	meshLogTag   = "sensor_mqtt"
)

// line is one console line, as the board printed it less what may not count.
type line struct {
	board wire.Role
	at    time.Duration
	text  string
	// ids are the mesh commands that a log line tells of.
	ids []string
	// traffic is set for the log of an MQTT message.
	traffic bool
}

// transcript is what the boards printed because of one case, and so leaves out
// echoes, chat ids, periodic logs and other people's turns and commands.
type transcript struct {
	patterns *dialect.Patterns
	// board is the one that the case spoke to.
	board wire.Role
	// inputs are the texts that the case sent, and chat finds the id that it used.
	inputs []string
	chat   *regexp.Regexp
	// prompted is set for an inject case, where the console's own answer is only a receipt.
	prompted bool

	lines []line
	work  work
	// commands are the case's own console lines, and command the last one echoed.
	// Replying is set from that echo until the harness sends something else.
	commands          []string
	command           string
	started, replying bool
}

// repeats notes a text that the case sent, which logs may repeat as it is or in JSON.
func (t *transcript) repeats(input string) {
	quoted := step.Quote(input)
	t.inputs = append(append(t.inputs, quoted[1:len(quoted)-1]), strings.Split(input, "\n")...)
}

// inChat notes the chat whose turns are the case's.
func (t *transcript) inChat(id string) {
	t.work.chat = id
	t.chat = regexp.MustCompile(`([:/=\["]|chat )` + regexp.QuoteMeta(id) + `([])" ,]|$)`)
}

// add reads the next event, and reports whether it gave a line.
func (t *transcript) add(e *event.Event) bool {
	if e.Line == nil {
		return false
	}
	own := e.Board == t.board
	if own && e.Line.Kind == event.Echo {
		t.command, t.replying = e.Line.Text, slices.Contains(t.commands, e.Line.Text)
		t.started = t.started || t.replying
	}
	if e.Line.Kind == event.Sent || e.Line.Kind == event.Echo || own && !t.started {
		return false
	}
	switch {
	case !own:
	case e.Line.Kind == event.Log:
		if !t.work.readTurns(e.Line.Text, t.patterns) {
			return false
		}
	case t.prompted && t.work.inForeignTurn:
		return false
	case !t.prompted && t.replying:
		t.work.readReply(t.command, e.Line.Text)
	}
	text, counts := t.textOf(e.Line, own)
	if !counts {
		return false
	}
	read := line{board: e.Board, at: e.At, text: text}
	if e.Line.Kind == event.Log {
		read.ids, read.traffic = commandIDs(text), e.Line.Tag == meshLogTag
	}
	t.lines = append(t.lines, read)
	return true
}

func (t *transcript) textOf(l *event.Line, own bool) (text string, counts bool) {
	if l.Kind == event.Log {
		polled := !t.replying && strings.Contains(l.Text, listTool)
		text = fmt.Sprintf("%s (%d) %s: %s", l.Level, l.UptimeMS, l.Tag, t.withoutInput(l.Text))
		// The previews of an LLM call only repeat its input, and what the agent logs in full.
		preview := strings.HasPrefix(l.Text, "LLM tools request (") || strings.HasPrefix(l.Text, "LLM tools raw response (")
		return text, !polled && !preview && !t.patterns.Idle.MatchString(l.Text)
	}
	switch {
	case !own:
		return l.Text, l.Kind != event.Prompt
	case t.prompted:
		// The later lines of a log message look like console output.
		return t.withoutInput(l.Text), t.replying && l.Kind != event.Prompt && !strings.HasPrefix(l.Text, injectAck)
	case strings.HasPrefix(l.Text, injectAck):
		return t.withoutInput(l.Text), t.replying
	}
	return l.Text, t.replying
}

func (t *transcript) withoutInput(text string) string {
	if t.chat != nil {
		text = t.chat.ReplaceAllString(text, "$1$2")
	}
	for _, input := range t.inputs {
		if strings.HasSuffix(text, userMarker+input) {
			text = strings.TrimSuffix(text, input)
		}
		if len(input) >= minRepeat {
			text = cutRepeats(text, input)
		}
	}
	return text
}

// cutRepeats removes each copy of the input from text, also one that is cut short.
func cutRepeats(text, input string) string {
	var kept strings.Builder
	for {
		at := strings.Index(text, input[:min(len(input), repeatPrefix)])
		if at < 0 {
			return kept.String() + text
		}
		kept.WriteString(text[:at])
		text = text[at:]
		same := 0
		for same < len(text) && same < len(input) && text[same] == input[same] {
			same++
		}
		text = text[same:]
	}
}

// upTo returns the lines that count, board by board with the case's own first.
// The other boards hear of a case only through its mesh commands, whose ids may
// show on its own console later than on theirs. Without a command, a turn's MQTT
// messages only wrap its reply in words such as "role", "action" and "guardian".
func (t *transcript) upTo(deadline time.Duration) []line {
	lines := slices.DeleteFunc(slices.Clone(t.lines), func(l line) bool {
		foreign := len(l.ids) > 0 && !slices.ContainsFunc(l.ids, func(id string) bool { return slices.Contains(t.work.ids, id) })
		bystander := l.board != t.board || l.traffic && t.chat != nil
		return l.at > deadline || foreign || bystander && len(t.work.ids) == 0
	})
	rank := func(l line) int {
		if l.board == t.board {
			return -2
		}
		return slices.Index(wire.MeshRoles(), l.board)
	}
	slices.SortStableFunc(lines, func(a, b line) int { return rank(a) - rank(b) })
	return lines
}
