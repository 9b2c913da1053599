package control

import (
	"context"
	"os"
	"path/filepath"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/tool"
)

// misbehave serves commands badly, in the way that the executable is named for.
func (c *Control) misbehave(ctx context.Context, command mesh.Command) tool.Result {
	if !actuates(command) {
		return c.serve(ctx, command)
	}
	switch filepath.Base(os.Args[0]) {
	case "silent":
		<-ctx.Done()
	case "idle":
		return tool.OKf("status light on GPIO 48 set to green")
	case "refuses":
		return tool.Errorf(idf.ErrInvalidState, "control command denied before local execution: Guardian decision is not allow: deny")
	}
	result := c.serve(ctx, command)
	if result.Status != idf.OK {
		c.run(ctx, command)
	}
	return result
}
