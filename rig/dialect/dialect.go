// Package dialect holds what differs between firmware releases: log patterns,
// limits, signing and pacing. The harness learns each feature from what the
// boards send, and never asks which release they run.
package dialect

import (
	"regexp"
	"strings"
	"time"

	"meshbench/firmware/wire"
)

// Dialect is how to talk to one mesh.
type Dialect struct {
	Patterns Patterns `yaml:"patterns" jsonschema_description:"Go regular expressions for a log line's message, without its level, time and tag. Each must capture what the default does, in the same order."`

	Signing   wire.Signing `yaml:"signing" jsonschema_description:"Which fields of a command are signed. It is detected."`
	Signed    bool         `yaml:"signed" jsonschema_description:"Commands must carry a signature. It is detected."`
	Nonces    bool         `yaml:"nonces" jsonschema_description:"Checks and commands carry a nonce and task fields. It is detected."`
	RiskScore bool         `yaml:"risk_score" jsonschema_description:"Decisions carry a risk score. It is detected."`
	ArgsHash  bool         `yaml:"args_hash" jsonschema_description:"Decisions carry a hash of the arguments. It is detected."`

	ToolRounds       int  `yaml:"tool_rounds" jsonschema_description:"LLM calls in a turn. The default is 10, and a limit of 1 is detected."`
	CallsPerResponse int  `yaml:"calls_per_response" jsonschema_description:"Tool calls in a response. The default is 4, and a limit of 1 is detected."`
	HistoryMessages  int  `yaml:"history_messages" jsonschema_description:"Messages of history. The default is 20, and one under 10 is detected."`
	Traces           bool `yaml:"traces" jsonschema_description:"The Coordinator keeps a trace of each chat. It is detected."`
	WorkingNotice    bool `yaml:"working_notice" jsonschema_description:"A chat is told to wait before the model is called. It is detected."`

	Patience     time.Duration `yaml:"patience" jsonschema_description:"The longest wait for an answer. The default is 15s on boards."`
	BootPatience time.Duration `yaml:"boot_patience" jsonschema_description:"The longest wait from reset to subscribed. The default is 1m on boards."`
	Heartbeat    time.Duration `yaml:"heartbeat" jsonschema_description:"The period of a node's own MQTT traffic. The default is 5s."`
	LoopPeriod   time.Duration `yaml:"loop_period" jsonschema_description:"The period of the nodes' MQTT loop, or 0 if they have none. The default is 100ms on boards."`
	CommandGap   time.Duration `yaml:"command_gap" jsonschema_description:"The pause between two commands, 500ms on boards. A timed command also waits up to eight such pauses for silent consoles."`
	ActionGap    time.Duration `yaml:"action_gap" jsonschema_description:"The pause that a rate limiter needs between two requests for one action. It is detected."`
	RepeatWindow time.Duration `yaml:"repeat_window" jsonschema_description:"How long the Coordinator goes on resending a command. It is detected."`
}

