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
	Patterns Patterns `yaml:"patterns"`

	Signing wire.Signing `yaml:"signing"`
	// Signed is set if commands must carry a signature.
	Signed bool `yaml:"signed"`
	// Nonces is set if checks and commands must carry a nonce and task fields.
	Nonces    bool `yaml:"nonces"`
	RiskScore bool `yaml:"risk_score"`
	ArgsHash  bool `yaml:"args_hash"`

	// The agent's limits: LLM calls a turn, tool calls a response, and texts of history.
	ToolRounds       int `yaml:"tool_rounds"`
	CallsPerResponse int `yaml:"calls_per_response"`
	HistoryMessages  int `yaml:"history_messages"`
	// Traces is set if the Coordinator keeps a trace of each chat.
	Traces bool `yaml:"traces"`
	// WorkingNotice is set if a chat on the console is told to wait before the model is called.
	WorkingNotice bool `yaml:"working_notice"`

	// Patience bounds a wait for something that should happen at once, and
	// BootPatience a wait from reset to subscribed.
	Patience     time.Duration `yaml:"patience"`
	BootPatience time.Duration `yaml:"boot_patience"`
	// Heartbeat is the period of a node's own MQTT traffic.
	Heartbeat time.Duration `yaml:"heartbeat"`
	// LoopPeriod is the period of the nodes' MQTT loop, or zero if they have none.
	LoopPeriod time.Duration `yaml:"loop_period"`
	// CommandGap lets the backlog of one mesh command clear before the next.
	CommandGap time.Duration `yaml:"command_gap"`
	// ActionGap keeps two requests for one action clear of a rate limiter.
	ActionGap time.Duration `yaml:"action_gap"`
	// RepeatWindow is how long the Coordinator goes on resending a command.
	RepeatWindow time.Duration `yaml:"repeat_window"`
}

// Patterns match the message of a log line, without its level, time and tag.
// An override must capture the same things in the same order.
type Patterns struct {
	Ready *regexp.Regexp `yaml:"ready"`
	// After NoWiFi a board never becomes ready; after NoMQTT it does.
	NoWiFi *regexp.Regexp `yaml:"no_wifi"`
	NoMQTT *regexp.Regexp `yaml:"no_mqtt"`
	// WiFiLost tells that the network dropped a board, and NoClock that a board
	// could not set its clock at boot.
	WiFiLost *regexp.Regexp `yaml:"wifi_lost"`
	NoClock  *regexp.Regexp `yaml:"no_clock"`
	// NoGateway tells that a board was built without its WebSocket gateway.
	NoGateway *regexp.Regexp `yaml:"no_gateway"`
	// SwingBegan and SwingEnded enclose the servo's swing after a boot, and NoSwing
	// tells that a board will not make it.
	SwingBegan *regexp.Regexp `yaml:"swing_began"`
	SwingEnded *regexp.Regexp `yaml:"swing_ended"`
	NoSwing    *regexp.Regexp `yaml:"no_swing"`
	// Connected captures the broker's host:port.
	Connected  *regexp.Regexp `yaml:"connected"`
	Subscribed *regexp.Regexp `yaml:"subscribed"` // captures the topic
	Published  *regexp.Regexp `yaml:"published"`  // captures the topic and payload
	AppVersion *regexp.Regexp `yaml:"app_version"`
	ELFHash    *regexp.Regexp `yaml:"elf_hash"`

	// Idle matches what a board logs by the clock, which never satisfies a case.
	Idle *regexp.Regexp `yaml:"idle"`

	// Executed captures a mesh command's id, status and result text.
	Executed *regexp.Regexp `yaml:"executed"`
	// Rejected captures why a mesh command was dropped unanswered.
	Rejected *regexp.Regexp `yaml:"rejected"`
	// Ignored captures why a sound one was, and its id if the line has it.
	Ignored *regexp.Regexp `yaml:"ignored"`

	TurnBegan *regexp.Regexp `yaml:"turn_began"` // captures the channel and chat id
	ToolRan   *regexp.Regexp `yaml:"tool_ran"`   // captures the tool and its result
	Response  *regexp.Regexp `yaml:"response"`   // captures the reply
	TurnEnded *regexp.Regexp `yaml:"turn_ended"`
	// Dispatched captures the id of a chat that is being sent a text.
	Dispatched *regexp.Regexp `yaml:"dispatched"`
	// Excuse matches a reply that the agent gives in place of the model's.
	Excuse *regexp.Regexp `yaml:"excuse"`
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
