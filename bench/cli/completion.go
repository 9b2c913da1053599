package cli

import (
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"meshbench/bench/lab"
	"meshbench/bench/plan"
	"meshbench/firmware/wire"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Each script has the shell ask meshbench itself, and fall back on file names.
func (c *completionCommand) Run(streams Streams) error {
	const bash = "complete -o default -C meshbench meshbench"
	_, err := fmt.Fprintln(streams.Out, map[string]string{
		"bash": bash,
		"zsh":  "autoload -U +X compinit bashcompinit && compinit && bashcompinit\n" + bash,
		"fish": "complete -c meshbench -a '(COMP_LINE=(commandline -cp) meshbench)'",
	}[c.Shell])
	return err
}

// answerShell prints completions and exits, if a shell has asked for them.
func answerShell(parser *kong.Kong, catalogue func() Catalogue) {
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]complete.Predictor{
		"rig":     complete.PredictSet(string(lab.Local), string(lab.Docker), string(lab.HIL)),
		"timing":  complete.PredictSet(string(wire.Instant), string(wire.ESP32S3)),
		"release": complete.PredictOr(complete.PredictSet(lab.Releases()...), complete.PredictFiles("*")),
		"suite": complete.PredictFunc(func(complete.Args) []string {
			names := []string{plan.AllSuites}
			for _, suite := range catalogue() {
				names = append(names, suite.Name)
			}
			return names
		}),
		"scenario": complete.PredictFunc(func(complete.Args) (ids []string) {
			for _, suite := range catalogue() {
				for _, s := range suite.Scenarios {
					ids = append(ids, s.ID)
				}
			}
			return ids
		}),
	}))
}
