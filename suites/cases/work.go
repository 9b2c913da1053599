package cases

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/suites/step"
)

const (
	listTool     = "automation_list"
	workflowTool = "automation_create_workflow"
)

var signs = sync.OnceValue(func() (s struct{ commandID, turnQueued, async, created *regexp.Regexp }) {
	s.commandID = regexp.MustCompile(`(?:command_id=|"command_id":"|(?:executed|admitted|mode): id=)([\w.-]+)[^\w.-]`)
	s.turnQueued = regexp.MustCompile(`^(?:(?:inject_\w+|proactive_trigger) status: ESP_OK|Heartbeat: agent prompted)`)
	s.async = regexp.MustCompile(`^OK: queued .* command_id=(\S+) async_task_id=`)
	s.created = regexp.MustCompile(`^OK: (?:(workflow|rule) (\S+) created|Added [\w-]+ (job) .*\(id=(\w+)\))`)
	return s
})

// commandIDs finds the mesh commands in a line. An id that a cut payload ends in is not whole.
func commandIDs(text string) []string {
	if !strings.Contains(text, "id") {
		return nil
	}
	if !strings.Contains(text, "{") {
		text += " "
	}
	var ids []string
	for _, match := range signs().commandID.FindAllStringSubmatch(text, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

// creation is a workflow, rule or cron job that a case has made.
type creation struct{ kind, id string }

const workflow = "workflow"

// removal is the console line that removes it.
func (c creation) removal() string {
	if c.kind == "job" {
		return "tool_exec cron_remove " + step.Args("").With("job_id", c.id).String()
	}
	return "tool_exec automation_remove " + step.Args("").With("id", c.id).String()
}

// work follows, on the console that a case spoke to, what the case has set going.
type work struct {
	// chat is the case's chat, if it names one.
	chat string
	// queued counts the turns that it asked for, and ended those that are over.
	queued, ended int
	// inTurn and inForeignTurn are set while the agent is at work, for the case or not.
	inTurn, inForeignTurn bool
	// ids are its mesh commands. Each of awaited is followed up: with a turn if
	// its value is set, and otherwise only with its result.
	ids                  []string
	awaited              map[string]bool
	answered, summarized []string
	created              []creation
	// resultOf is the tool whose result is the next line of console output.
	resultOf string
	// openEnded is set once the case has begun something with no end to wait for.
	openEnded bool
}

// readReply takes in a line of the reply to one of the case's commands.
func (w *work) readReply(command, text string) {
	if w.resultOf != "" {
		w.readResult(w.resultOf, text, strings.Contains(command, "reply_chat_id"))
	}
	w.resultOf = ""
	switch {
	case strings.HasPrefix(text, "tool_exec status: "):
		if args := wire.SplitArgs(command); len(args) > 1 && args[0] == "tool_exec" {
			w.resultOf = args[1]
		}
	case signs().turnQueued.MatchString(text):
		w.queued++
	}
}

// readTurns takes in a log message, and reports whether it can be the case's doing.
func (w *work) readTurns(text string, patterns *dialect.Patterns) bool {
	if began := patterns.TurnBegan.FindStringSubmatch(text); began != nil {
		w.inTurn = began[2] == w.chat || w.chat == "" && (w.queued > 0 || w.openEnded)
		w.inForeignTurn = !w.inTurn
	}
	foreign := w.inForeignTurn
	if !foreign {
		w.readLog(text, patterns)
	}
	if patterns.TurnEnded.MatchString(text) {
		if w.inTurn {
			w.ended++
		}
		w.inTurn, w.inForeignTurn = false, false
	}
	return !foreign
}

func (w *work) readLog(text string, patterns *dialect.Patterns) {
	ran := patterns.ToolRan.FindStringSubmatch(text)
	switch {
	case ran != nil:
		// A tool that the Coordinator forwards by itself names no chat to answer in.
		w.readResult(ran[1], ran[2], ran[1] == step.MeshTool)
	case strings.HasPrefix(text, "=== CONV === Deterministic"):
		_, result, _ := strings.Cut(text, " => ")
		w.readResult(workflowTool, result, true)
	// Some releases reply with the result themselves, and start no turn.
	case strings.Contains(text, userMarker+step.AsyncCue), strings.Contains(text, `"event":"mesh_async_reply"`):
		w.summarized = append(w.summarized, commandIDs(text)...)
	case strings.HasPrefix(text, "Policy check requested"):
		w.ids = append(w.ids, commandIDs(text)...)
	case strings.HasPrefix(text, "Cached OutputMessage"), strings.Contains(text, "mesh_async_result"):
		w.answered = append(w.answered, commandIDs(text)...)
	}
}

// readResult reads what a tool returned.
func (w *work) readResult(tool, text string, startsTurn bool) {
	w.openEnded = w.openEnded || tool == "lua_run_script_async"
	w.ids = append(w.ids, commandIDs(text)...)
	if async := signs().async.FindStringSubmatch(text); async != nil {
		w.awaited[async[1]] = startsTurn
	}
	// Another tool could be quoting the creation of something that is the user's.
	creates := strings.HasPrefix(tool, "automation_create_") || tool == "cron_add"
	if made := signs().created.FindStringSubmatch(text); creates && made != nil {
		c := creation{kind: made[1] + made[3], id: made[2] + made[4]}
		w.created, w.ids = append(w.created, c), append(w.ids, c.id)
		w.openEnded = w.openEnded || c.kind != workflow
	}
}

// turnOwed reports whether a turn that the case asked for has yet to end.
func (w *work) turnOwed() bool { return w.ended < w.queued }

// done reports whether every turn and asynchronous command has ended.
func (w *work) done() bool {
	for id, startsTurn := range w.awaited {
		if !slices.Contains(w.summarized, id) && (startsTurn || !slices.Contains(w.answered, id)) {
			return false
		}
	}
	return !w.turnOwed() && !w.inTurn
}
