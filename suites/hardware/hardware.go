// Package hardware is the suite for the drivers of the stock sensors and outputs.
// The probe sets what each sensor meets, and sees what each output does.
//
// On the Sensor, the environment monitor holds both I2C ports and reads by itself.
// So the specs that need the buses to themselves use the Coordinator's sensors.
package hardware

import (
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("hardware",
		"climate", "air", "daylight", "environment", "bus", "presence", "pins", "light", "servo", "tone", "gaps")
}

// ESP-IDF's names for the ways in which a tool fails.
const (
	invalidArg   = "ESP_ERR_INVALID_ARG"
	invalidState = "ESP_ERR_INVALID_STATE"
	invalidCRC   = "ESP_ERR_INVALID_CRC"
	notFound     = "ESP_ERR_NOT_FOUND"
	timeout      = "ESP_ERR_TIMEOUT"
)

// Pins that the allowlist leaves out, and one that the chip lacks.
const (
	usbPin      = 19
	unlistedPin = 39
	absentPin   = 22
)

// tool is one tool of one board.
type tool struct {
	t     *step.Trial
	board wire.Role
	name  string
	// always has the arguments that each call adds its own to.
	always step.Args
}

// expect calls the tool, and checks its reply and all that it did to the board's pins.
func (c tool) expect(args step.Args, want types.GomegaMatcher, effects ...step.Effect) step.Reply {
	GinkgoHelper()
	reply := c.call(args)
	Expect(reply).To(want, "%s %s", c.name, args)
	for i := range effects {
		effects[i].Board = c.board
	}
	Expect(c.t.Effects()).To(HaveExactElements(effects), "%s %s", c.name, args)
	return reply
}

func (c tool) call(args step.Args) step.Reply {
	if c.always != "" {
		args = merge(c.always, args)
	}
	return c.t.Tool(c.board, c.name, args)
}

func merge(args, over step.Args) step.Args {
	for key, value := range gjson.Parse(over.String()).ForEach {
		args = args.WithJSON(key.Str, step.Args(value.Raw))
	}
	return args
}

// expose changes what the sensors of the tool's board meet.
func (c tool) expose(request wire.ProbeRequest) { c.t.Probe(c.board, request) }

// suffer replaces the faults of the sensors of the tool's board.
func (c tool) suffer(faults wire.SensorFaults) { c.expose(wire.ProbeRequest{Faults: &faults}) }

// expectNoLeak runs calls, and checks that the board has as much heap afterwards.
// What a driver keeps by design must have been allocated before.
func (c tool) expectNoLeak(calls func()) {
	GinkgoHelper()
	before := c.heapHeld()
	calls()
	Expect(c.heapHeld()-before).To(BeNumerically("<=", 0), "bytes of heap that the %s kept", c.board.Short())
}

// heapHeld is 0 on a rig that cannot tell.
func (c tool) heapHeld() int64 {
	usage, err := c.t.Rig.Usage(c.t.Context())
	c.t.Must(err)
	return usage[c.t.Board(c.board).Label].HeapHeld
}

// say matches a successful reply that has the text.
func say(format string, args ...any) types.GomegaMatcher {
	return step.Return(regexp.QuoteMeta(fmt.Sprintf(format, args...)))
}

// mention matches a reply that has the word.
func mention(word string) types.GomegaMatcher {
	return step.Matcher(fmt.Sprintf("text with %q", word), func(r step.Reply) bool { return strings.Contains(r.Text, word) })
}

// failed reports whether a reply is an error of any kind, and says so.
func failed(r step.Reply) bool { return r.Status != "ESP_OK" && strings.HasPrefix(r.Text, "Error") }

func fail() types.GomegaMatcher { return step.Matcher("an error", failed) }

// released is a pin that is no longer driven.
func released(pin int) step.Effect {
	return step.Effect{Effect: wire.Effect{Pin: pin, Signal: wire.SignalInput}}
}
