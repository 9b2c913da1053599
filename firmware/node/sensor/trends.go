package sensor

import (
	"cmp"
	"fmt"
	"math"

	"meshbench/firmware/node/hardware"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/wire"
)

const (
	window = 12
	normal = "normal"
)

// trends follows the readings from one heartbeat to the next.
type trends struct {
	node   *mesh.Node
	recent []hardware.Environment
	// status is where each metric stood against its thresholds.
	status map[string]string
}

func (t *trends) average(reading hardware.Environment, telemetry *idf.Object) {
	t.recent = mesh.KeepLast(t.recent, reading, window)
	var celsius, humidity, lux float64
	for _, r := range t.recent {
		celsius, humidity, lux = celsius+r.Celsius, humidity+r.Humidity, lux+r.Lux
	}
	count := float64(len(t.recent))
	telemetry.Tenths("temp_avg", celsius/count).Tenths("humidity_avg", humidity/count).
		Int("sample_count", int64(count)).Tenths("light_lux_avg", lux/count)
}

// band is the range in which a metric is normal.
type band struct {
	metric, unit string
	low, high    float64
}

func (t *trends) alert(reading hardware.Environment) {
	t.watch(band{metric: "temperature", unit: "C", low: math.Inf(-1), high: 35}, reading.Celsius)
	t.watch(band{metric: "humidity", unit: "%RH", low: 35, high: 70}, reading.Humidity)
	if reading.Lux >= 0 {
		t.watch(band{metric: "light", unit: "lux", low: 10, high: math.Inf(1)}, reading.Lux)
	}
}

// watch raises an alert when a value crosses a threshold, either way.
func (t *trends) watch(b band, value float64) {
	before, now := cmp.Or(t.status[b.metric], normal), normal
	if value > b.high {
		now = "high"
	} else if value < b.low {
		now = "low"
	}
	if now == before {
		return
	}
	t.status[b.metric] = now
	threshold := b.low
	if now == "high" || now == normal && before == "high" {
		threshold = b.high
	}
	t.node.Publish(wire.Alerts, t.node.Stamp(idf.NewObject().Text("schema", "espagent.sensor_event.v1").Text("event", "sensor_threshold").
		Text("node_id", t.node.NodeID).Text("role", string(t.node.Role)).Text("metric", b.metric).Text("status", now).
		Tenths("value", value).Tenths("threshold", threshold).Text("unit", b.unit).
		Text("summary", fmt.Sprintf("%s is %s at %.1f %s", b.metric, now, value, b.unit))))
}
