package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"meshbench/firmware/wire"
	"meshbench/rig/console"
)

const (
	prompt = "ESPAgent>  "
	boot   = "Restarting...\r\nESP-ROM:esp32s3-20210327\r\nrst:0xc (RTC_SW_CPU_RST),boot:0x8 (SPI_FAST_FLASH_BOOT)\r\n" +
		"I (90) app_init: App version:      emulated-reference\r\n" +
		"W (95) sensor_mqtt: Sensor MQTT disabled: ESPAGENT_SECRET_SENSOR_MQTT_BROKER is empty\r\n" +
		"I (99) ESPAgent: ESPAgent is ready. Type 'help' for CLI commands.\r\n"

	// lineBytes is the length of each log line that a device makes up.
	lineBytes = 100
	floodTag  = "flood"
	// A ping is answered after a delay in this range, long enough for every thread to fall asleep.
	leastDelay, mostDelay = 2 * time.Millisecond, 10 * time.Millisecond
)

// exercise is a command of the reference device, and the signal that ends its answer.
type exercise struct{ command, signal string }

var (
	ping  = exercise{"ping", "pong"}
	flood = exercise{"flood", "all sent"}
)

// device is the reference: the least of an ESPAgent console, on a pty.
type device struct {
	role          wire.Role
	master, slave *os.File
	floodText     []byte
	workers       sync.WaitGroup

	// delays are how long each ping really took, from its being read to its answer being written.
	delays []time.Duration
}

func startDevice(role wire.Role, floodLines int) (*device, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	d := &device{role: role, master: master, slave: slave}
	if _, err := term.MakeRaw(int(slave.Fd())); err != nil {
		return nil, errors.Join(err, master.Close(), slave.Close())
	}
	for i := range floodLines {
		d.floodText = appendLog(d.floodText, floodTag, i)
	}
	d.workers.Go(d.serve)
	return d, nil
}

func (d *device) port() string { return d.slave.Name() }

// stop returns the delays. Closing the slave is what ends a read of the master.
func (d *device) stop() []time.Duration {
	_ = d.slave.Close()
	_ = d.master.Close()
	d.workers.Wait()
	return d.delays
}

func (d *device) serve() {
	random := rand.New(rand.NewPCG(1, 1))
	for lines := bufio.NewScanner(d.master); lines.Scan(); {
		read := time.Now()
		d.print(lines.Text() + "\r\n")
		switch lines.Text() {
		case ping.command:
			time.Sleep(leastDelay + time.Duration(random.Int64N(int64(mostDelay-leastDelay))))
			took := time.Since(read)
			d.print(ping.signal + "\r\n" + prompt)
			d.delays = append(d.delays, took)
		case flood.command:
			_, _ = d.master.Write(d.floodText)
			d.print(flood.signal + "\r\n" + prompt)
		case "restart":
			d.print(boot + prompt)
		case "config_show":
			d.print(fmt.Sprintf("  Node ID       : %s  [build]\r\n  Node Role     : %s  [build]\r\n%s", d.role.NodeID(), d.role, prompt))
		default:
			d.print("Unrecognized command\r\n" + prompt)
		}
	}
}

// print ignores failure, which ends the next read too.
func (d *device) print(text string) { _, _ = io.WriteString(d.master, text) }

// chatter logs as fast as a board's UART can, until the device stops.
func (d *device) chatter() {
	const bitsPerByte = 10
	ticker := time.NewTicker(lineBytes * bitsPerByte * time.Second / console.Baud)
	defer ticker.Stop()
	for i := 0; ; i++ {
		<-ticker.C
		if _, err := d.master.Write(appendLog(nil, "chatter", i)); err != nil {
			return
		}
	}
}

// appendLog adds a numbered line, whose digits vary so that it is not free to compress.
func appendLog(text []byte, tag string, n int) []byte {
	line := fmt.Appendf(nil, "I (%d) %s: %d %s", 1000+n, tag, n, strings.Repeat(fmt.Sprintf("reading=%08x ", uint32(n)*2654435761), 6))
	return append(append(text, line[:lineBytes-2]...), "\r\n"...)
}
