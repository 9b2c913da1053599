package lua

import (
	"context"
	"fmt"
	"slices"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

const (
	jobSlots       = 4
	jobPathBytes   = 159
	jobArgsBytes   = 383
	jobOutputBytes = 767
)

type jobState string

const (
	jobRunning jobState = "running"
	jobDone    jobState = "done"
	jobFailed  jobState = "failed"
	jobStopped jobState = "stopped"
)

// job is a background run. The runtime's lock guards it.
type job struct {
	ID         string   `json:"job_id"`
	State      jobState `json:"state"`
	Path       string   `json:"path"`
	TimeoutMS  int      `json:"timeout_ms"`
	StartedMS  int64    `json:"started_ms"`
	FinishedMS int64    `json:"finished_ms"`
	Output     string   `json:"output"`

	requestStop context.CancelFunc
}

func (rt *Runtime) startJob(ctx context.Context, args tool.Args) tool.Result {
	refuse := func(status idf.Err) tool.Result { return tool.Errorf(status, "Lua async start failed: %s", status) }
	path, q := args.Text("path"), newRequest(ctx, args)
	if path == "" {
		return required("path")
	}
	if !isScriptPath(path) {
		return refuse(idf.ErrInvalidArg)
	}
	if !q.timeoutAllowed() {
		return refuse(idf.ErrInvalidArg)
	}

	rt.mu.Lock()
	defer rt.mu.Unlock()
	now := rt.System.UptimeMS()
	rt.lastJobID = max(now, rt.lastJobID+1)
	j := &job{
		ID: fmt.Sprintf("lua-%08x", rt.lastJobID), State: jobRunning,
		Path: idf.Cut(path, jobPathBytes), TimeoutMS: q.timeoutMS, StartedMS: now,
	}
	if !rt.assignSlot(j) {
		return refuse(idf.ErrNoMem)
	}
	q.argsJSON, q.outputBytes = idf.Cut(q.argsJSON, jobArgsBytes), jobOutputBytes
	q.stop, j.requestStop = context.WithCancel(context.Background())
	rt.Tasks.Go(func(ctx context.Context) { rt.work(ctx, j, q) })
	return asJSON(struct {
		Schema string `json:"schema"`
		ID     string `json:"job_id"`
		Path   string `json:"path"`
	}{"espagent.lua_async_started.v1", j.ID, j.Path})
}

// assignSlot gives a job a free slot, or else that of the job which finished longest ago.
func (rt *Runtime) assignSlot(j *job) bool {
	if len(rt.jobs) < jobSlots {
		rt.jobs = append(rt.jobs, j)
		return true
	}
	oldest := -1
	for i, other := range rt.jobs {
		if other.State == jobRunning {
			continue
		}
		if oldest < 0 || other.FinishedMS < rt.jobs[oldest].FinishedMS {
			oldest = i
		}
	}
	if oldest >= 0 {
		rt.jobs[oldest] = j
	}
	return oldest >= 0
}

func (rt *Runtime) work(ctx context.Context, j *job, q request) {
	result := rt.runFile(ctx, q, j.Path)
	rt.mu.Lock()
	defer rt.mu.Unlock()
	j.FinishedMS, j.Output = rt.System.UptimeMS(), result.Text
	switch {
	case result.Status == idf.OK:
		j.State = jobDone
	case q.stop.Err() != nil:
		j.State = jobStopped
	default:
		j.State = jobFailed
	}
}

func (rt *Runtime) listJobs(context.Context, tool.Args) tool.Result {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return asJSON(struct {
		listing
		Jobs []*job `json:"jobs"`
	}{listing{"espagent.lua_jobs.v1", available}, append([]*job{}, rt.jobs...)})
}

func (rt *Runtime) getJob(_ context.Context, args tool.Args) tool.Result {
	return rt.withJob(args, func(j *job) tool.Result { return asJSON([]*job{j}) })
}

func (rt *Runtime) stopJob(_ context.Context, args tool.Args) tool.Result {
	return rt.withJob(args, func(j *job) tool.Result {
		if j.State != jobRunning {
			return tool.OKf("Lua job %s is already %s", j.ID, j.State)
		}
		j.requestStop()
		return tool.OKf("stop requested for Lua job %s", j.ID)
	})
}

func (rt *Runtime) withJob(args tool.Args, use func(*job) tool.Result) tool.Result {
	id := args.Text("job_id")
	if id == "" {
		return required("job_id")
	}
	rt.mu.Lock()
	defer rt.mu.Unlock()
	i := slices.IndexFunc(rt.jobs, func(j *job) bool { return j.ID == id })
	if i < 0 {
		return tool.Errorf(idf.ErrNotFound, "Lua job not found: %s", id)
	}
	return use(rt.jobs[i])
}
