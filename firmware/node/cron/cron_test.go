package cron_test

import (
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/cron"
	"meshbench/firmware/node/files"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

// The test's clock starts at 2000-01-01 00:00 UTC, which is 08:00 on the board.
func TestJobsFireOnTimeAfterARestart(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	synctest.Test(t, func(t *testing.T) {
		store, prompts, start := files.Store{Root: root}, bus.NewQueue(), time.Now()
		firstBoot, secondBoot := idf.NewTasks(t.Context()), idf.NewTasks(t.Context())
		defer secondBoot.Close()
		tools := cron.New(store, prompts, firstBoot).Tools()
		add := tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == "cron_add" })]
		for _, args := range []tool.Args{
			`{"name":"a","message":"once","schedule_type":"at","at_epoch":946684860}`,
			`{"name":"b","message":"daily","schedule_type":"daily","hour":7,"minute":30}`,
			`{"name":"c","message":"often","schedule_type":"every","interval_s":54000,"chat_id":"other"}`,
		} {
			if result := add.Run(bus.WithChat(t.Context(), bus.NewChat("feishu", "ou_1")), args); result.Status != idf.OK {
				t.Fatal(result)
			}
		}
		firstBoot.Close()
		cron.New(store, prompts, secondBoot)

		for _, want := range []string{
			"1m0s feishu:ou_1 once", "15h0m0s feishu:other often", "23h30m0s feishu:ou_1 daily", "30h0m0s feishu:other often",
		} {
			prompt := <-prompts
			if got := time.Since(start).String() + " " + prompt.Chat.String() + " " + prompt.Text; got != want {
				t.Errorf("got %q, not %q", got, want)
			}
		}
	})
}
