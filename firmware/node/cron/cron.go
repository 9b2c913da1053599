// Package cron is the agent's clock: it tells the time, and prompts the agent
// when a job is due.
package cron

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/files"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

const maxJobs = 16

var zone = time.FixedZone("CST", 8*60*60)

// Scheduler holds one boot's jobs.
type Scheduler struct {
	saved   files.Lines[job]
	prompts bus.Queue
	tasks   *idf.Tasks

	mu   sync.Mutex
	jobs []job
}

// New returns a scheduler that has resumed the jobs in flash.
func New(store files.Store, prompts bus.Queue, tasks *idf.Tasks) *Scheduler {
	s := &Scheduler{saved: files.Lines[job]{Store: store, Path: flash.Mount + "/cron.json"}, prompts: prompts, tasks: tasks}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.saved.Read() {
		s.start(j)
	}
	return s
}

// Clock is the tool that tells the time.
func Clock() tool.Tool {
	return tool.Tool{Name: "get_current_time", Description: "Tell the date and the time.", Schema: tool.NoArguments, Run: tellTime}
}

// Tools are the cron tools.
func (s *Scheduler) Tools() []tool.Tool {
	return []tool.Tool{
		{
			Name: "cron_add", Description: "Have the agent prompted later: at an interval, once, or daily.",
			Schema: `{"type":"object","properties":{"name":{"type":"string"},"schedule_type":{"type":"string","enum":["every","at","daily"]},` +
				`"message":{"type":"string"},"interval_s":{"type":"integer"},"at_epoch":{"type":"integer"},"hour":{"type":"integer"},` +
				`"minute":{"type":"integer"}},"required":["name","schedule_type","message"]}`,
			Run: s.add,
		},
		{Name: "cron_list", Description: "List the scheduled jobs.", Schema: tool.NoArguments, Run: s.list},
		{
			Name: "cron_remove", Description: "Delete a scheduled job.",
			Schema: `{"type":"object","properties":{"job_id":{"type":"string"}},"required":["job_id"]}`,
			Run:    func(_ context.Context, args tool.Args) tool.Result { return s.remove(args.Text("job_id")) },
		},
	}
}

func tellTime(context.Context, tool.Args) tool.Result {
	return tool.Result{Text: time.Now().In(zone).Format("2006-01-02 15:04:05 MST (Monday)")}
}

func (s *Scheduler) add(ctx context.Context, args tool.Args) tool.Result {
	asker, ok := bus.ChatOf(ctx)
	if !ok {
		asker = bus.Chat{Channel: bus.System, ID: "cron"}
	}
	j, now := jobFrom(args, asker), time.Now()
	if err := j.validate(now); err != nil {
		return tool.Errorf(idf.ErrInvalidArg, "%v", err)
	}
	j.ID = fmt.Sprintf("%08x", rand.Uint32())

	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.jobs) >= maxJobs {
		return tool.Errorf(idf.ErrNoMem, "failed to add job (%s)", idf.ErrNoMem)
	}
	if s.saved.Append(j) != nil {
		return tool.Errorf(idf.Fail, "failed to add job (%s)", idf.Fail)
	}
	s.start(j)
	return j.added(now)
}

func (s *Scheduler) start(j job) {
	stop := s.tasks.Go(func(ctx context.Context) {
		for idf.Delay(ctx, time.Until(j.next(time.Now()))) {
			s.prompts.Push(bus.Message{Chat: j.Chat, Text: j.Message})
			if j.Kind == once {
				s.remove(j.ID)
				return
			}
		}
	})
	listed := j
	listed.stop = stop
	s.jobs = append(s.jobs, listed)
}

func (s *Scheduler) list(context.Context, tool.Args) tool.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.jobs) == 0 {
		return tool.Result{Text: "No cron jobs scheduled."}
	}
	var list strings.Builder
	fmt.Fprintf(&list, "Scheduled jobs (%d):\n", len(s.jobs))
	for i, j := range s.jobs {
		fmt.Fprintf(&list, "  %d. [%s] \"%s\" — %s, enabled, ch=%s\n", i+1, j.ID, j.Name, j.schedule(), j.Chat)
	}
	return tool.Result{Text: list.String()}
}

func (s *Scheduler) remove(id string) tool.Result {
	if id == "" {
		return tool.Errorf(idf.ErrInvalidArg, "missing 'job_id' field")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.jobs, func(j job) bool { return j.ID == id })
	if i < 0 {
		return tool.Errorf(idf.ErrNotFound, "job '%s' not found", id)
	}
	rest := slices.Concat(s.jobs[:i], s.jobs[i+1:])
	if s.saved.Replace(rest) != nil {
		return tool.Errorf(idf.Fail, "failed to remove job (%s)", idf.Fail)
	}
	s.jobs[i].stop()
	s.jobs = rest
	return tool.OKf("Removed cron job %s", id)
}
