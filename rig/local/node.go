// Package local runs emulated nodes as child processes, each behind a pty.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/term"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/console"
	"meshbench/rig/record"
)

// Options describe one node.
type Options struct {
	// Command is the node's executable and its arguments.
	Command []string
	// Env configures it. The node's folder and addresses are filled in.
	Env wire.NodeEnv
	// Dir is the node's own folder, and Flash what its /spiffs starts with.
	Dir   string
	Flash fs.FS
}

// Node is a process with its wires. The pty and the listening sockets stay while
// the process is restarted, as a USB bridge stays while its chip resets.
type Node struct {
	options  Options
	recorder *record.Recorder

	master, slave *os.File
	sockets       []*os.File
	attachment    rig.Attachment

	mu      sync.Mutex
	process *process
}

type process struct {
	*exec.Cmd
	killed chan struct{}
	exited chan struct{}
}

// Wire prepares a node, which stays off until it is first reset.
func Wire(options Options, recorder *record.Recorder) (_ *Node, err error) {
	n := &Node{options: options, recorder: recorder}
	defer func() {
		if err != nil {
			n.Close()
		}
	}()
	env := &n.options.Env
	env.FlashDir, env.Probe, env.Gateway = filepath.Join(options.Dir, "flash"), "fd:3", "fd:4"
	if err := n.Reflash(options.Flash); err != nil {
		return nil, err
	}
	if n.master, n.slave, err = pty.Open(); err != nil {
		return nil, fmt.Errorf("open a pty: %w", err)
	}
	if _, err := term.MakeRaw(int(n.slave.Fd())); err != nil {
		return nil, err
	}
	n.attachment = rig.Attachment{
		Name: env.Role.Short() + " node", Label: env.Role, Dial: console.Serial(n.Port()),
		Power: n, Resets: []rig.Reset{rig.PowerCycle(n)},
	}
	if n.attachment.ProbeAddress, err = n.listen(); err != nil {
		return nil, err
	}
	n.attachment.Gateway, err = n.listen()
	return n, err
}

// Reflash replaces all that is under the node's /spiffs.
func (n *Node) Reflash(files fs.FS) error {
	spiffs := filepath.Join(n.options.Env.FlashDir, "spiffs")
	if err := os.RemoveAll(spiffs); err != nil {
		return err
	}
	return os.CopyFS(spiffs, files)
}

// Port is the path of the node's console.
func (n *Node) Port() string { return n.slave.Name() }

// Attachment is how a rig reaches the node.
func (n *Node) Attachment() rig.Attachment { return n.attachment }

// On starts the process, unless it is running.
func (n *Node) On(context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process != nil {
		return nil
	}
	stderr, err := os.Create(n.stderrPath())
	if err != nil {
		return err
	}
	defer stderr.Close()

	cmd := exec.Command(n.options.Command[0], n.options.Command[1:]...)
	cmd.Env = append(os.Environ(), n.options.Env.Environ()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = n.master, n.master, stderr, n.sockets
	cmd.SysProcAttr = dieWithParent()
	if err := cmd.Start(); err != nil {
		return err
	}
	n.process = &process{Cmd: cmd, killed: make(chan struct{}), exited: make(chan struct{})}
	go n.reap(n.process)
	return nil
}

// Off kills the process and whatever it started, as a power cut would.
func (n *Node) Off(context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if p := n.process; p != nil {
		close(p.killed)
		p.killGroup()
		<-p.exited
		n.process = nil
	}
	return nil
}

// Close stops the node and releases its wires.
func (n *Node) Close() {
	_ = n.Off(context.Background())
	for _, file := range append(n.sockets, n.slave, n.master) {
		_ = file.Close()
	}
}

func (n *Node) reap(p *process) {
	defer close(p.exited)
	_ = p.Wait() // the state says the same, also for a clean exit
	select {
	case <-p.killed:
		return
	default:
	}
	output, _ := os.ReadFile(n.stderrPath()) // it may have had none
	n.recorder.Note(rig.Death(n.options.Env.Role, p.ProcessState.String(), output))
}

func (n *Node) stderrPath() string { return filepath.Join(n.options.Dir, "stderr") }

// listen opens a loopback socket for the process to inherit, so that no other
// program can take its port between two boots.
func (n *Node) listen() (string, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	socket, err := listener.File()
	n.sockets = append(n.sockets, socket)
	return listener.Addr().String(), errors.Join(err, listener.Close())
}

// killGroup also reaches the children of a node that is a wrapper script.
func (p *process) killGroup() {
	select {
	case <-p.exited: // its id may since have gone to another process
	default:
		_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL)
	}
}
