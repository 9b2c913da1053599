package guardian

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/shell"
	"meshbench/firmware/node/tool"
)

const (
	approvalLifetimeMS = 5 * 60 * 1000
	approvalListing    = 4095
)

// approval is a denied request that a person may allow, once.
type approval struct {
	id, reason                   string
	request                      check
	openedMS                     int64
	resolved, approved, consumed bool
}

// approvals is safe for concurrent use.
type approvals struct {
	system  *idf.System
	release profile.Guardian
	serials mesh.Serials

	mu    sync.Mutex
	items []*approval
}

func (a *approvals) open(c check, reason string) string {
	now := a.system.UptimeMS()
	opened := &approval{id: fmt.Sprintf("appr-%08x", a.serials.Next(now)), reason: reason, request: c, openedMS: now}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.items = mesh.KeepLast(a.items, opened, a.release.ApprovalSlots)
	return opened.id
}

// find needs the lock.
func (a *approvals) find(id string) (*approval, error) {
	i := slices.IndexFunc(a.items, func(item *approval) bool { return item.id == id })
	if i < 0 {
		return nil, fmt.Errorf("approval %s not found", id)
	}
	return a.items[i], nil
}

func (a *approvals) resolve(id string, approved bool) tool.Result {
	a.mu.Lock()
	defer a.mu.Unlock()
	item, err := a.find(id)
	if err != nil {
		return tool.Errorf(idf.ErrNotFound, "%s", err)
	}
	if approved && item.resolved && !item.approved && !a.release.LooseApprovals {
		return tool.Errorf(idf.ErrInvalidState, "approval %s was denied", id)
	}
	item.resolved, item.approved = true, approved
	word := "denied"
	if approved {
		word = "approved"
	}
	return tool.OKf("approval %s %s; resubmit command with explicit confirmation if execution is still desired", id, word)
}

// consume uses an approval up for a request, or says why it does not cover it.
func (a *approvals) consume(id string, c check) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	item, err := a.find(id)
	if err != nil {
		return err
	}
	if item.consumed {
		return fmt.Errorf("approval %s already consumed", id)
	}
	if !item.resolved {
		return fmt.Errorf("approval %s is still pending", id)
	}
	if !item.approved {
		return fmt.Errorf("approval %s was denied", id)
	}
	if item.request.action != c.action {
		return fmt.Errorf("approval %s action mismatch: expected=%s actual=%s", id, item.request.action, c.action)
	}
	if !a.release.LooseApprovals && !slices.Equal(approvedArgs(item.request.args), approvedArgs(c.args)) {
		return fmt.Errorf("approval %s args mismatch", id)
	}
	if !a.release.LooseApprovals && a.system.UptimeMS()-item.openedMS > approvalLifetimeMS {
		return fmt.Errorf("approval %s expired", id)
	}
	item.consumed = true
	return nil
}

// approvedArgs is what a person approves: the arguments in any order, without the two
// that only say that the request was approved.
func approvedArgs(args tool.Args) []string {
	var fields []string
	gjson.Parse(string(args)).ForEach(func(key, value gjson.Result) bool {
		if key.Str != "approval_id" && key.Str != "confirmed" {
			fields = append(fields, key.Raw+value.Get("@ugly").Raw)
		}
		return true
	})
	slices.Sort(fields)
	return fields
}

func (g *Guardian) listApprovals() tool.Result {
	g.approvals.mu.Lock()
	defer g.approvals.mu.Unlock()
	var items []string
	for _, item := range g.approvals.items {
		items = append(items, idf.NewObject().Text("approval_id", item.id).
			Text("command_id", item.request.commandID).Text("trace_id", item.request.traceID).
			Text("action", item.request.action).Text("target_role", string(item.request.targetRole)).Text("reason", item.reason).
			Bool("resolved", item.resolved).Bool("approved", item.approved).Bool("consumed", item.consumed).
			Int("ts_ms", item.openedMS).String())
	}
	listing := idf.NewObject().Text("schema", "espagent.guardian_approvals.v1").Array("items", items)
	return tool.Result{Status: idf.OK, Text: g.node.Listing(listing, approvalListing)}
}

func (g *Guardian) serveApprovals(_ context.Context, command mesh.Command) tool.Result {
	if command.Action == mesh.ListApprovals {
		return g.listApprovals()
	}
	return g.approvals.resolve(tool.Args(command.Args).Text("approval_id"), command.Action == mesh.ConfirmApproval)
}

// Commands returns the role's console commands.
func (g *Guardian) Commands() []shell.Command {
	command := func(name, hint, help string, run func(args []string) tool.Result) shell.Command {
		return shell.Command{Name: name, Hint: hint, Help: help, Run: func(_ context.Context, out io.Writer, args []string) bool {
			result := run(args)
			return shell.Status(out, name, result.Status, result.Text)
		}}
	}
	return []shell.Command{
		command("approval_list", "", "List the denied requests that a person may approve",
			func([]string) tool.Result { return g.listApprovals() }),
		command("approval_confirm", "<approval_id>", "Approve a denied request, for one use",
			func(args []string) tool.Result { return g.approvals.resolve(args[0], true) }),
		command("approval_deny", "<approval_id>", "Refuse to approve a denied request",
			func(args []string) tool.Result { return g.approvals.resolve(args[0], false) }),
	}
}
