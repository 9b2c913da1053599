// Package closedloop is the suite for a command's whole way: reason, dispatch,
// wait, reason again, reply.
package closedloop

import "meshbench/suites/spec"

// Suite declares the closed-loop scenarios.
func Suite() spec.Suite { return spec.NewSuite("closed-loop", commands(), turns()) }
