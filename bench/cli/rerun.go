package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"meshbench/bench/lab"
	"meshbench/bench/runner"
	"meshbench/reports/report"
)

// narrowToFailed selects what did not pass in an earlier run.
func (c *runCommand) narrowToFailed() error {
	if c.RerunFailed == "" {
		return nil
	}
	earlier, err := report.Read(c.RerunFailed)
	if err != nil {
		return err
	}
	for _, s := range earlier.Scenarios {
		if (s.Status == report.Failed || s.Status == report.Error) && s.Suite != report.RefereeSuite && s.ID != runner.BootScenario {
			c.Only = append(c.Only, s.ID)
		}
	}
	if len(c.Only) == 0 {
		return fmt.Errorf("%s has no failed scenario to run again", c.RerunFailed)
	}
	if c.Seed == nil {
		c.Seed = &earlier.Seed
	}
	return c.recallRig(earlier)
}

// recallRig takes what the flags leave open from the earlier run, so that its
// failures cannot pass by running on the built-in nodes.
func (c *runCommand) recallRig(earlier *report.Report) error {
	if c.Rig != "" && c.Rig != earlier.Rig.Kind || len(c.Ports) > 0 {
		return nil
	}
	_, stored, err := invocationOf(filepath.Clean(strings.TrimSuffix(c.RerunFailed, report.FileName)))
	if err != nil {
		if c.Rig == "" && c.Firmware == "" {
			return fmt.Errorf("%s does not say how it was run, so name its --rig or --firmware: %w", c.RerunFailed, err)
		}
		return nil
	}
	c.Rig, c.Config, c.Known = earlier.Rig.Kind, cmp.Or(c.Config, stored.Config), cmp.Or(c.Known, stored.Known)
	c.Timing, c.Files = cmp.Or(c.Timing, stored.Timing), cmp.Or(c.Files, stored.Files)
	if len(c.Roles) == 0 {
		c.Roles = stored.Roles
	}
	// Boards are flashed only on request.
	if lab.Kind(c.Rig) != lab.HIL {
		c.Firmware = cmp.Or(c.Firmware, stored.Firmware)
	}
	return nil
}
