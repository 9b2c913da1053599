package control

import (
	"context"
	"io"
	"sync"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/shell"
)

const historyItems = 8

// history is the latest admitted commands, as JSON, oldest first.
type history struct {
	mu    sync.Mutex
	items []string
}

func (h *history) add(item *idf.Object) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.items = mesh.KeepLast(h.items, item.String(), historyItems)
}

func (c *Control) state() string {
	c.history.mu.Lock()
	defer c.history.mu.Unlock()
	return idf.NewObject().Text("schema", "espagent.control_state.v1").Bool("busy", false).Bool("emergency_stop", c.Stopped()).
		Int("interlock_gpio", -1).Int("interlock_active_level", 1).Array("items", c.history.items).String()
}

// Commands returns the role's console commands.
func (c *Control) Commands() []shell.Command {
	if !c.release.PublishesState {
		return nil
	}
	return []shell.Command{{
		Name: "control_state", Help: "Show the stop latch and the latest control commands",
		Run: func(_ context.Context, out io.Writer, _ []string) bool {
			return shell.Status(out, "control_state", idf.OK, c.state())
		},
	}}
}
