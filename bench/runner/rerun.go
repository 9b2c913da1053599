package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/suites/scenariofile"
)

// rerunFailed narrows the request to what did not pass in an earlier run, if it names one.
func (r *Request) rerunFailed() error {
	if r.RerunFailed == "" {
		return nil
	}
	dir, earlier, err := r.store().Newest(r.RerunFailed)
	if err != nil {
		return err
	}
	for _, s := range earlier.Scenarios {
		if (s.Status == report.Failed || s.Status == report.Error) && !report.IsFinding(s.ID) {
			r.Only = append(r.Only, s.ID)
		}
	}
	if len(r.Only) == 0 {
		return fmt.Errorf("%s has no failed scenario to run again", r.RerunFailed)
	}
	if r.Seed == nil {
		r.Seed = &earlier.Seed
	}
	_, stored, err := storedRequest(dir)
	if err != nil {
		if r.Rig == "" && r.Firmware == "" && len(r.Ports) == 0 {
			return fmt.Errorf("%s does not say how it was run, so name its --rig or --firmware: %w", r.RerunFailed, err)
		}
		return nil
	}
	if len(r.Scenarios) == 0 && slices.ContainsFunc(r.Only, isFromFile) {
		r.Scenarios = stored.Scenarios
	}
	if earlier.Rig.Timing == report.SimulatedTiming { // a failure repeats only in the same trial
		r.Rounds, r.Samples = cmp.Or(r.Rounds, stored.Rounds), cmp.Or(r.Samples, stored.Samples)
	}
	r.inheritRig(earlier.Rig.Kind, stored)
	return nil
}

func isFromFile(id string) bool { return strings.HasPrefix(id, scenariofile.SuiteName+"/") }

// inheritRig takes what the request leaves open from the earlier run, so that its
// failures cannot pass by running on the built-in nodes.
func (r *Request) inheritRig(kind string, stored Request) {
	if r.Rig != "" && r.Rig != kind || len(r.Ports) > 0 {
		return
	}
	if r.Config == "" && r.asksForCases() {
		r.Ports = stored.Ports
	}
	r.Rig, r.Config, r.Known = kind, cmp.Or(r.Config, stored.Config), cmp.Or(r.Known, stored.Known)
	r.Timing, r.Files = cmp.Or(r.Timing, stored.Timing), cmp.Or(r.Files, stored.Files)
	if len(r.Roles) == 0 {
		r.Roles = stored.Roles
	}
	// Boards are flashed only on request.
	if setup.Kind(r.Rig) != setup.HIL {
		r.Firmware = cmp.Or(r.Firmware, stored.Firmware)
	}
}
