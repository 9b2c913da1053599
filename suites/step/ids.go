package step

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
)

// IDs hands out ids of one length, so that they do not move byte counts, and of
// hex digits, which spell none of the keywords that the firmware routes on.
type IDs struct{ last atomic.Uint64 }

// NewIDs starts at a random point. The seed is not used, because a repeat of a
// run must not meet the chats that the first one left on a board.
func NewIDs() *IDs { return IDsFrom(rand.Uint64()) }

// IDsFrom starts at a given point, for boards whose flash is new.
func IDsFrom(start uint64) *IDs {
	ids := new(IDs)
	ids.last.Store(start)
	return ids
}

// Next returns the next id.
func (i *IDs) Next() string { return fmt.Sprintf("%010x", i.last.Add(1)%(1<<40)) }
