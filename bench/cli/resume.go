package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"meshbench/bench/journal"
)

// recallResumed takes the flags from the run to be resumed. The firmware and
// the rig file may be given again, since they can have moved; the runner checks
// that the build is the same.
func (c *runCommand) recallResumed() error {
	if c.Resume == "" {
		return nil
	}
	header, stored, err := invocationOf(c.Resume)
	if err != nil {
		return fmt.Errorf("there is no run to resume: %w", err)
	}
	given := c.anchored()
	stored.Firmware, stored.Config = cmp.Or(given.Firmware, stored.Firmware), cmp.Or(given.Config, stored.Config)
	stored.WaitForLock = given.WaitForLock
	stored.Rounds, stored.Samples = count(header.Planned.Selection.Rounds), count(header.Planned.Selection.Samples)
	stored.Rig = cmp.Or(stored.Rig, header.Planned.Rig.Kind)

	for _, field := range reflect.VisibleFields(reflect.TypeFor[runFlags]()) {
		now, then := reflect.ValueOf(given).FieldByIndex(field.Index), reflect.ValueOf(stored).FieldByIndex(field.Index)
		if !field.Anonymous && !now.IsZero() && !reflect.DeepEqual(now.Interface(), then.Interface()) {
			return fmt.Errorf("a resumed run keeps its plan, and %s began with another %s", c.Resume, field.Name)
		}
	}
	c.runFlags = stored
	if gate := gjson.GetBytes(header.Invocation, gateKey); gate.Exists() && c.Baseline == "" {
		c.Store = cmp.Or(c.Store, gate.Get("Store").Str)
		return json.Unmarshal([]byte(gate.Raw), &c.gateFlags)
	}
	return nil
}

// invocationOf reads the flags that the run in a folder began with.
func invocationOf(dir string) (header journal.Header, flags runFlags, err error) {
	if header, err = journal.ReadHeader(dir); err != nil {
		return header, flags, err
	}
	if err := json.Unmarshal(header.Invocation, &flags); err != nil {
		return header, flags, fmt.Errorf("%s was not made by `meshbench run`: %w", dir, err)
	}
	return header, flags, nil
}

const gateKey = "Gate"

// rememberGate adds the gate to a run's invocation, so that resuming cannot drop it.
func (f gateFlags) rememberGate(invocation []byte, store string) ([]byte, error) {
	f.Baseline = anchor(f.Baseline)
	return sjson.SetBytes(invocation, gateKey, struct {
		gateFlags
		Store string
	}{f, absolute(store)})
}

// anchored makes paths absolute, so that a run can be resumed from any folder.
func (f runFlags) anchored() runFlags {
	f.Firmware, f.Known = anchor(f.Firmware), anchor(f.Known)
	f.SkillsDir, f.Cases = anchor(f.SkillsDir), slices.Clone(f.Cases)
	if f.OutDir != "" {
		f.OutDir = absolute(f.OutDir)
	}
	f.Scenarios = slices.Clone(f.Scenarios)
	for i, name := range f.Scenarios {
		f.Scenarios[i] = absolute(name)
	}
	for i, name := range f.Cases {
		f.Cases[i] = anchor(name)
	}
	if f.LLM != "live" {
		f.LLM = anchor(f.LLM)
	}
	return f
}

// anchor leaves alone a name that is no file, such as a release or an image.
func anchor(name string) string {
	if _, err := os.Stat(name); err != nil || isRelease(name) {
		return name
	}
	return absolute(name)
}

func absolute(name string) string {
	path, err := filepath.Abs(name)
	if err != nil {
		return name
	}
	return path
}
