package broker_test

import (
	"bufio"
	"context"
	"net"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/testenv"
)

// mosquitto runs mosquitto's clients, which share no code with the broker.
type mosquitto struct {
	bench
	t *testing.T
}

func (m mosquitto) command(program, args string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(m.Address())
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	m.t.Cleanup(cancel)
	return exec.CommandContext(ctx, testenv.Program(m.t, program), append([]string{"-h", host, "-p", port}, strings.Fields(args)...)...)
}

func (m mosquitto) run(program, args string) string {
	out, err := m.command(program, args).CombinedOutput()
	m.Expect(err).NotTo(HaveOccurred(), "%s", out)
	return string(out)
}

func (m mosquitto) pub(args string) { m.run("mosquitto_pub", args) }

// asLine prints a message's topic, QoS, retain flag and payload.
const asLine = " -F %t,%q,%r,%p"

// sub returns once a subscriber is listening, which a retained message shows.
func (m mosquitto) sub(args string) (process *exec.Cmd, nextLine func() string) {
	m.pub("-q 1 -r -t ready -m yes")
	process = m.command("mosquitto_sub", args+" -t ready"+asLine)
	out, err := process.StdoutPipe()
	m.Expect(err).NotTo(HaveOccurred())
	m.Expect(process.Start()).To(Succeed())
	m.t.Cleanup(func() { _ = process.Wait() })
	lines := bufio.NewScanner(out)
	nextLine = func() string {
		m.Expect(lines.Scan()).To(BeTrue())
		return lines.Text()
	}
	m.Expect(nextLine()).To(HavePrefix("ready,"))
	return process, nextLine
}

func TestMosquittoClients(t *testing.T) {
	for name, test := range map[string]func(mosquitto){
		"wildcards and each QoS": func(m mosquitto) {
			_, next := m.sub("-q 2 -t a/+/c -t b/#")
			for _, args := range []string{"-q 1 -t a/c", "-q 1 -t a/b/c", "-q 2 -t b", "-q 1 -t bb", "-q 0 -t b/c/d -V mqttv31"} {
				m.pub(args + " -m 温度")
			}
			m.Expect([]string{next(), next(), next()}).To(Equal([]string{"a/b/c,1,0,温度", "b,1,0,温度", "b/c/d,0,0,温度"}))
		},
		"retained messages": func(m mosquitto) {
			for _, args := range []string{"-t r/3 -m old", "-t r/3 -m new", "-t r/2 -m cleared", "-t r/2 -n", "-t r/1 -m kept"} {
				m.pub("-q 1 -r " + args)
			}
			m.Stop()
			m.Expect(m.Start()).To(Succeed())
			m.Expect(m.run("mosquitto_sub", "-t r/# -C 2"+asLine)).To(Equal("r/1,0,1,kept\nr/3,0,1,new\n"))
		},
		"a will, unless the client says goodbye": func(m mosquitto) {
			doomed, _ := m.sub("--will-topic wills --will-payload killed --will-qos 1 --will-retain")
			watcher := m.join(hello("watcher"), "wills")
			m.pub("-q 1 -t a -m b --will-topic wills --will-payload left")
			m.Expect(doomed.Process.Kill()).To(Succeed())
			m.Expect(watcher.payload()).To(Equal("killed"))
			m.Expect(m.run("mosquitto_sub", "-q 1 -t wills -C 1"+asLine)).To(Equal("wills,1,1,killed\n"))
			watcher.sync()
		},
		"a persistent session": func(m mosquitto) {
			m.run("mosquitto_sub", "-c -i away -q 1 -t a -E")
			m.pub("-q 1 -t a -m waiting")
			m.Expect(m.run("mosquitto_sub", "-c -i away -q 1 -t a -C 1"+asLine)).To(Equal("a,1,0,waiting\n"))
		},
		"takeover": func(m mosquitto) {
			watcher := m.join(hello("watcher"), "wills")
			m.sub("-i node --will-topic wills --will-payload ousted")
			m.pub("-i node -q 1 -t a -m b")
			m.Expect(watcher.payload()).To(Equal("ousted"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(mosquitto{onLoopback(t), t})
		})
	}
}
