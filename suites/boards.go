package suites

import (
	"slices"

	"meshbench/suites/spec"
)

// A mesh of boards takes about one command a second, so a quarter of an hour has
// no room for everything. These two lists are what its default run saves on.

// timedOnBoards are the timed scenarios that are measured in every round there.
var timedOnBoards = []string{
	"closed-loop/sensor-read", "closed-loop/status-light", "tool-call/local-light", "tool-call/plain-answer", "lua/inline",
}

// thorough are long variations on a scenario that does run there. None is
// predicted to fail on a real release.
var thorough = []string{
	"tool-call/true-dispatch-claim", "lua/guardian-denies-script",

	"closed-loop/addressed-to-node", "closed-loop/ids-generated", "closed-loop/model-sets-light",
	"closed-loop/overlapping-results-reach-llm", "closed-loop/read-then-act", "closed-loop/remote-error-reaches-llm",
	"closed-loop/telemetry", "closed-loop/unplugged-sensor",

	"policy/altered-after-signing", "policy/approval-refused", "policy/arguments-not-an-object", "policy/error-alert",
	"policy/misaddressed-unsent", "policy/unsupported-action",
	"policy/actuators-allowed", "policy/addressed-to-another", "policy/allow-for-other-node", "policy/allow-for-other-role",
	"policy/allowed-flag-ignored", "policy/approval-for-other-action", "policy/approval-list", "policy/approval-pending",
	"policy/approval-unknown", "policy/control-action-elsewhere", "policy/device-required", "policy/guardian-may-not-command",
	"policy/limits-out-of-range", "policy/long-lifetime-unsent", "policy/missing-command-id", "policy/model-invents-action",
	"policy/model-lowers-level", "policy/negative-duration", "policy/partial-signature", "policy/relay-confirmation",
	"policy/risk-score", "policy/sensor-does-not-act", "policy/stateboard", "policy/unreadable-command", "policy/wrong-key",
	"policy/approval-in-any-order", "policy/console-trail", "policy/decision-copied", "policy/id-asked-again",
	"policy/stranger-clock", "policy/watchdog-throttled",

	"agent/history-after-reboot", "agent/history-limit", "agent/history-of-results", "agent/route-light", "agent/route-sequence",
	"agent/rule-after-reboot", "agent/rule-limit", "agent/rule-threshold", "agent/workflow-limit",

	"channel/feishu-reading",
}

// labelledForBoards applies the two lists.
func labelledForBoards(suites []spec.Suite) []spec.Suite {
	for _, suite := range suites {
		for i, s := range suite.Scenarios {
			switch {
			case slices.Contains(thorough, s.ID):
				suite.Scenarios[i] = s.Labelled(spec.LabelThorough)
			case s.Is(spec.LabelTimed) && !slices.Contains(timedOnBoards, s.ID):
				suite.Scenarios[i] = s.Labelled(spec.LabelMinor)
			}
		}
	}
	return suites
}
