// Package noscan keeps testcontainers from reading every process of the host
// when it is initialised. That was a third of the start-up of each command and
// each built-in node, for a session id that only its unused cleaner reads.
//
// Go initialises packages in the order of their paths as their imports allow, so
// this one comes before package net, which testcontainers needs.
package noscan

import "os"

// procVariable tells the scanning library where /proc is.
const procVariable = "HOST_PROC"

var _, usersOwn = os.LookupEnv(procVariable)

func init() {
	if !usersOwn {
		_ = os.Setenv(procVariable, os.DevNull) // at worst the scan takes place
	}
}

// End puts the environment back, once testcontainers is initialised.
func End() {
	if !usersOwn {
		_ = os.Unsetenv(procVariable)
	}
}
