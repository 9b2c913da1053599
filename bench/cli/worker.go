package cli

import (
	"context"
	"encoding/json"

	"meshbench/bench/runner"
)

// workerArgument is the hidden command with which a simulated run starts its workers.
const workerArgument = "worker"

type workerCommand struct{}

func (workerCommand) Run(streams Streams, catalogue Catalogue) error {
	return runner.Work(func(commission runner.Commission) (runner.Config, error) {
		var flags runFlags
		if err := json.Unmarshal(commission.Invocation, &flags); err != nil {
			return runner.Config{}, err
		}
		flags.compiled = commission.Compiled
		return flags.config(context.Background(), streams, catalogue)
	})
}
