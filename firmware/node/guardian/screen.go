package guardian

import (
	"fmt"
	"slices"

	"meshbench/firmware/node/cjson"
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
	lanes   map[lane]*pace
}

type answer struct{ commandID, decision string }

// lane is what the rate limit counts separately.
type lane struct {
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

// vet returns the table's verdict, unless the request itself is not to be trusted.
func (s *screen) vet(c check, table verdict) verdict {
	nonce, ttl := c.fields.Text("nonce"), c.fields.IntOr("ttl_ms", mesh.MaxTTLMS)
	if c.commandID == "" || c.action == "" {
		return table
	}
	if c.traceID == "" || nonce == "" {
		return deny("missing trace_id or nonce", 40)
	}
	if ttl < mesh.MinTTLMS || ttl > mesh.MaxTTLMS {
		return deny("request TTL is outside bounds", 40)
	}
	if c.fields.Text("args_sha256") != mesh.HashArgs(string(c.args)) {
		return deny("args_sha256 mismatch", 60)
	}
	if slices.Contains(s.nonces, nonce) {
		return deny("replayed nonce rejected", 60)
	}
	s.nonces = mesh.KeepLast(s.nonces, nonce, remembered)
	if angle := c.args.IntOr("angle", 0); table.allowed && c.action == "servo_write" && (angle < 0 || angle > 180) {
		return deny("servo angle must be 0..180", 60)
	}
	return table
}

// throttle lets an allow stand, unless its action was allowed too lately or too often.
func (s *screen) throttle(c check, allowed verdict, nowMS int64) (verdict, limit) {
	p := s.lanes[lane{c.action, c.targetRole}]
	if p == nil {
		p = &pace{lastMS: nowMS - cooldownMS, windowBeganMS: nowMS}
		s.lanes[lane{c.action, c.targetRole}] = p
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
	return allowed, limit{}
}

func addTask(payload *cjson.Object, c check, d decision, word string) {
	status := "denied"
	if d.allowed {
		status = "authorized"
	}
	payload.Text("nonce", c.fields.Text("nonce")).Some("task_id", c.fields.Text("task_id")).
		Text("reason_code", word).Text("task_status", status).Text("policy_version", "guardian-policy.v2").
		Bool("rate_limited", d.limit.hit).Int("lockout_until_ms", d.limit.lockedUntilMS)
}
