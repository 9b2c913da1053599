package rig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
)

// Need is something that a scenario asks of a rig.
type Need string

// What a rig may offer.
const (
	// NeedAgent is a board that runs the agent loop: a Coordinator or an edge board.
	// Prompting it takes NeedLLM, or the user's consent: its own model may charge.
	NeedAgent Need = "agent"
	// NeedConsole is the same board, even if it has no network.
	NeedConsole Need = "console"
	NeedEdge    Need = "edge"
	// A board in the role, connected to the mesh.
	NeedCoordinator Need = "coordinator"
	NeedSensor      Need = "sensor"
	NeedControl     Need = "control"
	NeedGuardian    Need = "guardian"

	NeedBroker  Need = "broker"  // watch MQTT
	NeedPublish Need = "publish" // speak on MQTT
	NeedFaults  Need = "faults"  // tamper with MQTT
	NeedLLM     Need = "llm"     // script the model; implies NeedAgent
	// NeedProbe sets what sensors read, and sees pins whatever the firmware says.
	NeedProbe       Need = "probe"
	NeedPower       Need = "power"      // switch boards off and on
	NeedHardReset   Need = "hard-reset" // recover a board that has hung
	NeedFixtures    Need = "fixtures"   // the scenarios' scripts, manifests and skills in flash
	NeedMeshKey     Need = "mesh-key"
	NeedPreviousKey Need = "previous-key"
	NeedGateway     Need = "gateway"
	NeedFeishu      Need = "feishu"
	// NeedClock is for get_current_time, which otherwise waits for the internet.
	NeedClock Need = "clock"
	// NeedAnyPin is for a scenario that cannot say what it might drive or change.
	NeedAnyPin Need = "any-pin"
	// NeedWholeFirmware is for what the Go node does not imitate. Boards and source builds have it.
	NeedWholeFirmware Need = "whole-firmware"
	// NeedSimulation is a source build in a world of its own: waiting is free, the flash is
	// thrown away, and the internet's services and the access point are stand-ins.
	NeedSimulation Need = "simulation"

	// Features that only some firmware has.
	NeedRiskScore    Need = "risk-score"
	NeedToolRounds   Need = "tool-rounds"   // more than one LLM call a turn
	NeedSeveralCalls Need = "several-calls" // more than one tool call a response
	NeedLongHistory  Need = "long-history"
	NeedNotice       Need = "working-notice"
	NeedTraces       Need = "traces"
)

// offer tells whether a rig meets a need, and names what it otherwise lacks. A
// lack that begins "firmware " is the build's own, and a regression if its base had it.
type offer struct {
	lack string
	met  func(*Rig) bool
}

