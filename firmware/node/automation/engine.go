// Package automation sends mesh commands with no LLM: workflows, which run a
// list of steps once, and rules, which act on what the Sensor reads.
package automation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"meshbench/firmware/node/files"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const nameSize = 31

// Config is what the engine needs of its node.
type Config struct {
	System  *idf.System
	Release profile.Agent
	Files   files.Store
	Mesh    mesh.Link
	Tasks   *idf.Tasks
}

// Engine holds one boot's workflows and rules.
type Engine struct {
	Config

	mu        sync.Mutex
	workflows []*workflow
	rules     []*rule
}

// New returns an engine that has resumed the rules in flash.
func New(config Config) *Engine {
	e := &Engine{Config: config}
	e.resumeRules()
	return e
}

// Tools are the automation tools.
func (e *Engine) Tools() []tool.Tool {
	return []tool.Tool{{
		Name: "automation_create_workflow", Description: "Run up to eight mesh commands in order, each after its delay.",
		Schema: `{"type":"object","properties":{"name":{"type":"string"},"steps":{"type":"array","items":` + stepSchema + `}},"required":["name","steps"]}`,
		Run:    e.createWorkflow,
	}, {
		Name: "automation_create_rule", Description: "Keep reading the climate, and send one command above a threshold and another below it.",
		Schema: `{"type":"object","properties":{"name":{"type":"string"},"metric":{"type":"string","enum":["temperature_c","humidity_percent"]},` +
			`"threshold":{"type":"number"},"interval_s":{"type":"integer"},"cooldown_s":{"type":"integer"},"hysteresis_c":{"type":"number"},` +
			`"confirmed":{"type":"boolean"},"above":` + stepSchema + `,"below":` + stepSchema + `},"required":["name","above","below"]}`,
		Run: e.createRule,
	}, {
		Name: "automation_list", Description: "List the running workflows and the rules.",
		Schema: tool.NoArguments,
		Run:    e.list,
	}, {
		Name: "automation_remove", Description: "Cancel a workflow or delete a rule.",
		Schema: `{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`,
		Run:    e.remove,
	}}
}

func (e *Engine) list(context.Context, tool.Args) tool.Result {
	e.mu.Lock()
	defer e.mu.Unlock()
	var list strings.Builder
	list.WriteString("Workflows:\n")
	for _, w := range e.workflows {
		fmt.Fprintf(&list, "- %s [%s] steps=%d enabled=yes\n", w.id, w.name, len(w.steps))
	}
	list.WriteString("Rules:\n")
	for _, r := range e.rules {
		enabled := "no"
		if r.Enabled {
			enabled = "yes"
		}
		fmt.Fprintf(&list, "- %s [%s] %s enabled=%s\n", r.ID, r.Name, r.terms(), enabled)
	}
	return tool.Result{Text: list.String()}
}

func (e *Engine) remove(_ context.Context, args tool.Args) tool.Result {
	id := args.Text("id")
	if id == "" {
		return invalid("id is required")
	}
	if e.dropWorkflow(id) {
		return tool.OKf("removed workflow %s", id)
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.rules, func(r *rule) bool { return r.ID == id })
	if i < 0 {
		return tool.Errorf(idf.ErrNotFound, "automation item %s not found", id)
	}
	removed := e.rules[i]
	if e.keepRules(slices.Concat(e.rules[:i], e.rules[i+1:])) != nil {
		return tool.Errorf(idf.Fail, "failed to persist rules (%s)", idf.Fail)
	}
	removed.stop()
	return tool.OKf("removed rule %s", id)
}

// report puts a workflow's or a rule's own news on the timeline.
func (e *Engine) report(id, name string, event mesh.Event) {
	event.CommandID, event.Action, event.TargetRole = id, name, string(wire.Control)
	e.Mesh.Timeline(event)
}

func newID(kind string) string { return fmt.Sprintf("%s-%08x", kind, uint32(time.Now().UnixMicro())) }

func invalid(format string, args ...any) tool.Result {
	return tool.Errorf(idf.ErrInvalidArg, format, args...)
}
