// Command gosuite is meshbench with one more suite, as a team would build it.
//
//	go run . run --suite greenhouse
package main

import (
	"os"

	"example.com/gosuite/greenhouse"

	"meshbench/bench/cli"
	"meshbench/bench/setup"
	"meshbench/firmware/node"
)

func main() {
	// The local rig starts this same executable for each emulated node.
	if len(os.Args) == 2 && os.Args[1] == setup.NodeArgument {
		os.Exit(node.Main())
	}
	os.Exit(cli.Main(greenhouse.Suite()))
}
