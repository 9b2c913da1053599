package setup

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"meshbench/firmware/build"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
)

// IsSource reports whether a name of firmware stands for its source.
func IsSource(firmware string) bool {
	return !slices.Contains(Releases(), firmware) && build.IsSource(firmware)
}

func (r Request) isSource() bool { return r.Compiled != nil || IsSource(r.Firmware) }

// BuildError is why a source could not be compiled.
type BuildError struct {
	Source string
	Err    error
}

func (e BuildError) Error() string { return e.Err.Error() }
func (e BuildError) Unwrap() error { return e.Err }

// toolError matches the line in which a compiler, a linker or CMake says what is wrong.
var toolError = regexp.MustCompile(`(?im)^.*(error\b|undefined reference|multiple definition).*$`)

// InALine leaves only the first error of a tool's output.
func (e BuildError) InALine() error {
	first, _, more := strings.Cut(e.Error(), "\n")
	if !more && !toolError.MatchString(first) {
		return e.Err
	}
	return fmt.Errorf("%s does not build: %s (`meshbench run --firmware %[1]s` shows all)", e.Source, cmp.Or(toolError.FindString(e.Error()), first))
}

// newSource compiles the user's own C, to run in simulated time.
func newSource(ctx context.Context, request Request) (Lab, error) {
	e, err := newEmulation(request, Local)
	if err != nil {
		return nil, err
	}
	compiled, err := e.compile(ctx, build.Host{Sanitize: true})
	if err != nil {
		return nil, err
	}
	return newSimulator(e, compiled)
}

// resolveSource compiles the user's own C, to run on the wall clock, and returns
// the command of the node that hosts it.
func (e *emulation) resolveSource(ctx context.Context, host build.Host) (command []string, err error) {
	compiled, err := e.compile(ctx, host)
	if err != nil {
		return nil, err
	}
	e.programs, e.env.ProgramID = compiled.Plain, compiled.ID
	e.executableID, err = contentID(e.request.BuiltInNode[0])
	return e.request.BuiltInNode, err
}

// compile builds the request's source for its roles, and makes it the emulation's firmware.
func (e *emulation) compile(ctx context.Context, host build.Host) (compiled *build.Compiled, err error) {
	host.Source, host.Roles = e.request.Firmware, e.request.Roles
	if compiled = e.request.Compiled; compiled == nil {
		if compiled, err = host.Build(ctx); err != nil {
			return nil, BuildError{host.Source, err}
		}
	}
	e.env.MeshKey, e.env.MeshPreviousKey = wire.HostMeshKey, wire.HostPreviousMeshKey
	d := &e.description
	d.Notes, d.Build = compiled.Notes, report.Build{ID: compiled.ID, Label: compiled.Label, Source: report.Source{
		Commit: compiled.Commit, Subject: compiled.Subject, Dirty: compiled.Dirty, Compiler: compiled.Compiler, Lua: compiled.Lua,
	}}
	for i, role := range e.request.Roles {
		d.Rig.Nodes[i] = role.Short() + " compiled for the host"
	}
	for name, data := range compiled.SPIFFS {
		if e.flash[name] == nil { // the scenarios' files and the user's replace the project's
			e.flash[name] = &fstest.MapFile{Data: data}
		}
	}
	return compiled, nil
}
