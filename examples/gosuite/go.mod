module example.com/gosuite

go 1.26.0

// `go get -t ./... tool` adds the libraries that meshbench uses, and go.sum.
require meshbench v0.0.0

replace meshbench => ../..

// benchtest starts the emulated nodes from this tool.
tool meshbench/bench/cmd/meshbench