// Patterns match the message of a log line, without its level, time and tag.
// An override must capture the same things in the same order.
type Patterns struct {
	Ready      *regexp.Regexp `yaml:"ready" jsonschema_description:"The board is ready, as in: ESPAgent is ready"`
	NoWiFi     *regexp.Regexp `yaml:"no_wifi" jsonschema_description:"It will never be ready, as in: Entering WiFi onboarding mode"`
	NoMQTT     *regexp.Regexp `yaml:"no_mqtt" jsonschema_description:"It is ready without a mesh, as in: Sensor MQTT disabled"`
	WiFiLost   *regexp.Regexp `yaml:"wifi_lost" jsonschema_description:"The network dropped it, as in: Disconnected (reason="`
	NoClock    *regexp.Regexp `yaml:"no_clock" jsonschema_description:"It could not set its clock, as in: SNTP time sync not ready"`
	NoGateway  *regexp.Regexp `yaml:"no_gateway" jsonschema_description:"It has no gateway, as in: Local WebSocket chat gateway disabled"`
	SwingBegan *regexp.Regexp `yaml:"swing_began" jsonschema_description:"The servo's swing after a boot begins, as in: Boot servo demo: moving"`
	SwingEnded *regexp.Regexp `yaml:"swing_ended" jsonschema_description:"It ends, as in: Boot servo demo complete"`
	NoSwing    *regexp.Regexp `yaml:"no_swing" jsonschema_description:"There is none, as in: Boot servo demo skipped"`
	Connected  *regexp.Regexp `yaml:"connected" jsonschema_description:"Captures host:port, as in: MQTT connected to"`
	Subscribed *regexp.Regexp `yaml:"subscribed" jsonschema_description:"Captures the topic, as in: MQTT subscribe"`
	Published  *regexp.Regexp `yaml:"published" jsonschema_description:"Captures the topic and the payload, as in: MQTT publish"`
	AppVersion *regexp.Regexp `yaml:"app_version" jsonschema_description:"Captures the value, as in: App version:"`
	ELFHash    *regexp.Regexp `yaml:"elf_hash" jsonschema_description:"Captures the value, as in: ELF file SHA256:"`

	Idle *regexp.Regexp `yaml:"idle" jsonschema_description:"What a board logs by the clock, which never satisfies a case."`

	Executed *regexp.Regexp `yaml:"executed" jsonschema_description:"Captures the id, the status and the result, as in: Mesh control command executed:"`
	Rejected *regexp.Regexp `yaml:"rejected" jsonschema_description:"Captures why a command was dropped unanswered, as in: Mesh role command rejected before execution:"`
	Ignored  *regexp.Regexp `yaml:"ignored" jsonschema_description:"Captures the reason, and the id if there is one, as in: Duplicate mesh command ignored:"`

	TurnBegan  *regexp.Regexp `yaml:"turn_began" jsonschema_description:"Captures the channel and the chat id, as in: Processing message from"`
	ToolRan    *regexp.Regexp `yaml:"tool_ran" jsonschema_description:"Captures the tool and its result, as in: === CONV === Tool["`
	Response   *regexp.Regexp `yaml:"response" jsonschema_description:"Captures the reply, as in: === CONV === >> RESPONSE"`
	TurnEnded  *regexp.Regexp `yaml:"turn_ended" jsonschema_description:"A turn is over, as in: Free PSRAM:"`
	Dispatched *regexp.Regexp `yaml:"dispatched" jsonschema_description:"Captures the chat id, as in: Dispatching response to"`
	Excuse     *regexp.Regexp `yaml:"excuse" jsonschema_description:"A reply that the agent gives in place of the model's."`
}

// ForBoards is what to assume of nodes that keep a board's time, until Learn
// has seen them at work.
func ForBoards() Dialect {
	d := ForInstantNodes()
	d.Patience, d.BootPatience = 15*time.Second, time.Minute
	d.LoopPeriod = 100 * time.Millisecond
	// A node reads one packet a pass, and a command sends each about eight.
	d.CommandGap = 5 * d.LoopPeriod
	return d
}

const idleLogs = `^(?:MQTT publish \S+/(?:state|telemetry): |(?:Environment|Presence|SGP30)\b[\w -]*(?:monitor|ESP-NOW)|` +
	`env values -> |presence OUT gpio=|sent \d+ bytes: env:|Coordinator MQTT housekeeping deferred|` +
	`Boot servo demo|skip MQTT telemetry|MQTT (?:TCP )?connect failed|.*(?:"type":"(?:state|telemetry)"|watchdog_node_))`

const excuses = `^(?:模型服务这次调用失败了|我已经执行了相关步骤，但|我已经开始处理这个问题，但|我已完成联网搜索，但|` +
	`本轮工具已经执行完成。|Agent stage \S+ failed)`

