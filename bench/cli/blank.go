package cli

import (
	"fmt"
	"slices"
	"strings"
)

// mayBeBlank are the flags whose absence changes neither a verdict nor where files go.
var mayBeBlank = []string{"--push-gateway", "--metrics-listen", "--run-id", "--build", "--outcome"}

// refuseBlanks finds the empty word that an unset variable leaves. Taken for an
// absent flag, it would drop a baseline, or test the built-in nodes in place of a build.
func refuseBlanks(args []string) error {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined || !strings.HasPrefix(flag, "--") {
			flag, value = "", arg
			if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") {
				flag = args[i-1]
			}
		}
		switch {
		case strings.TrimSpace(value) != "" || slices.Contains(mayBeBlank, flag):
		case flag == "":
			return fmt.Errorf("argument %d is empty: is a variable unset?", i+1)
		default:
			return fmt.Errorf("%s is empty: is a variable unset? Give it a value, or leave the flag out", flag)
		}
	}
	return nil
}
