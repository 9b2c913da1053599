// Package sensor is the role that reads: on command, and as telemetry.
package sensor

import (
	"context"

	"meshbench/firmware/board"
	"meshbench/firmware/node/hardware"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

type sensor struct {
	node   *mesh.Node
	board  *board.Board
	tools  mesh.Tools
	trends trends
}

// Attach makes the node serve the Sensor's actions with the tools, and send telemetry.
func Attach(node *mesh.Node, board *board.Board, tools mesh.Tools) {
	s := &sensor{node: node, board: board, tools: tools, trends: trends{node: node, status: map[string]string{}}}
	node.Serve(wire.Sensor, s.serve)
	node.OnBeat(s.sendTelemetry)
}

func (s *sensor) serve(ctx context.Context, command mesh.Command) tool.Result {
	if !s.node.Release.Receiver.SensorSkipsGuardian {
		if _, err := s.node.Authorize(ctx, command); err != nil {
			return tool.Errorf(idf.ErrInvalidState, "sensor command denied before local execution: %s", err)
		}
	}
	return s.tools.Run(ctx, command.Action, command.Args)
}

func (s *sensor) sendTelemetry(ctx context.Context) bool {
	reading := hardware.ReadEnvironment(ctx, s.board)
	if reading.Climate != idf.OK {
		s.node.Log.Warnf("skip MQTT telemetry: AHT20 unavailable (%s, %s)", reading.Climate, reading.Status)
		return false
	}
	telemetry := s.node.Presence().Text("type", "telemetry").Tenths("temp", reading.Celsius).Tenths("humidity", reading.Humidity).
		Int("co2", int64(reading.CO2PPM)).Int("tvoc", int64(reading.TVOCPPB)).Tenths("light_lux", reading.Lux)
	if s.node.Release.Formats.Trends {
		s.trends.average(reading, telemetry)
		s.trends.alert(reading)
	}
	s.node.PublishPresence(wire.NodeTelemetry(s.node.NodeID), telemetry.Text("sensor", "AHT20").Text("status", reading.Status))
	return true
}
