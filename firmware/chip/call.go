package chip

import (
	"context"
	"time"
)

// call is the port's struct chip_call.
type call struct {
	name []byte
	// at is the firmware's time, which can be a little ahead of the clock.
	at time.Time
	// ticket is zero if the firmware waits for no answer.
	ticket uint32
	arg    [8]int64
	text   [3]string
	// data is valid only until the handler returns.
	data []byte
}

func (c call) int(i int) int { return int(c.arg[i]) }

// answer is the port's struct chip_answer. The zero value is plain success.
type answer struct {
	// status is an esp_err_t or an errno, as the call defines.
	status int32
	value  [4]int64
	data   []byte
	// takes is how long the calling task sleeps.
	takes time.Duration
	// later, if set, gives the answer instead. It runs in a goroutine of its own,
	// may block until its context ends, and meanwhile the firmware's other tasks run.
	later func(context.Context) answer
}

func values(first ...int64) (a answer) {
	copy(a.value[:], first)
	return a
}
