package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"meshbench/firmware/wire"
)

// Host compiles a project for the host, against package port in place of ESP-IDF.
type Host struct {
	// Source is DIR or DIR@REV. It is only read.
	Source string
	// Roles may include [wire.Edge].
	Roles []wire.Role
	// Sanitize also builds each role with AddressSanitizer and UBSan.
	Sanitize bool
	// Static links the plain programs statically, for an image that has nothing else.
	Static bool
	// Cache is a folder that builds share. Empty means meshbench in [os.UserCacheDir].
	Cache string
}

// Compiled is a build for the host.
type Compiled struct {
	// ID comes from the content that is compiled and flashed, and from nothing else.
	ID string
	// Label is for people, such as "ESPAgent@1a2b3c4-dirty".
	Label string
	// Commit and Subject are empty outside a git repository.
	Commit, Subject string
	// Dirty tells that what was built differs from the commit.
	Dirty bool
	// Lua is empty if the firmware has none.
	Compiler, Lua string
	// Notes are caveats for the report.
	Notes []string
	// Plain and Sanitized are executables. They last as long as this process does.
	Plain, Sanitized map[wire.Role]string
	// Sources has the project's own C files and headers, and SPIFFS the files of spiffs_data, by their slash names.
	Sources, SPIFFS map[string][]byte
}

// Build compiles what the cache lacks. Every error is the user's to mend, unless ctx ended.
func (h Host) Build(ctx context.Context) (*Compiled, error) {
	compiled, err := h.build(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return compiled, err
}

func (h Host) build(ctx context.Context) (*Compiled, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("firmware can be compiled for the host only on Linux")
	}
	cache, err := openCache(ctx, h.Cache)
	if err != nil {
		return nil, fmt.Errorf("the build cache cannot be used (XDG_CACHE_HOME moves it): %w", err)
	}
	defer cache.close()
	source, err := readSource(ctx, h.Source, cache.scratch)
	if err != nil {
		return nil, err
	}
	w, err := newWorkspace(ctx, source, cache)
	if err != nil {
		return nil, err
	}
	firmware, err := w.readFirmware(ctx)
	if err != nil {
		return nil, err
	}
	compiled := &Compiled{
		ID: firmware.id, Label: source.label(firmware.name), Commit: source.commit.Hash, Subject: source.commit.Subject, Dirty: source.dirty,
		Compiler: w.compiler.name, Lua: firmware.lua.name, Notes: append(source.notes, firmware.lua.notes(source.files)...),
		Sources: firmware.sources, SPIFFS: source.files.under(spiffsDir),
	}
	if compiled.Plain, err = w.programs(ctx, firmware, h.Roles, plain(h.Static)); err != nil {
		return nil, err
	}
	if h.Sanitize {
		if compiled.Sanitized, err = w.programs(ctx, firmware, h.Roles, sanitized()); err != nil {
			return nil, err
		}
	}
	return compiled, nil
}

// each maps items on all cores. Of several errors it returns the first item's, so
// that a broken project always gets the same message.
func each[In, Out any](items []In, f func(In) (Out, error)) ([]Out, error) {
	results, errs := make([]Out, len(items)), make([]error, len(items))
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(items) && failed.Err() == nil; i++ {
		group.Go(func() error {
			results[i], errs[i] = f(items[i])
			return errs[i]
		})
	}
	_ = group.Wait() // errs has it
	return results, cmp.Or(errs...)
}
