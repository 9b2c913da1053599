package guardian

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/wire"
)

const (
	remembered = 16

	cooldownMS        = 1000
	windowMS          = 10000
	perWindow         = 8
	refusalsToLockout = 3
	lockoutMS         = 30000
)

// screen is the second policy, which stands in front of the decision table in
// releases whose checks carry a nonce and task fields.
type screen struct {
	nonces  []string
	answers []answer
	lanes   map[rateKey]*pace
}

type answer struct{ commandID, decision string }

// rateKey is what the rate limit counts separately.
type rateKey struct {
	action string
	role   wire.Role
}

type pace struct {
	lastMS, windowBeganMS, lockedUntilMS int64
	inWindow, refusals                   int
}

// limit is what the rate limiter made of a request.
type limit struct {
	hit           bool
	lockedUntilMS int64
}

func (s *screen) remember(commandID, decision string) {
	if commandID != "" {
		s.answers = mesh.KeepLast(s.answers, answer{commandID, decision}, remembered)
	}
}

func (s *screen) answered(commandID string) (string, bool) {
	i := slices.IndexFunc(s.answers, func(a answer) bool { return a.commandID == commandID })
	if i < 0 {
		return "", false
	}
	return s.answers[i].decision, true
}

// vet returns the table's verdict, unless the request itself is not to be
// trusted. Only a trusted one counts towards the rate limit.
func (s *screen) vet(c check, table verdict) (v verdict, trusted bool) {
	nonce, ttl := c.fields.Text("nonce"), c.fields.IntOr("ttl_ms", mesh.MaxTTLMS)
	if c.commandID == "" {
		return table, false
	}
	if c.traceID == "" || nonce == "" {
		return deny("missing trace_id or nonce", 30), false
	}
	if ttl < mesh.MinTTLMS || ttl > mesh.MaxTTLMS {
		return deny("request TTL is outside bounds", 30), false
	}
	if hash := c.fields.Text("args_sha256"); hash != "" && hash != mesh.HashArgs(string(c.args)) {
		return deny("args_sha256 mismatch", 40), false
	}
	if slices.Contains(s.nonces, nonce) {
		return deny("replayed nonce rejected", 0), false
	}
	s.nonces = mesh.KeepLast(s.nonces, nonce, remembered)
	return applySecondTable(c, table), true
}

// applySecondTable adds the second policy's own rows to the table.
func applySecondTable(c check, table verdict) verdict {
	if c.servedBy != wire.Control || c.safetyLevel > 1 {
		return table
	}
	named := c.fields.Text("manifest_name") != "" && len(c.fields.Text("manifest_sha256")) == 2*sha256.Size
	if c.action == "virtual_device_control" && !named {
		return deny("device manifest name and SHA256 are required", 65)
	}
	if table.allowed && c.args.IntOr("angle", 0) > 180 {
		return deny("servo angle must be 0..180", 60)
	}
	return table
}

// throttle lets a verdict stand, unless its action was asked about too lately or too often.
func (s *screen) throttle(c check, table verdict, nowMS int64) (verdict, limit) {
	p := s.lanes[rateKey{c.action, c.targetRole}]
	if p == nil {
		p = &pace{lastMS: nowMS - cooldownMS, windowBeganMS: nowMS}
		s.lanes[rateKey{c.action, c.targetRole}] = p
	}
	if nowMS < p.lockedUntilMS {
		return deny(fmt.Sprintf("Guardian temporary lockout until %d", p.lockedUntilMS), 60), limit{true, p.lockedUntilMS}
	}
	if nowMS-p.windowBeganMS >= windowMS {
		p.windowBeganMS, p.inWindow = nowMS, 0
	}
	if nowMS-p.lastMS < cooldownMS || p.inWindow >= perWindow {
		if p.refusals++; p.refusals == refusalsToLockout {
			p.refusals, p.lockedUntilMS = 0, nowMS+lockoutMS
		}
		return deny("rate or cooldown limit exceeded", 60), limit{true, p.lockedUntilMS}
	}
	p.lastMS, p.refusals = nowMS, 0
	p.inWindow++
	return table, limit{}
}

func addTask(payload *idf.Object, c check, d decision) {
	status, code := "failed", "default_deny"
	switch {
	case d.allowed && c.servedBy == wire.Sensor:
		status, code = "queued", "sensor_read_allowed"
	case d.allowed:
		status, code = "queued", "control_action_allowed"
	case d.pending:
		status = "policy_pending"
	}
	for _, key := range []string{"task_id", "source_channel", "source_chat_id", "source_type", "source_id", "manifest_name", "manifest_sha256"} {
		payload.Some(key, c.fields.Text(key))
	}
	payload.Text("nonce", c.fields.Text("nonce")).Int("deadline_ms", c.fields.Get("deadline_ms").Int()).Int("retry_count", 0).
		Text("reason_code", code).Text("task_status", status).Text("policy_version", "guardian-policy.v2").
		Bool("rate_limited", d.limit.hit).Int("lockout_until_ms", d.limit.lockedUntilMS)
}
