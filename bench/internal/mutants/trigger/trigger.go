// Package trigger is linked into the node that holds every mechanical mutation.
// Its environment says which one is on, so that one build serves for them all.
package trigger

import (
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
)

// The variables that the node reads.
const (
	// SiteVariable is the number, from 1, of the site whose mutation is on.
	SiteVariable = "MUTANT_SITE"
	// TrailVariable names a file that gets the number of each site reached. Go's
	// own coverage is written at exit, and a rig ends a node by cutting its power.
	TrailVariable = "MUTANT_TRAIL"
)

const (
	mostSites = 1 << 14
	// mostMemory keeps a mutant that has lost the Lua quota from taking the host's memory.
	mostMemory = 1 << 30
)

var (
	active, _ = strconv.Atoi(os.Getenv(SiteVariable))
	trail     = os.Getenv(TrailVariable)
	reached   [mostSites]atomic.Bool
)

func init() {
	if active != 0 {
		must(syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: mostMemory, Max: mostMemory}))
	}
}

// On reports whether a site is mutated.
func On(site int) bool {
	if trail != "" && !reached[site].Swap(true) {
		file, err := os.OpenFile(trail, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		must(err)
		defer file.Close()
		_, err = fmt.Fprintln(file, site)
		must(err)
	}
	return site == active
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
