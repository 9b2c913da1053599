// Command meshbench benchmarks ESPAgent firmware and compares its releases.
package main

import (
	"os"

	"meshbench/bench/cli"
)

func main() { os.Exit(cli.Main()) }
