module example.com/gosuite

go 1.26.0

require meshbench v0.0.0

replace meshbench v0.0.0 => ../..

// benchtest starts the emulated nodes from this tool.
tool meshbench/bench/cmd/meshbench
