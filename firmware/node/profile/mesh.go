package profile

import (
	"time"

	"meshbench/firmware/wire"
)

// Mesh is what differs between releases in the mesh protocol and its roles.
type Mesh struct {
	Client   Client
	Formats  Formats
	Sender   Sender
	Receiver Receiver
	Guardian Guardian
	Control  Control
}

// Buffer is the size of a C buffer, without its terminator. Zero has no limit.
type Buffer int

// Fit cuts text as the buffer would, even in the middle of a JSON value.
func (b Buffer) Fit(text string) string {
	if b == 0 {
		return text
	}
	return text[:min(len(text), int(b))]
}

// Client is how a release speaks MQTT.
type Client struct {
	// InboundBytes is the longest packet that is read.
	InboundBytes int
	Payload      Buffer
	// QueueSlots is the length of the publish queue, which the Coordinator has its own of.
	QueueSlots, CoordinatorQueueSlots int
	// RetryDelay follows a failed connect.
	RetryDelay time.Duration
	// RejoinGrace holds back publishes after a reconnect, while the other nodes subscribe again.
	RejoinGrace time.Duration

	// UrgentFirst puts commands, checks and decisions at the front of the queue.
	UrgentFirst bool
	// SubscribesOnDemand takes the timeline as soon as a node of any role sends a command.
	SubscribesOnDemand bool
	// SubscribesToAll takes every shared topic, whatever the node's role.
	SubscribesToAll bool
	// AnnouncesFirst says "online" before it has subscribed.
	AnnouncesFirst bool
	// LeavesOversizeUnread reads the body of a packet that is too long as further packets.
	LeavesOversizeUnread bool
	// MissesDeadLink notices a lost broker only when a heartbeat fails.
	MissesDeadLink bool
	// ActsOnRetained takes a retained message for a new one.
	ActsOnRetained bool
}

// Formats is what a release's messages hold.
type Formats struct {
	Signing wire.Signing
	// Args, ResultText and CachedDecision are where a command's parts are kept.
	Args, ResultText, CachedDecision Buffer
	// CutsListings cuts the console's JSON replies at their buffers.
	CutsListings bool

	// ArgsHash ties a decision to the command's arguments.
	ArgsHash bool
	// Tasks adds a nonce and task fields to commands, checks, decisions and results.
	Tasks bool
	// ReplyTargets passes the asking chat to the Guardian, which tells it of a refusal.
	ReplyTargets bool
	// MoreActions adds two sensor reads, clearing the stop, and approvals over the mesh.
	MoreActions bool
	// Trends adds averages to telemetry, and alerts when a reading crosses a threshold.
	Trends bool
	// HeapDetail adds the largest block, the minimum and the tasks to heap_info.
	HeapDetail bool
}

// Sender is how a release's Coordinator sends a command.
type Sender struct {
	// PolicyAttempts is how often a check is sent. Each waits ttl_ms, within the two bounds.
	PolicyAttempts               int
	MinPolicyWait, MaxPolicyWait time.Duration
	// ConnectWait is how long a command waits for the broker. Zero queues it regardless.
	ConnectWait time.Duration
	// RepeatGaps are the pauses before each further copy of a command.
	RepeatGaps []time.Duration
	// CacheSlots is how many decisions and results are kept for whoever asks
	// later. With none, an answer goes only to a call that already waits for it.
	CacheSlots int

	// SummarisesResult gives the result's text in place of the whole OutputMessage.
	SummarisesResult bool
	// WaitsOnlyForChats follows an asynchronous command only if it has a reply target.
	WaitsOnlyForChats bool
	// IDsRecur makes ids from the uptime, so that each boot repeats the last one's.
	IDsRecur bool
	// TimeoutIsOK reports a result that never came as a success.
	TimeoutIsOK bool
	// TakesAnyResult accepts a timeline event, or another OutputMessage with the id, as the result.
	TakesAnyResult bool
	// NodeHidesRole leaves the role empty when only a node is named.
	NodeHidesRole bool
	// HashSkipsArgsJSON hashes "args" whole, even when the arguments were cut or came as "args_json".
	HashSkipsArgsJSON bool
}

// Receiver is how a release's Sensor and Control take a command.
type Receiver struct {
	// DecisionSlots is how many decisions are kept.
	DecisionSlots int
	// DecisionWait is how long a command waits for its decision.
	DecisionWait time.Duration
	// RepeatSlots is how many ids are kept in order to drop a repeat unanswered.
	RepeatSlots int

	// BlocksLoop runs commands in the MQTT loop, which then cannot receive a late decision.
	BlocksLoop bool
	// KeepsAllows keeps every decision, whoever it is for, and never expires one or uses it up.
	KeepsAllows bool
	// SensorSkipsGuardian runs a read that nobody allowed.
	SensorSkipsGuardian bool
}

// Guardian is how a release decides and watches.
type Guardian struct {
	ApprovalSlots int
	RiskScore     bool
	Watchdog      bool
	// ReportsSilence raises an alert for a node whose heartbeats have stopped.
	ReportsSilence bool
	// AsksConfirmation answers "needs_confirmation", not "deny", when it opens an approval.
	AsksConfirmation bool
	// RateLimit spaces requests for one action, and locks out a caller that insists.
	RateLimit bool
	// LooseApprovals never expire, fit any arguments, and can be confirmed after a denial.
	LooseApprovals bool
}

