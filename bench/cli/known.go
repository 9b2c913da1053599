package cli

import (
	"fmt"

	"github.com/goccy/go-yaml"

	"meshbench/bench/config/known"
)

type knownCommand struct {
	From string `required:"" help:"A run's folder, report or archive; a build; or latest." placeholder:"RUN"`
	storeFlag
}

func (c *knownCommand) Run(streams Streams) error {
	_, run, err := c.store().Newest(c.From)
	if err != nil {
		return badInput(err)
	}
	fmt.Fprintln(streams.Out, "# For `meshbench run --known FILE`. Keep only the failures that you accept, and say why.")
	return yaml.NewEncoder(streams.Out, yaml.IndentSequence(true), yaml.UseSingleQuote(true)).Encode(known.Draft(run))
}
