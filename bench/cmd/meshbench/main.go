// Command meshbench benchmarks ESPAgent firmware and compares its releases.
package main

import (
	"os"

	"meshbench/bench/cli"
	"meshbench/bench/setup"
	"meshbench/firmware/node"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == setup.NodeArgument {
		os.Exit(node.Main())
	}
	os.Exit(cli.Main())
}
