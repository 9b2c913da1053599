package brain_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"meshbench/firmware/node/brain"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// unusedMesh is enough of a mesh to build an agent that sends nothing.
type unusedMesh struct{ mesh.Link }

func (unusedMesh) CommandTool() tool.Tool               { return tool.Tool{} }
func (unusedMesh) Actions() []string                    { return nil }
func (unusedMesh) OnAsyncResult(func(mesh.AsyncResult)) {}

// No scenario covers this limit, which is two minutes on a board.
func TestSubagentIsStoppedAtItsTimeout(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer model.Close() // which waits for the subagent to hang up
	storage, err := flash.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer storage.Close()
	release := profile.Ideal().Agent
	release.SubagentTimeout = time.Second
	agent := brain.New(brain.Config{
		System: idf.Boot(io.Discard), Identity: mesh.StockIdentity(wire.Coordinator, ""), Release: release,
		Flash: storage, Mesh: unusedMesh{}, Tasks: idf.NewTasks(t.Context()), Env: wire.NodeEnv{LLMURL: model.URL, APIKey: "key"},
	})

	got := agent.Execute(t.Context(), tool.FromConsole, "spawn_subagent", `{"task":"Think."}`)
	if want := (tool.Result{Status: idf.ErrTimeout, Text: "Error: subagent timed out after 1 seconds"}); got != want {
		t.Errorf("got %v", got)
	}
}
