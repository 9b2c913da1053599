package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/suites/scenariofile"
)

// narrowToFailed selects what did not pass in an earlier run.
func (c *runCommand) narrowToFailed() error {
	if c.RerunFailed == "" {
		return nil
	}
	dir, earlier, err := c.earlierRun(c.RerunFailed)
	if err != nil {
		return err
	}
	for _, s := range earlier.Scenarios {
		if (s.Status == report.Failed || s.Status == report.Error) && s.Suite != report.RefereeSuite && s.Suite != report.DefectSuite && s.ID != runner.BootScenario {
			c.Only = append(c.Only, s.ID)
		}
	}
	if len(c.Only) == 0 {
		return fmt.Errorf("%s has no failed scenario to run again", c.RerunFailed)
	}
	if c.Seed == nil {
		c.Seed = &earlier.Seed
	}
	_, stored, err := invocationOf(dir)
	if err != nil {
		if c.Rig == "" && c.Firmware == "" && len(c.Ports) == 0 {
			return fmt.Errorf("%s does not say how it was run, so name its --rig or --firmware: %w", c.RerunFailed, err)
		}
		return nil
	}
	if len(c.Scenarios) == 0 && slices.ContainsFunc(c.Only, isFromFile) {
		c.Scenarios = stored.Scenarios
	}
	c.recallRig(earlier.Rig.Kind, stored)
	return nil
}

func isFromFile(id string) bool { return strings.HasPrefix(id, scenariofile.SuiteName+"/") }

// recallRig takes what the flags leave open from the earlier run, so that its
// failures cannot pass by running on the built-in nodes.
func (c *runCommand) recallRig(kind string, stored runFlags) {
	if c.Rig != "" && c.Rig != kind || len(c.Ports) > 0 {
		return
	}
	if c.Config == "" && c.asksForCases() {
		c.Ports = stored.Ports
	}
	c.Rig, c.Config, c.Known = kind, cmp.Or(c.Config, stored.Config), cmp.Or(c.Known, stored.Known)
	c.Timing, c.Files = cmp.Or(c.Timing, stored.Timing), cmp.Or(c.Files, stored.Files)
	if len(c.Roles) == 0 {
		c.Roles = stored.Roles
	}
	// Boards are flashed only on request.
	if setup.Kind(c.Rig) != setup.HIL {
		c.Firmware = cmp.Or(c.Firmware, stored.Firmware)
	}
}
