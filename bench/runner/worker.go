package runner

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"meshbench/firmware/build"
	"meshbench/firmware/subprocess"
)

// A worker is a process that executes tasks, since Ginkgo runs one spec at a time in
// each. It inherits one pipe for tasks and one for their results.
const tasksFD, resultsFD = 3, 4

// workerGCPercent trades a little memory for time: a world's garbage is all that there is.
const workerGCPercent = 400

// WorkerArgument is the hidden command with which the program starts itself as a
// worker. The command line answers it with Work.
const WorkerArgument = "worker"

// workerSetup is what a worker needs to configure itself as the run was.
type workerSetup struct {
	Request Request
	// Seed is sent apart, as gob turns a pointer to zero into nil.
	Seed     int64
	Compiled *build.Compiled
}

// suitsWorkers reports whether each worker can configure itself as the run did. A pipe
// can be read only once, a model's recorded answers are played in turn by one process,
// and case files keep their results in theirs.
func (r Request) suitsWorkers() bool {
	return cmp.Or(r.LLM, scripted) == scripted && !r.asksForCases() &&
		!slices.ContainsFunc(append([]string{r.Config, r.Known}, r.Scenarios...), isStream)
}

// ownFile matches the names that each process has for its own open files.
var ownFile = regexp.MustCompile(`^/(dev/(stdin$|fd/)|proc/)`)

func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.IsDir() && !info.Mode().IsRegular() || ownFile.MatchString(path))
}

// Work serves a run as its worker. When the run closes the pipe, it interrupts its task and returns.
func (h Harness) Work() error {
	// A world does one thing at a time, and a second thread only adds hand-overs.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(workerGCPercent)
	syscall.CloseOnExec(tasksFD)
	syscall.CloseOnExec(resultsFD)
	tasks, results := gob.NewDecoder(os.NewFile(tasksFD, "tasks")), gob.NewEncoder(os.NewFile(resultsFD, "results"))
	var given workerSetup
	if err := tasks.Decode(&given); err != nil {
		return err
	}
	h.compiled, given.Request.Seed = given.Compiled, &given.Seed
	config, err := h.configure(context.Background(), given.Request)
	if err != nil {
		return err
	}
	defer config.Lab.Simulator().Release()

	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	assignments := make(chan assignment)
	go func() {
		defer close(assignments)
		defer interrupt()
		for {
			var a assignment
			if tasks.Decode(&a) != nil {
				return
			}
			assignments <- a
		}
	}()
	cache := openResultCache(config)
	for a := range assignments {
		if err := results.Encode(cache.execute(ctx, config, a)); err != nil {
			return err
		}
	}
	return nil
}

// executor carries out one task at a time.
type executor interface {
	execute(context.Context, assignment) taskResult
	stop()
}

// inProcess is the executor of runs whose scenarios leave something behind in this process.
type inProcess struct {
	config Config
	cache  *resultCache
}

func (t inProcess) execute(ctx context.Context, a assignment) taskResult {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	return t.cache.execute(ctx, t.config, a)
}

func (t inProcess) stop() { t.config.Lab.Simulator().Release() }

// worker is the run's end of a worker process, which it starts when it has a task.
type worker struct {
	config Config
	core   int

	// process is nil while there is none.
	process  *exec.Cmd
	to, from *os.File
	tasks    *gob.Encoder
	results  *gob.Decoder
}

// workerCores are chosen at random, or the workers of every small run on the host would crowd the first core.
func workerCores(most int) []int {
	return rand.Perm(runtime.NumCPU())[:min(runtime.GOMAXPROCS(0), runtime.NumCPU(), most)]
}

func (w *worker) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	theirTasks, to, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirTasks.Close()
	from, theirResults, err := os.Pipe()
	if err != nil {
		return errors.Join(err, to.Close())
	}
	defer theirResults.Close()
	c, process := w.config, exec.Command(self, WorkerArgument)
	process.Stdout, process.Stderr, process.ExtraFiles = c.Progress, c.Progress, []*os.File{theirTasks, theirResults}
	// Ctrl-C is for the run, which passes it on. A session of its own may still write to the terminal.
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A worker and its nodes take turns, which costs half as much on one core.
	if err := subprocess.StartOnCore(process, w.core); err != nil {
		return errors.Join(err, to.Close(), from.Close())
	}
	w.process, w.to, w.from, w.tasks, w.results = process, to, from, gob.NewEncoder(to), gob.NewDecoder(from)
	return w.tasks.Encode(workerSetup{*c.Request, c.Plan.Seed, c.Lab.Simulator().Compiled})
}

func (w *worker) execute(ctx context.Context, a assignment) taskResult {
	t := w.exchange(ctx, a)
	if t.Fault != "" {
		w.stop() // a world that is stuck stays in its process
	}
	return t
}

func (w *worker) exchange(ctx context.Context, a assignment) (t taskResult) {
	if w.process == nil {
		if err := w.start(); err != nil {
			return taskResult{Fault: fmt.Sprintf("%s: no process could be started to simulate it: %v", a.Scenarios[0], err)}
		}
	}
	to := w.to
	defer context.AfterFunc(ctx, func() { _ = to.Close() })()
	err := w.tasks.Encode(a)
	if err == nil {
		err = w.results.Decode(&t)
	}
	if err != nil && ctx.Err() == nil {
		return taskResult{Fault: fmt.Sprintf("%s: the process that simulated it ended: %v", a.Scenarios[0], err)}
	}
	return t
}

func (w *worker) stop() {
	if w.process == nil {
		return
	}
	_, _ = w.to.Close(), w.from.Close()
	_ = w.process.Wait() // execute has reported a worker that died
	w.process = nil
}