var offers = map[Need]offer{
	NeedAgent:         {"a Coordinator whose agent loop runs", (*Rig).hasAgent},
	NeedConsole:       {"a Coordinator or edge board", func(r *Rig) bool { return r.Board(wire.Coordinator) != nil }},
	NeedEdge:          {"an edge_agent board", func(r *Rig) bool { return r.Board(wire.Edge) != nil }},
	NeedCoordinator:   {"a Coordinator on MQTT", onMesh(wire.Coordinator)},
	NeedSensor:        {"a Sensor on MQTT", onMesh(wire.Sensor)},
	NeedControl:       {"a Control board on MQTT", onMesh(wire.Control)},
	NeedGuardian:      {"a Guardian on MQTT", onMesh(wire.Guardian)},
	NeedBroker:        {"a broker to watch", func(r *Rig) bool { return r.Mesh != nil }},
	NeedPublish:       {"a private broker to publish on", func(r *Rig) bool { return r.Mesh != nil && r.Mesh.MayPublish() }},
	NeedFaults:        {"the embedded broker, to inject faults", func(r *Rig) bool { return r.Broker != nil && r.Mesh != nil && r.Mesh.MayPublish() }},
	NeedLLM:           {"a build that reaches the scripted LLM", func(r *Rig) bool { return r.LLM != nil && r.hasAgent() }},
	NeedProbe:         {"a probe on every board", everyBoard(func(b *Board) bool { return b.Probe != nil })},
	NeedPower:         {"a power switch on every board", everyBoard(func(b *Board) bool { return b.Power != nil })},
	NeedHardReset:     {"a way to reset a hung board", everyBoard((*Board).HasHardReset)},
	NeedFixtures:      {"the scenarios' files in flash", func(r *Rig) bool { return r.Fixtures }},
	NeedMeshKey:       {"a mesh key", func(r *Rig) bool { return r.MeshKey != "" }},
	NeedPreviousKey:   {"a previous mesh key", func(r *Rig) bool { return r.PreviousKey != "" }},
	NeedGateway:       {"the address of the WebSocket gateway", (*Rig).hasGateway},
	NeedFeishu:        {"a build that reaches the Feishu stand-in", func(r *Rig) bool { return r.hasAgent() && r.Feishu != nil }},
	NeedClock:         {"a Coordinator that reaches its time server", func(r *Rig) bool { return r.hasAgent() && !r.Board(wire.Coordinator).Vitals().NoClock }},
	NeedAnyPin:        {"a list of pins in the scenario, or any_pin in the rig file, as a step could change anything", func(r *Rig) bool { return r.AnyPin }},
	NeedWholeFirmware: {"the firmware itself, as the built-in nodes imitate only part of it", everyBoard(func(b *Board) bool { return !strings.HasPrefix(b.Vitals().Version, wire.EmulatedVersion) })},
	NeedSimulation:    {"a simulation of the firmware's source", func(r *Rig) bool { return r.Simulated }},
	NeedRiskScore:     {"firmware that scores risk", func(r *Rig) bool { return r.Dialect.RiskScore }},
	NeedToolRounds:    {"firmware that allows several LLM calls a turn", func(r *Rig) bool { return r.Dialect.ToolRounds > 1 }},
	NeedSeveralCalls:  {"firmware that runs several tool calls of one response", func(r *Rig) bool { return r.Dialect.CallsPerResponse > 1 }},
	NeedLongHistory:   {"firmware that recalls five turns of a chat", func(r *Rig) bool { return r.Dialect.HistoryMessages >= dialect.LongHistory }},
	NeedNotice:        {"firmware that tells a chat to wait", func(r *Rig) bool { return r.Dialect.WorkingNotice }},
	NeedTraces:        {"firmware whose Coordinator keeps traces", func(r *Rig) bool { return r.Dialect.Traces }},
}

// Needs lists all that a rig may offer.
func Needs() []Need { return slices.Sorted(maps.Keys(offers)) }

// Known reports whether any rig could meet the need.
func (n Need) Known() bool { return offers[n].met != nil }

// Lacks names the first of the needs that the rig does not meet, or returns "".
func (r *Rig) Lacks(needs ...Need) string {
	for _, need := range needs {
		if !need.Known() {
			return string(need)
		}
		if need == NeedGateway && r.hasAgent() && r.Board(wire.Coordinator).Vitals().NoGateway {
			return "firmware with a WebSocket gateway"
		}
		if !offers[need].met(r) {
			return offers[need].lack
		}
	}
	return ""
}

// Forbids names the first of the pins that scenarios may not drive, or returns "".
func (r *Rig) Forbids(pins ...int) string {
	for _, pin := range pins {
		if !r.AnyPin && pin != wire.StatusLightPin && !slices.Contains(r.Pins, pin) {
			return fmt.Sprintf("GPIO %d in the rig file's pins", pin)
		}
	}
	return ""
}

func (r *Rig) hasAgent() bool {
	board := r.Board(wire.Coordinator)
	return board != nil && board.Vitals().Ready
}

func (r *Rig) hasGateway() bool {
	board := r.Board(wire.Coordinator)
	return r.hasAgent() && board.Gateway != "" && !board.Vitals().NoGateway
}

// HasHardReset reports whether the board can be restarted when it has hung.
func (b *Board) HasHardReset() bool {
	return slices.ContainsFunc(b.Resets, func(reset Reset) bool { return reset.Hard })
}

func onMesh(role wire.Role) func(*Rig) bool {
	return func(r *Rig) bool {
		board := r.Board(role)
		return board != nil && board.Identity().Role == role && board.Vitals().Offline == ""
	}
}

func everyBoard(has func(*Board) bool) func(*Rig) bool {
	return func(r *Rig) bool {
		return !slices.ContainsFunc(r.boards, func(b *Board) bool { return !has(b) })
	}
}
