package rig

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
)

const surveyAction = "read_temperature_humidity"

// survey learns the dialect from one harmless sensor read. A mesh that fails it
// is not a rig fault: the scenarios will say what is wrong with it.
func (r *Rig) survey(ctx context.Context) error {
	coordinator := r.Board(wire.Coordinator)
	if coordinator == nil {
		coordinator = r.boards[0]
	}
	cursor := r.Recorder.Cursor()
	var survey dialect.Survey

	patient, cancel := r.Patiently(ctx, 0)
	defer cancel()
	_, err := coordinator.Console.Run(patient, "heap_info")
	if err == nil && r.Lacks(NeedCoordinator, NeedGuardian) == "" {
		err = r.surveyCommand(patient, coordinator, &survey)
	}
	if err != nil {
		r.Spoil("the survey failed: " + err.Error())
	}

	events, _ := cursor.Rest()
	var transcript strings.Builder
	for _, e := range events {
		fmt.Fprintln(&transcript, e)
		if e.Line != nil && e.Line.Kind == event.Log {
			sent := r.Dialect.Patterns.Published.FindStringSubmatch(e.Line.Text)
			if len(sent) > 2 && strings.HasSuffix(sent[1], string(wire.RoleCommand(wire.Sensor))) {
				survey.CommandsSent++
				if survey.Took > 0 {
					r.Accepted = event.Payload(sent[2])
				}
			}
		}
	}
	survey.Transcript = transcript.String()
	r.Dialect.Learn(survey)
	r.adjustDialect()
	return context.Cause(ctx)
}

func (r *Rig) surveyCommand(ctx context.Context, coordinator *Board, survey *dialect.Survey) error {
	if err := r.Pace(ctx, 0, surveyAction); err != nil {
		return err
	}
	defer r.Used(surveyAction)
	reply, err := coordinator.Console.Run(ctx, fmt.Sprintf(
		`tool_exec mesh_send_command {"action":%q,"command_id":"s%s","async":false,"ttl_ms":3000}`, surveyAction, rand.Text()[:9]))
	if err != nil {
		return err
	}
	if strings.Contains(reply.Text(), "mesh command completed") {
		survey.Took = reply.Ended - reply.Sent
	}
	// Repeats can come after the result.
	return Sleep(ctx, 2*r.Dialect.LoopPeriod)
}
