package view

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/reports/render/html"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

// quietAfter allows for a busy Coordinator, which skips its heartbeat for 15 seconds.
const quietAfter = 25 * time.Second

// panels is all that the page shows of a mesh at one time.
type panels struct {
	Link               outline.Cell
	Nodes              []nodeCard
	StateBoard, Alerts []notice
	Traces             []traceRow
	// Chosen is nil if there is no trace, or the one that was asked for is no longer kept.
	Chosen   *traceRow
	Timeline template.HTML
}

type nodeCard struct {
	ID, Role, Location, Activity string
	State                        outline.Cell
	Readings                     []outline.Fact
}

type notice struct {
	At, From, Event, Summary string
	Status                   outline.Cell
}

type traceRow struct {
	Number                                 int
	At, ID, Scenario, Action, Target, Took string
	Status                                 outline.Cell
	Chosen                                 bool
}

// newPanels shows the trace with the number chosen, or for 0 the latest.
func newPanels(m *mesh, now time.Duration, chosen int) (p panels, err error) {
	p = panels{Link: outline.Cell{Text: words.Count(m.messages, "message")}, StateBoard: notices(m.stateBoard), Alerts: notices(m.alerts)}
	if m.linkLost {
		p.Link = outline.Cell{Text: "the broker is away", Tone: outline.Bad}
	}
	for _, n := range slices.SortedFunc(slices.Values(m.nodes), func(a, b *node) int { return cmp.Compare(a.id, b.id) }) {
		p.Nodes = append(p.Nodes, newNodeCard(n, now))
	}
	for _, t := range slices.Backward(m.traces.list) {
		row := traceRow{
			Number: t.number, At: clock(t.start()), ID: t.id, Scenario: t.scenario, Action: cmp.Or(t.action, t.id), Target: t.target,
			Took: words.Millis(step.Milliseconds(t.end - t.start())), Status: t.status(), Chosen: t.number == cmp.Or(chosen, m.traces.count),
		}
		if row.Chosen {
			p.Chosen = &row
			p.Timeline, err = html.Timeline(fmt.Sprint("trace-", t.number), t.evidence())
		}
		p.Traces = append(p.Traces, row)
	}
	return p, err
}

func newNodeCard(n *node, now time.Duration) nodeCard {
	card := nodeCard{
		ID: n.id, Role: wire.Role(n.role).Short(), Location: n.location, State: outline.Cell{Text: "online", Tone: outline.Good},
		Activity: n.activity.Text("last_event"), Readings: readings(n.telemetry),
	}
	// The firmware never says that a node has gone, so silence is all there is to go by.
	if quiet := now - n.heard; quiet > quietAfter {
		card.State = outline.Cell{Text: "quiet for " + quiet.Round(time.Second).String(), Tone: outline.Doubt}
	}
	return card
}

// readings leaves out what the node has no sensor for, which it reports as a negative level.
func readings(telemetry event.Payload) []outline.Fact {
	var facts []outline.Fact
	for _, r := range []struct{ field, name, unit string }{
		{"temp", "Temperature", "°C"}, {"humidity", "Humidity", "%"}, {"co2", "CO₂", "ppm"}, {"tvoc", "TVOC", "ppb"}, {"light_lux", "Light", "lux"},
	} {
		if value := telemetry.Get(r.field); value.Type == gjson.Number && (value.Num >= 0 || r.field == "temp") {
			facts = append(facts, outline.Fact{Name: r.name, Value: value.Raw + " " + r.unit})
		}
	}
	return facts
}

// notices describes StateBoard updates, audits and threshold alerts alike, newest first.
func notices(messages []*event.Event) []notice {
	var list []notice
	for _, e := range slices.Backward(messages) {
		p := e.Message.Payload
		list = append(list, notice{
			At: clock(e.At), From: cmp.Or(wire.Role(p.Text("observed_role")).Short(), sender(e)),
			Event:   cmp.Or(p.Text("last_event"), p.Text("observed_event"), p.Text("event")),
			Status:  noticeStatus(cmp.Or(p.Text("last_status"), p.Text("observed_status"), p.Text("status"))),
			Summary: words.Headline(cmp.Or(p.Text("summary"), string(p))),
		})
	}
	return list
}

// noticeStatus colours a status as the firmware spells it.
func noticeStatus(status string) outline.Cell {
	tones := map[string]outline.Tone{"ok": outline.Good, "error": outline.Bad, "timeout": outline.Bad, "blocked": outline.Doubt, "watch": outline.Doubt}
	return outline.Cell{Text: status, Tone: tones[status]}
}

// clock spells the time since the view or the recording began.
func clock(at time.Duration) string {
	return fmt.Sprintf("%d:%06.3f", at/time.Minute, (at % time.Minute).Truncate(time.Millisecond).Seconds())
}
