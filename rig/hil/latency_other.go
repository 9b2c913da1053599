//go:build !linux

package hil

// lowerLatency has no setting to change but on Linux.
func lowerLatency(int) {}