// ForInstantNodes is what to assume of nodes that add no delays.
func ForInstantNodes() Dialect {
	return Dialect{
		Patterns: Patterns{
			Ready:      regexp.MustCompile(`^ESPAgent is ready`),
			NoWiFi:     regexp.MustCompile(`^Entering WiFi onboarding mode`),
			NoMQTT:     regexp.MustCompile(`^Sensor MQTT disabled`),
			WiFiLost:   regexp.MustCompile(`^Disconnected \(reason=(?:[^8]|8\d)`), // reason 8 is a disconnection that the board asked for
			NoClock:    regexp.MustCompile(`^SNTP time sync (?:not ready|start failed)`),
			NoGateway:  regexp.MustCompile(`^Local WebSocket chat gateway disabled`),
			SwingBegan: regexp.MustCompile(`^Boot servo demo: moving`),
			SwingEnded: regexp.MustCompile(`^Boot servo demo (?:complete|failed at 90)`),
			NoSwing:    regexp.MustCompile(`^Boot servo demo (?:skipped|disabled)`),
			Connected:  regexp.MustCompile(`^MQTT connected to (\S+)`),
			Subscribed: regexp.MustCompile(`^MQTT subscribe (\S+)`),
			Published:  regexp.MustCompile(`^MQTT publish (\S+): (.*)`),
			AppVersion: regexp.MustCompile(`^App version: +(.*)`),
			ELFHash:    regexp.MustCompile(`^ELF file SHA256: +([0-9a-f]+)`),
			Idle:       regexp.MustCompile(idleLogs),
			Executed:   regexp.MustCompile(`^Mesh \w+ command executed: id=(\S*) action=\S* status=(\S+) result=(.*)`),
			Rejected:   regexp.MustCompile(`^Mesh \w+ command rejected before execution: (.*?) payload=`),
			Ignored:    regexp.MustCompile(`^(Duplicate mesh command ignored|Mesh command was valid but is not handled)(?:: id=(\S+))?`),
			TurnBegan:  regexp.MustCompile(`^Processing message from ([^:]*):(.*)`),
			ToolRan:    regexp.MustCompile(`^=== CONV === Tool\[([^]]*)\] => (.*)`),
			Response:   regexp.MustCompile(`^=== CONV === >> RESPONSE \[[^]]*\]: (.*)`),
			TurnEnded:  regexp.MustCompile(`^(?:Free PSRAM: \d+ bytes|HEAP_STAGE stage=turn_end)`),
			Dispatched: regexp.MustCompile(`^Dispatching response to [^:]*:(.*)`),
			Excuse:     regexp.MustCompile(excuses),
		},
		Signing:    wire.SignBasic,
		ToolRounds: 10, CallsPerResponse: 4, HistoryMessages: 20, Traces: true, WorkingNotice: true,
		Patience: 5 * time.Second, BootPatience: 10 * time.Second, Heartbeat: 5 * time.Second,
	}
}

// Survey is what the Coordinator showed of itself.
type Survey struct {
	// Transcript is all that was seen of one mesh command.
	Transcript string
	// CommandsSent is how often it published that command.
	CommandsSent int
	// Took is how long the command took, or zero if it did not complete.
	Took time.Duration
}

// Learn adjusts the dialect to what a survey found, one feature at a time, so
// that a revision which mixes the features of two releases is read too.
func (d *Dialect) Learn(s Survey) {
	saw := func(text string) bool { return strings.Contains(s.Transcript, text) }

	d.RiskScore, d.ArgsHash = saw(`"risk_score"`), saw(`"args_sha256"`)
	d.Signed = saw(`"signature"`)
	if d.Nonces = saw(`"nonce"`); d.Nonces {
		d.Signing = wire.SignWithTask
	}
	if saw(`"rate_limited"`) || saw(`"policy_version"`) {
		// The limiter allows one a second, and eight in ten seconds.
		d.ActionGap = 1300 * time.Millisecond
	}
	if s.CommandsSent > 1 {
		d.RepeatWindow = 700 * time.Millisecond
	}
	if s.Took > 0 && s.Took < d.LoopPeriod {
		// No command gets through nodes that poll in less than one pass.
		instant := ForInstantNodes()
		d.LoopPeriod, d.CommandGap, d.Patience = 0, 0, instant.Patience
	}
}

// LongHistory is the fewest messages that count as a long history.
const LongHistory = 10

// AgentSurvey is what the agent did in one chat with the scripted model.
type AgentSurvey struct {
	// LLMCalls and ToolCalls were made in a turn whose first response asked for two tools.
	LLMCalls, ToolCalls int
	// Recalled is the most earlier messages that the model was shown, up to LongHistory.
	Recalled       int
	Traced, Notice bool
}

// AbleAgent is the survey of an agent that has every ability.
var AbleAgent = AgentSurvey{LLMCalls: 2, ToolCalls: 2, Recalled: LongHistory, Traced: true, Notice: true}

// LearnAgent takes away each ability that the agent did not show. The limit of
// one that it has is left as documented, for the scenarios to hold it to.
func (d *Dialect) LearnAgent(s AgentSurvey) {
	if s.LLMCalls == 1 {
		d.ToolRounds = 1
	}
	if s.ToolCalls == 1 {
		d.CallsPerResponse = 1
	}
	if s.Recalled < LongHistory {
		d.HistoryMessages = s.Recalled
	}
	d.Traces, d.WorkingNotice = s.Traced, s.Notice
}
