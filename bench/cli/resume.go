package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// recallResumed takes the flags from the run to be resumed. The firmware and
// the rig file may be given again, since they can have moved; the runner checks
// that the build is the same.
func (c *runCommand) recallResumed() error {
	if c.Resume == "" {
		return nil
	}
	// A folder is taken as it is: its journal is all that resuming needs.
	if info, err := os.Stat(c.Resume); err != nil || !info.IsDir() {
		runs, err := c.store().Find(c.Resume)
		if err != nil {
			return fmt.Errorf("there is no run to resume: %w", err)
		}
		c.Resume = runs[0].Path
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
	if flag := given.atOddsWith(stored); flag != "" {
		return fmt.Errorf("a resumed run keeps its plan, and %s began with another --%s", c.Resume, flag)
	}
	c.runFlags = stored
	return c.recallGate(header.Invocation)
}

// atOddsWith names a flag that is given, and has another value in stored.
func (f runFlags) atOddsWith(stored runFlags) string {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[runFlags]()) {
		now, then := reflect.ValueOf(f).FieldByIndex(field.Index), reflect.ValueOf(stored).FieldByIndex(field.Index)
		if !field.Anonymous && field.IsExported() && !now.IsZero() && !reflect.DeepEqual(now.Interface(), then.Interface()) {
			return flagName(field)
		}
	}
	return ""
}

// flagName is how a field of a command is spelled on the command line.
func flagName(field reflect.StructField) string {
	dashed := regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(field.Name, "$1-$2")
	return cmp.Or(field.Tag.Get("name"), strings.ToLower(dashed))
}

const (
	gateKey = "Gate"
	// baseFile is a run's copy of its baseline. By the time that the run is resumed,
	// the baseline's name can stand for other runs, or for the run itself.
	baseFile = "baseline.json"
)

type rememberedGate struct {
	gateFlags
	Store string
}

// rememberGate adds the gate to a run's invocation, so that resuming cannot drop it.
func (f gateFlags) rememberGate(invocation []byte, store string) ([]byte, error) {
	f.Baseline = anchor(f.Baseline)
	return sjson.SetBytes(invocation, gateKey, rememberedGate{f, absolute(store)})
}

// recallGate takes from the invocation what the flags leave open.
func (c *runCommand) recallGate(invocation []byte) error {
	var gate rememberedGate
	if err := json.Unmarshal([]byte(cmp.Or(gjson.GetBytes(invocation, gateKey).Raw, "{}")), &gate); err != nil {
		return err
	}
	kept := filepath.Join(c.Resume, baseFile)
	if _, err := os.Stat(kept); err == nil && (c.Baseline == "" || anchor(c.Baseline) == gate.Baseline) {
		c.Baseline = kept
	}
	c.Baseline, c.Store = cmp.Or(c.Baseline, gate.Baseline), cmp.Or(c.Store, gate.Store)
	if len(c.Threshold) == 0 {
		c.Threshold = gate.Threshold
	}
	return nil
}
