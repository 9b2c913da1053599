package mqtt

import (
	"context"
	"sync"
	"time"

	"meshbench/firmware/node/idf"
)

// Run keeps the client connected until ctx ends.
func (c *Client) Run(ctx context.Context) {
	if c.Broker == "" {
		c.Log.Warnf("Sensor MQTT disabled: ESPAGENT_SECRET_SENSOR_MQTT_BROKER is empty")
		return
	}
	var grace time.Duration
	var complained time.Time
	for idf.Delay(ctx, c.Timing.BrokerConnect) {
		s, err := c.dial(ctx)
		if err != nil {
			// A client that retries quickly must not flood the console.
			if time.Since(complained) >= Heartbeat {
				c.Log.Warnf("MQTT connect failed")
				complained = time.Now()
			}
			idf.Delay(ctx, c.Release.RetryDelay)
			continue
		}
		c.Log.Infof("MQTT connected to %s", c.Broker)
		c.serve(ctx, s, grace)
		c.Log.Warnf("MQTT publish failed, reconnecting")
		if grace = c.Release.RejoinGrace; grace > 0 {
			idf.Delay(ctx, c.Release.RetryDelay)
		}
	}
}

// serve runs one connection to its end.
func (c *Client) serve(ctx context.Context, s *session, grace time.Duration) {
	var reader sync.WaitGroup
	defer reader.Wait()
	defer c.set(nil, false)
	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(connected, func() { s.conn.Close() })
	reader.Go(func() { c.receive(connected, s) })

	topics := c.set(s, false)
	if c.Release.AnnouncesFirst {
		c.Announce()
	}
	if s.subscribe(topics) != nil {
		return
	}
	for _, topic := range topics {
		c.Log.Infof("MQTT subscribe %s", topic)
	}
	if !c.Release.AnnouncesFirst {
		c.Announce()
	}
	idf.Delay(ctx, grace)
	c.set(s, true)
	c.loop(ctx, s)
}

func (c *Client) loop(ctx context.Context, s *session) {
	lost := s.lost
	if c.Release.MissesDeadLink {
		lost = nil
	}
	heartbeat := time.NewTicker(Heartbeat)
	defer heartbeat.Stop()
	c.Beat(ctx)
	// A polling loop takes at most one packet a pass, then sends and sleeps.
	for c.flush() && idf.Delay(ctx, c.Timing.Poll) {
		if c.Timing.Poll > 0 && !c.poll(ctx, s, heartbeat.C, lost) {
			return
		}
		if c.Timing.Poll == 0 && !c.wait(ctx, s, heartbeat.C, lost) {
			return
		}
	}
}

// wait handles the next event, and reports whether the connection is still up.
func (c *Client) wait(ctx context.Context, s *session, heartbeat <-chan time.Time, lost <-chan struct{}) bool {
	select {
	case m := <-s.inbound:
		c.deliver(ctx, m)
	case <-heartbeat:
		c.Beat(ctx)
	case <-lost:
		return false
	case <-ctx.Done():
	}
	return true
}

// poll makes one pass, and reports whether the connection is still up.
func (c *Client) poll(ctx context.Context, s *session, heartbeat <-chan time.Time, lost <-chan struct{}) bool {
	select {
	case m := <-s.inbound:
		c.deliver(ctx, m)
	case <-lost:
		return false
	default:
	}
	select {
	case <-heartbeat:
		c.flush()
		c.Beat(ctx)
	default:
	}
	return true
}

func (c *Client) deliver(ctx context.Context, m Message) {
	if m.Retained && !c.Release.ActsOnRetained {
		return
	}
	if m.Payload != "" {
		c.Handle(ctx, m)
	}
}