// Clock is what Control measures a command's age against.
type Clock int

// The clocks.
const (
	// SenderClock is the Coordinator's uptime, as its heartbeats give it.
	SenderClock Clock = iota
	// OwnClock is Control's uptime, which is right only if the two booted together.
	OwnClock
	// NoClock lets a command of any age run.
	NoClock
)

// Control is how a release admits a command.
type Control struct {
	// IDSlots is how many ids are kept to refuse duplicates, and IDLifetime for how long, if not zero.
	IDSlots    int
	IDLifetime time.Duration
	AgeBy      Clock
	// HistorySummary holds each result in control_state.
	HistorySummary Buffer

	// PublishesState sends control_state after each command.
	PublishesState bool
	// StopDarkensLight turns the status light off at a stop.
	StopDarkensLight bool
	// StopNeedsGuardian treats a stop like any command, at both ends.
	StopNeedsGuardian bool
	// RefusalSpendsID remembers an id that had no allow, so that it can never run.
	RefusalSpendsID bool
}

func idealMesh() Mesh {
	return Mesh{
		Client: Client{
			InboundBytes: 64 << 10, QueueSlots: 256, CoordinatorQueueSlots: 256,
			RetryDelay: 50 * time.Millisecond, RejoinGrace: 300 * time.Millisecond, SubscribesOnDemand: true,
		},
		Formats:  Formats{Signing: wire.SignBasic, ArgsHash: true},
		Sender:   Sender{PolicyAttempts: 1, MaxPolicyWait: 8 * time.Second},
		Receiver: Receiver{DecisionSlots: 256, DecisionWait: 300 * time.Millisecond},
		Guardian: Guardian{ApprovalSlots: 32, RiskScore: true, Watchdog: true, ReportsSilence: true},
		Control:  Control{IDSlots: 4096, HistorySummary: 47, StopDarkensLight: true},
	}
}

func refMesh() Mesh {
	return Mesh{
		Client: Client{
			InboundBytes: 1023, Payload: 767, QueueSlots: 8, CoordinatorQueueSlots: 8, RetryDelay: 5 * time.Second,
			SubscribesToAll: true, AnnouncesFirst: true, LeavesOversizeUnread: true, MissesDeadLink: true, ActsOnRetained: true,
		},
		Formats: Formats{Signing: wire.SignBasic, Args: 255, ResultText: 383, CachedDecision: 511, CutsListings: true},
		Sender: Sender{
			PolicyAttempts: 1, MaxPolicyWait: 8 * time.Second, CacheSlots: 8,
			IDsRecur: true, TimeoutIsOK: true, TakesAnyResult: true, NodeHidesRole: true,
		},
		Receiver: Receiver{
			DecisionSlots: 8, DecisionWait: 300 * time.Millisecond,
			BlocksLoop: true, KeepsAllows: true, SensorSkipsGuardian: true,
		},
		Guardian: Guardian{ApprovalSlots: 8, LooseApprovals: true},
		Control:  Control{IDSlots: 8, AgeBy: OwnClock, HistorySummary: 95, StopNeedsGuardian: true, RefusalSpendsID: true},
	}
}

func lateMesh() Mesh {
	m := refMesh()
	m.Client = Client{
		InboundBytes: 2047, Payload: 1023, QueueSlots: 32, CoordinatorQueueSlots: 8, RetryDelay: 5 * time.Second,
		UrgentFirst: true, MissesDeadLink: true, ActsOnRetained: true,
	}
	m.Formats.CachedDecision = 1023
	m.Formats.ReplyTargets, m.Formats.MoreActions, m.Formats.Trends, m.Formats.HeapDetail = true, true, true, true
	m.Sender.PolicyAttempts, m.Sender.MinPolicyWait, m.Sender.MaxPolicyWait = 3, 3*time.Second, 15*time.Second
	m.Sender.ConnectWait = 12 * time.Second
	m.Sender.RepeatGaps = []time.Duration{80 * time.Millisecond, 180 * time.Millisecond, 350 * time.Millisecond}
	m.Sender.SummarisesResult, m.Sender.WaitsOnlyForChats = true, true
	m.Receiver.DecisionWait, m.Receiver.RepeatSlots = 2*time.Second, 16
	m.Guardian.RiskScore, m.Guardian.Watchdog, m.Guardian.AsksConfirmation = true, true, true
	m.Control.AgeBy, m.Control.IDLifetime = NoClock, 2*time.Minute
	m.Control.PublishesState, m.Control.StopDarkensLight, m.Control.StopNeedsGuardian = true, true, false
	return m
}

func v2Mesh() Mesh {
	m := lateMesh()
	m.Formats.Signing, m.Formats.ArgsHash, m.Formats.Tasks = wire.SignWithTask, true, true
	m.Sender.HashSkipsArgsJSON, m.Sender.RepeatGaps = true, []time.Duration{180 * time.Millisecond}
	m.Guardian.RateLimit = true
	return m
}
