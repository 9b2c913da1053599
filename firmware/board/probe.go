package board

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"

	"meshbench/firmware/wire"
)

// probeBacklog is how many reports a client may fall behind by. One that falls
// further is disconnected, so that it can never take a gap for "nothing happened".
const probeBacklog = 4096

type probeClient struct {
	conn    net.Conn
	reports chan wire.ProbeReport
}

// ServeProbe speaks the probe protocol to every client of the listener. It
// closes the listener and returns nil once ctx ends.
func (b *Board) ServeProbe(ctx context.Context, listener net.Listener) error {
	var clients sync.WaitGroup
	defer clients.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return fmt.Errorf("accept a probe client: %w", err)
		}
		clients.Go(func() { b.serveClient(ctx, conn) })
	}
}

func (b *Board) serveClient(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	client := &probeClient{conn: conn, reports: make(chan wire.ProbeReport, probeBacklog)}
	var writer sync.WaitGroup
	writer.Go(client.write)
	defer writer.Wait()
	b.connect(client)
	defer b.disconnect(client)
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			b.handle(client, line)
		}
	}
}

func (b *Board) connect(client *probeClient) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.probes[client] = struct{}{}
}

func (b *Board) disconnect(client *probeClient) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.probes, client)
	close(client.reports)
}

// handle queues its answer under the lock that effects are queued under, so
// the answer follows every earlier effect.
func (b *Board) handle(client *probeClient, line []byte) {
	var request wire.ProbeRequest
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&request)
	if err == nil {
		err = validate(request)
	}
	if err == nil && decoder.InputOffset() < int64(len(line)) {
		err = errors.New("a line holds one request")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil {
		client.send(wire.ProbeReport{Ack: request.ID, Error: err.Error()})
		return
	}
	b.apply(request)
	client.send(wire.ProbeReport{Ack: request.ID})
}

func validate(request wire.ProbeRequest) error {
	if input := request.Input; input != nil && (!wire.PinExists(input.Pin) || input.Level&^1 != 0) {
		return fmt.Errorf("cannot apply level %d to pin %d", input.Level, input.Pin)
	}
	device := request.Peripheral
	if device == nil {
		return nil
	}
	if !wire.PinExists(device.Pin) {
		return fmt.Errorf("the board has no pin %d", device.Pin)
	}
	switch device.Bus {
	case wire.BusI2C, wire.BusUART, wire.BusSPI:
	case wire.BusADC:
		if len(device.Samples) == 0 && !device.Unplugged {
			return errors.New("an adc peripheral needs samples")
		}
	default:
		return fmt.Errorf("unknown bus %q", device.Bus)
	}
	return nil
}

func (b *Board) apply(request wire.ProbeRequest) {
	assign(&b.world.Climate, request.Climate)
	assign(&b.world.Air, request.Air)
	assign(&b.world.Daylight, request.Daylight)
	assign(&b.world.Obstacle, request.Obstacle)
	assign(&b.faults, request.Faults)
	for _, sensor := range b.sensors {
		if chip, ok := sensor.i2cDevice.(*sgp30); ok && !chip.present() {
			chip.losePower()
		}
	}
	if input := request.Input; input != nil {
		b.applied[input.Pin] = input.Level
		if input.Unplugged {
			delete(b.applied, input.Pin)
		}
	}
	if device := request.Peripheral; device != nil {
		at := socket{device.Bus, device.Pin, device.Address}
		b.peripherals[at] = &peripheral{Peripheral: *device}
		if device.Unplugged {
			delete(b.peripherals, at)
		}
	}
}

func assign[T any](target, value *T) {
	if value != nil {
		*target = *value
	}
}

// report needs the board's lock.
func (b *Board) report(effect wire.Effect) {
	for client := range b.probes {
		client.send(wire.ProbeReport{Effect: &effect})
	}
}

func (c *probeClient) send(report wire.ProbeReport) {
	select {
	case c.reports <- report:
	default:
		c.conn.Close()
	}
}

func (c *probeClient) write() {
	encoder := json.NewEncoder(c.conn)
	for report := range c.reports {
		if encoder.Encode(report) != nil {
			c.conn.Close()
			return
		}
	}
}
