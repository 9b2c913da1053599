package cli

import (
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"meshbench/bench/config/filekind"
	"meshbench/bench/plan"
	"meshbench/bench/setup"
	"meshbench/firmware/wire"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// completionScripts have each shell ask meshbench itself, and fall back on file
// names. It answers --flag=value with the value alone, as bash wants it.
var completionScripts = map[string]string{
	"bash": `complete -o default -C meshbench meshbench`,
	"zsh": `(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
_meshbench() {
  local -a answers=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" meshbench)"})
  compset -P '--*='
  compadd -a answers || _files
}
compdef _meshbench meshbench`,
	"fish": `function __meshbench
  set -l flag (string match -r -- '^--[^=]*=' (commandline -ct))
  string join \n -- "$flag"(COMP_LINE=(commandline -cp) meshbench)
end
complete -c meshbench -a '(__meshbench)'`,
}

func (c *completionCommand) Run(streams Streams) error {
	_, err := fmt.Fprintln(streams.Out, completionScripts[c.Shell])
	return err
}

// answerShell prints completions and exits, if a shell has asked for them.
func answerShell(parser *kong.Kong, catalogue func() Catalogue) {
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]complete.Predictor{
		"rig":     complete.PredictSet(string(setup.Local), string(setup.Docker), string(setup.HIL)),
		"timing":  complete.PredictSet(string(wire.Instant), string(wire.ESP32S3)),
		"release": complete.PredictSet(setup.Releases()...),
		"kind":    complete.PredictSet(filekind.Names()...),
		"role":    complete.PredictSet(wire.RoleNames()...),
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
