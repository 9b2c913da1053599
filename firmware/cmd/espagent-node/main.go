// Command espagent-node is one emulated ESPAgent board. It takes its settings
// from the environment, as docs/reference.md describes.
package main

import (
	"os"

	"meshbench/firmware/node"
)

func main() { os.Exit(node.Main()) }
