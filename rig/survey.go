package rig

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
)

const surveyAction = "read_temperature_humidity"

// survey learns the dialect from one harmless sensor read. A mesh that fails it
// is not a rig fault: the scenarios will say what is wrong with it.
func (r *Rig) survey(ctx context.Context) error {
	var survey dialect.Survey
	var err error
	if r.Lacks(NeedCoordinator, NeedGuardian) == "" {
		patient, cancel := r.Patiently(ctx, 0)
		defer cancel()
		err = r.surveyCommand(patient, r.Board(wire.Coordinator), &survey)
	}
	if err == nil {
		err = r.surveyClimate(ctx)
	}
	if err != nil {
		r.RequestRestart("the survey failed: " + err.Error())
	}
	r.Dialect.Learn(survey)
	r.adjustDialect()
	return context.Cause(ctx)
}

func (r *Rig) surveyCommand(ctx context.Context, coordinator *Board, survey *dialect.Survey) error {
	if err := r.Pace(ctx, 0, surveyAction); err != nil {
		return err
	}
	defer r.Used(surveyAction)
	id, cursor := "s"+r.Recorder.Token("survey")[:9], r.Recorder.Cursor()
	reply, err := coordinator.Console.Run(ctx, fmt.Sprintf(
		`tool_exec mesh_send_command {"action":%q,"command_id":%q,"async":false,"ttl_ms":3000}`, surveyAction, id))
	if strings.Contains(reply.Text(), "mesh command completed") {
		survey.Took = reply.Ended - reply.Sent
	}
	if err == nil {
		// Repeats can come after the result.
		err = Sleep(ctx, 2*r.Dialect.LoopPeriod)
	}

	events, _ := cursor.Rest() // what is left after an overrun is all there is to go by
	for _, e := range events {
		// On a shared broker, other people's nodes speak other dialects.
		if text := e.String(); strings.Contains(text, id) {
			survey.Transcript += "\n" + text
			r.surveyPublish(e, survey)
		}
	}
	return err
}

// surveyPublish takes note of a log line in which the survey's command is sent.
func (r *Rig) surveyPublish(e *event.Event, survey *dialect.Survey) {
	if e.Line == nil || e.Line.Kind != event.Log {
		return
	}
	sent := r.Dialect.Patterns.Published.FindStringSubmatch(e.Line.Text)
	if sent != nil && strings.HasSuffix(sent[1], string(wire.RoleCommand(wire.Sensor))) {
		survey.CommandsSent++
		if survey.Took > 0 {
			r.Accepted = event.Payload(sent[2])
		}
	}
}

// surveyClimate finds out whether the Sensor has its AHT20, unless a probe
// vouches for that. One bad read is not a missing part, so it takes several.
func (r *Rig) surveyClimate(ctx context.Context) error {
	const reads = 3
	sensor := r.Board(wire.Sensor)
	if sensor == nil || sensor.Probe != nil {
		return nil
	}
	ctx, cancel := r.Patiently(ctx, 0)
	defer cancel()
	var complaint string
	for range reads {
		reply, err := sensor.Console.Run(ctx, "tool_exec "+surveyAction)
		at := slices.IndexFunc(reply.Lines, func(line string) bool { return strings.HasPrefix(line, "Error: AHT") })
		if err != nil || at < 0 {
			return err
		}
		complaint = reply.Lines[at]
	}
	r.NoClimate = complaint
	return nil
}
