package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"meshbench/bench/inspect/trace"
	"meshbench/bench/inspect/view"
	"meshbench/bench/setup"
	"meshbench/firmware/wire"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/store"
	"meshbench/rig/record"
)

type viewCommand struct {
	storeFlag
	Ref    string      `arg:"" name:"run" optional:"" help:"A run to follow, or to play back if it has ended (default: the running one, or else the latest)."`
	ID     string      `arg:"" optional:"" help:"A scenario or trial, as for trace, at which to open the playback (default: the worst failure)."`
	Broker string      `placeholder:"URL" help:"Follow the mesh on this broker instead: mqtt://[USER:PASSWORD@]HOST:PORT."`
	Prefix wire.Prefix `placeholder:"PREFIX" help:"The topic prefix of the mesh on --broker (default: espagent)."`
	Port   uint16      `placeholder:"N" help:"Serve on this port of 127.0.0.1 (default: a free one)."`
}

func (c *viewCommand) Run(ctx context.Context, streams Streams) error {
	switch {
	case c.Broker != "" && c.Ref != "":
		return badInput(errors.New("name a run or --broker, not both"))
	case c.Broker != "":
		return c.watch(ctx, streams, setup.Announcement{Broker: c.Broker, Prefix: cmp.Or(c.Prefix, wire.DefaultPrefix)})
	case c.Prefix != "":
		return badInput(errors.New("--prefix needs --broker"))
	}
	ref := cmp.Or(c.Ref, c.runningOrLatest())
	// A run that was killed leaves its announcement behind, but not its lock.
	if mesh, err := setup.ReadAnnouncement(ref); err == nil && store.Live(ref) && c.ID == "" {
		return c.watch(ctx, streams, mesh)
	}
	return c.play(ctx, streams, ref)
}

func (c *viewCommand) runningOrLatest() string {
	dirs, _ := c.store().Folders() // looking for the latest run reports what is unreadable
	if i := slices.IndexFunc(dirs, store.Live); i >= 0 {
		return dirs[i]
	}
	return store.Latest
}

func (c *viewCommand) watch(ctx context.Context, streams Streams, mesh setup.Announcement) error {
	broker, err := url.Parse(mesh.Broker)
	if err != nil || broker.Scheme != "mqtt" || broker.Hostname() == "" || broker.Port() == "" {
		return badInput(errors.New("--broker: expected a URL such as mqtt://127.0.0.1:1883"))
	}
	if !mesh.Prefix.Valid() {
		return badInput(fmt.Errorf("--prefix: %q has a wildcard or ends in a slash", mesh.Prefix))
	}
	live, err := view.Watch(ctx, mesh.Broker, mesh.Prefix)
	if err != nil {
		return err
	}
	err = c.show(ctx, streams, fmt.Sprintf("%s on %s", mesh.Prefix, broker.Host), live)
	return errors.Join(err, live.Close(context.WithoutCancel(ctx)))
}

func (c *viewCommand) play(ctx context.Context, streams Streams, ref string) error {
	files, err := c.store().Open(ref)
	if err != nil {
		return badInput(err)
	}
	defer files.Close()
	playback, title, err := c.open(ctx, files)
	if errors.Is(err, context.Canceled) {
		return nil // Ctrl-C is how a view ends
	}
	if err != nil {
		return badInput(fmt.Errorf("%s: %w", files.Path, err))
	}
	defer playback.Close()
	return c.show(ctx, streams, title, playback)
}

// open finds where to begin. A simulated run's worlds have nothing to do with each other, so it plays only one.
func (c *viewCommand) open(ctx context.Context, files *store.Files) (playback *view.Playback, title string, err error) {
	run, err := files.Report()
	if err != nil {
		return nil, "", err
	}
	sessions, title := record.List(files), files.Path
	trial := &trace.Trial{Session: cmp.Or(sessions...)}
	if id := cmp.Or(c.ID, worstFailure(run)); id != "" {
		found, err := trace.Find(ctx, files, run, id)
		switch {
		case err == nil:
			trial, title = found, fmt.Sprintf("%s, at the end of %s (%s)", title, found.Scenario, found.Outcome())
		case c.ID != "":
			return nil, "", err
		}
	}
	if run.Rig.Simulated() && len(sessions) > 1 {
		sessions, title = []record.Session{trial.Session}, title+fmt.Sprintf(", one of %d simulated worlds", len(sessions))
	}
	playback, err = view.Play(ctx, files, sessions, trial.ID)
	return playback, title, err
}

// worstFailure names the failure that a run's report leads with, if it has one.
func worstFailure(run *report.Report) string {
	if problems := slices.Concat(outline.Failures(run).Problems, outline.ReleaseDefects(run).Problems); len(problems) > 0 {
		return problems[0].ID
	}
	return ""
}

func (c *viewCommand) show(ctx context.Context, streams Streams, title string, source view.Source) error {
	server, err := serve(fmt.Sprintf("127.0.0.1:%d", c.Port), view.Handler(title, source))
	if err != nil {
		return badInput(err)
	}
	fmt.Fprintln(streams.Out, server.url)
	fmt.Fprintf(streams.Err, "Showing %s. Press Ctrl-C to stop.\n", words.Line(title))
	<-ctx.Done()
	return server.close()
}
