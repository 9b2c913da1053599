package scenariofile

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/suites/step"
)

const (
	// ruleTick is how often a board looks for rules that are due.
	ruleTick = 5 * time.Second
	// longestQuiet bounds the wait for what might still move a pin.
	longestQuiet = time.Minute
	pollEvery    = 250 * time.Millisecond
	never        = time.Duration(math.MaxInt64)
)

// task is a workflow, rule, cron job or Lua job: work that goes on after the
// step that began it. Rules and cron jobs outlast a reboot too.
type task struct {
	board wire.Role
	id    string
	// removal is the console line that ends it.
	removal string
	// actsWithin is how long it takes to show what it does, or never if only its end does.
	actsWithin time.Duration
}

// taskList is a tool that lists tasks, and the reader of its result.
type taskList struct {
	tool string
	read func(text string) []task
}

var taskLists = []taskList{{"automation_list", automations}, {"cron_list", cronJobs}, {"lua_list_jobs", luaJobs}}

var (
	automationRow = regexp.MustCompile(`(?m)^- ((?:wf|rule)-\w+) .*?(?: interval=(\d+)s cooldown=\d+s)? enabled=(yes|no)$`)
	cronRow       = regexp.MustCompile(`(?m)^ *\d+\. \[(\w+)\] `)
)

func automations(text string) (tasks []task) {
	for _, row := range automationRow.FindAllStringSubmatch(text, -1) {
		t := task{id: row[1], removal: step.ToolLine("automation_remove", step.Args("").With("id", row[1])), actsWithin: never}
		if interval, err := strconv.Atoi(row[2]); row[3] == "no" {
			t.actsWithin = 0
		} else if err == nil {
			t.actsWithin = time.Duration(interval)*time.Second + ruleTick
		}
		tasks = append(tasks, t)
	}
	return tasks
}

func cronJobs(text string) (tasks []task) {
	for _, row := range cronRow.FindAllStringSubmatch(text, -1) {
		tasks = append(tasks, task{id: row[1], removal: step.ToolLine("cron_remove", step.Args("").With("job_id", row[1])), actsWithin: never})
	}
	return tasks
}

func luaJobs(text string) (tasks []task) {
	for _, id := range gjson.Get(text, `jobs.#(state=="running")#.job_id`).Array() {
		stop := step.Args("").With("job_id", id.Str).Confirmed()
		tasks = append(tasks, task{id: id.Str, removal: step.ToolLine("lua_stop_job", stop), actsWithin: never})
	}
	return tasks
}

// console runs a line on a board, and returns its reply.
type console func(board wire.Role, line string) string

// background follows the tasks that a trial begins. They are known by the boards'
// own lists, since a script or a keyword in a prompt can begin one unseen.
type background struct {
	*step.Trial
	boards []wire.Role
	// before are the user's own tasks, which are left alone.
	before  []task
	removed bool
}

// watchBackground has the tasks that the trial begins on the boards removed when it ends.
func watchBackground(t *step.Trial, boards []wire.Role) *background {
	b := &background{Trial: t, boards: boards}
	if len(boards) > 0 {
		b.before = b.list(b.inTrial)
		t.Cleanup(b.removeAfterRestart)
		t.Cleanup(b.remove)
	}
	return b
}

func (b *background) inTrial(board wire.Role, line string) string {
	return b.ConsoleWithin(0, board, line).Text
}

// list returns the trial's own tasks. A board that lacks a list's tool has none of its kind.
func (b *background) list(run console) (tasks []task) {
	for _, board := range b.boards {
		for _, list := range taskLists {
			for _, t := range list.read(run(board, step.ToolLine(list.tool, ""))) {
				if t.board = board; !slices.ContainsFunc(b.before, func(old task) bool { return old.board == board && old.id == t.id }) {
					tasks = append(tasks, t)
				}
			}
		}
	}
	return tasks
}

func (b *background) remove() {
	if slices.ContainsFunc(b.boards, func(board wire.Role) bool { return !b.Board(board).Vitals().Running() }) {
		return
	}
	tasks := b.list(b.inTrial)
	for _, t := range tasks {
		b.inTrial(t.board, t.removal)
	}
	b.removed = true
	if len(tasks) == 0 {
		return
	}
	whole := b.Rig.RestartReason() == ""
	b.RestartAfter("a task was ended in mid-course")
	if whole {
		b.settle()
	}
	for _, t := range b.list(b.inTrial) {
		// A Lua job takes its time to stop, and cannot outlast the restart.
		if !strings.HasPrefix(t.id, "lua-") {
			b.Failf("%s is still on the %s after %q", t.id, t.board.Short(), t.removal)
		}
	}
}

// settle lets a rule that was reading the Sensor finish commanding Control.
func (b *background) settle() {
	b.Fence(wire.Sensor)
	b.Fence(wire.Control)
}

// removeAfterRestart is for a trial that has left a board unable to answer.
func (b *background) removeAfterRestart() {
	if b.removed {
		return
	}
	ctx := context.WithoutCancel(b.Context())
	defer b.RestartAfter("a board did not answer")
	b.Must(b.Rig.Restart(ctx))
	run := func(board wire.Role, line string) string {
		patient, cancel := b.Rig.Patiently(ctx, 0)
		defer cancel()
		reply, err := b.Board(board).Console.Run(patient, line)
		b.Must(err)
		return reply.Text()
	}
	for _, t := range b.list(run) {
		run(t.board, t.removal)
	}
}

// quietEffects is Effects for a step that expects none.
func (b *background) quietEffects() (effects []step.Effect) {
	b.await(func() bool { effects = b.Effects(); return len(effects) > 0 })
	return effects
}

// await waits until each task has ended or shown what it does, or until something
// is seen. It reports whether that is so.
func (b *background) await(seen func() bool) bool {
	began := b.Rig.Recorder.Now()
	for waited := false; ; waited = true {
		elapsed := b.Rig.Recorder.Now() - began
		pending := slices.DeleteFunc(b.list(b.inTrial), func(t task) bool { return t.actsWithin <= elapsed })
		if waited && len(pending) == 0 {
			b.settle()
		}
		if found := seen(); found || len(pending) == 0 {
			return found
		}
		if elapsed > longestQuiet {
			b.Faultf("%s could still act after %s, so the step shows nothing; remove it first", pending[0].id, longestQuiet)
		}
		b.Pause(pollEvery)
	}
}
