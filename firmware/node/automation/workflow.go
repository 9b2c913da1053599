package automation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/tool"
)

const (
	maxWorkflows = 8
	maxSteps     = 8
)

type workflow struct {
	id, name string
	steps    []step
	stop     context.CancelFunc
}

func (e *Engine) createWorkflow(_ context.Context, args tool.Args) tool.Result {
	w := &workflow{name: idf.Cut(args.Text("name"), nameSize)}
	if w.name == "" {
		return invalid("missing required field name")
	}
	if !args.Get("steps").IsArray() {
		return invalid("missing required field steps")
	}
	for _, value := range args.Get("steps").Array() {
		w.steps = append(w.steps, stepFrom(value))
	}
	if len(w.steps) == 0 || len(w.steps) > maxSteps {
		return invalid("steps must be 1-%d", maxSteps)
	}
	if i := slices.IndexFunc(w.steps, func(s step) bool { return s.Action == "" }); i >= 0 {
		return invalid("step %d missing action", i+1)
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.workflows) >= maxWorkflows {
		return tool.Errorf(idf.ErrNoMem, "workflow limit reached")
	}
	w.id = newID("wf")
	created := tool.OKf("workflow %s created with %d steps", w.id, len(w.steps))
	e.report(w.id, w.name, mesh.Event{Name: "automation_workflow_created", Phase: "workflow", Status: "ok", Summary: created.Text})
	e.workflows = append(e.workflows, w)
	w.stop = e.Tasks.Go(func(ctx context.Context) { e.runWorkflow(ctx, w) })
	return created
}

func (e *Engine) runWorkflow(ctx context.Context, w *workflow) {
	for i, s := range w.steps {
		if !idf.Delay(ctx, time.Duration(s.DelayMS)*time.Millisecond) {
			e.report(w.id, w.name, mesh.Event{
				Name: "automation_workflow_canceled", Phase: "workflow", Status: "canceled",
				Summary: fmt.Sprintf("workflow=%s canceled before step=%d", w.id, i+1),
			})
			return
		}
		status, text := e.send(ctx, s)
		over := status != "ok" || i == len(w.steps)-1
		if over {
			// Whoever hears of the last step must not find the workflow listed.
			e.dropWorkflow(w.id)
		}
		e.Mesh.Timeline(mesh.Event{
			Name: "automation_workflow_step", Phase: "workflow", Status: status, Summary: text,
			CommandID: w.id, TargetRole: string(s.Role), TargetNode: s.Node, Action: s.Action,
		})
		if over {
			return
		}
	}
}

// dropWorkflow cancels a workflow, and reports whether it was listed.
func (e *Engine) dropWorkflow(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.workflows, func(w *workflow) bool { return w.id == id })
	if i < 0 {
		return false
	}
	e.workflows[i].stop()
	e.workflows = slices.Delete(e.workflows, i, i+1)
	return true
}
