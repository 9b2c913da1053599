package runner

import (
	"context"
	"errors"
	"fmt"

	"meshbench/bench/plan"
	"meshbench/reports/report"
)

// Both is the runs of two builds that take turns on one rig.
type Both [2]*Run

// OpenBoth opens both runs, or neither.
func OpenBoth(ctx context.Context, configs [2]Config) (both Both, err error) {
	if err := errors.Join(configs[0].checkFolder(), configs[1].checkFolder()); err != nil {
		return both, err
	}
	if both[0], err = Open(ctx, configs[0]); err != nil {
		return both, err
	}
	if both[1], err = Open(ctx, configs[1]); err != nil {
		_, closeErr := both[0].Close(ctx)
		return both, errors.Join(err, closeErr)
	}
	return both, nil
}

// Complete runs the pairs of rounds for as long as both runs go on, and closes them.
func (both Both) Complete(ctx context.Context, pairs plan.Pairs) (reports [2]*report.Report, err error) {
	id, more := both[0].Report().RunID, true
	for i := 0; more && i < len(pairs); i++ {
		for _, turn := range pairs[i] {
			both[1-turn].Down()
			more = both[turn].Round(ctx, fmt.Sprintf("%s/%d", id, i+1)) && more
		}
	}
	// A run's last hook may need the boards, so neither keeps them.
	both[0].Down()
	both[1].Down()
	for i, run := range both {
		var closeErr error
		reports[i], closeErr = run.Close(ctx)
		err = errors.Join(err, closeErr)
	}
	return reports, err
}
