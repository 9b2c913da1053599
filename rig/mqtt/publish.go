package mqtt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// pingTopic is under the prefix, to share the mesh's subscription, but no node
// subscribes to it.
const pingTopic wire.Topic = "meshbench/ping"

var (
	errListenOnly = errors.New("the harness may only listen on this broker")
	errLinkDown   = errors.New("the link to the broker is down")
)

// MayPublish reports whether the harness may speak on this mesh.
func (o *Observer) MayPublish() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.options.MayPublish
}

// AllowPublishing lets the harness speak, once the mesh is known to be private.
func (o *Observer) AllowPublishing() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.options.MayPublish = true
}

// Publish sends a message, records it as the harness's, and returns its stamp.
func (o *Observer) Publish(ctx context.Context, message event.Message) (time.Duration, error) {
	if !o.MayPublish() {
		return 0, errListenOnly
	}
	o.mu.Lock()
	o.own[event.Message{Topic: message.Topic, Payload: message.Payload}]++
	if message.Retained {
		o.retained[message.Topic] = true
	}
	o.mu.Unlock()

	at := o.recorder.Note(event.Event{Origin: event.Harness, Message: &message})
	return at, o.send(ctx, message)
}

// ClearRetained removes every message that the harness retained.
func (o *Observer) ClearRetained(ctx context.Context) error {
	o.mu.Lock()
	topics := slices.Sorted(maps.Keys(o.retained))
	o.mu.Unlock()

	for _, topic := range topics {
		if _, err := o.Publish(ctx, event.Message{Topic: topic, Retained: true}); err != nil {
			return err
		}
		o.mu.Lock()
		delete(o.retained, topic)
		o.mu.Unlock()
	}
	return nil
}

// Ping times a round trip through the broker that involves no firmware. When it
// returns, what the broker had already accepted has been recorded.
func (o *Observer) Ping(ctx context.Context) (time.Duration, error) {
	if !o.MayPublish() {
		return 0, errListenOnly
	}
	o.mu.Lock()
	o.pingsSent++
	token, returned := fmt.Sprint(o.id, "-", o.pingsSent), make(chan time.Duration, 1)
	o.pings[token] = returned
	o.mu.Unlock()
	defer func() {
		o.mu.Lock()
		delete(o.pings, token)
		o.mu.Unlock()
	}()

	sent := o.recorder.Now()
	if err := o.send(ctx, event.Message{Topic: pingTopic, Payload: event.Payload(token)}); err != nil {
		return 0, err
	}
	select {
	case at := <-returned:
		return at - sent, nil
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

func (o *Observer) send(ctx context.Context, message event.Message) error {
	o.mu.Lock()
	client := o.client
	o.mu.Unlock()
	if client == nil {
		return errLinkDown
	}
	// At QoS 0 a broker may store a retained message after later ones arrive.
	var qos byte
	if message.Retained {
		qos = 1
	}
	return await(ctx, client.Publish(o.options.Prefix.Full(message.Topic), qos, message.Retained, string(message.Payload)))
}

// isOwn swallows the broker's copy of a ping or of a message that Publish has
// already recorded.
func (o *Observer) isOwn(message event.Message, at time.Duration) bool {
	o.mu.Lock()
	defer o.mu.Unlock()

	if message.Topic == pingTopic {
		if returned, ok := o.pings[string(message.Payload)]; ok {
			returned <- at
			delete(o.pings, string(message.Payload))
		}
		return true
	}
	if o.own[message] == 0 {
		return false
	}
	if o.own[message]--; o.own[message] == 0 {
		delete(o.own, message)
	}
	return true
}
