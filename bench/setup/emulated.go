package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing/fstest"

	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/mqtt"
	"meshbench/rig/network"
)

// NodeArgument is the hidden argument with which the binary starts itself as an
// emulated node. A main package answers it before it hands over to the CLI.
const NodeArgument = "node"

// Releases are the built-in emulated releases, the default first.
func Releases() []string { return []string{"ideal", "ref", "late", "v2"} }

// emulation is what the rigs of emulated nodes share, in processes or containers.
type emulation struct {
	request Request
	// env is what all nodes have in common.
	env   wire.NodeEnv
	flash fstest.MapFS
	// programs are set if the nodes run the user's source on the wall clock.
	programs map[wire.Role]string
	// executableID and filesID identify the content of the node's executable and of Request.Files.
	executableID, filesID string
	description           Description
}

func newEmulation(request Request, kind Kind) (emulation, error) {
	if request.isSource() {
		if request.Timing = cmp.Or(request.Timing, wire.ESP32S3); request.Timing == wire.Instant {
			return emulation{}, fmt.Errorf("--timing %s is for the built-in releases: the firmware's source always keeps a board's pace", wire.Instant)
		}
	}
	request.Firmware, request.Timing = cmp.Or(request.Firmware, Releases()[0]), cmp.Or(request.Timing, wire.Instant)
	if request.Timing != wire.Instant && request.Timing != wire.ESP32S3 {
		return emulation{}, fmt.Errorf("there is no timing %q: use %s or %s", request.Timing, wire.Instant, wire.ESP32S3)
	}
	if len(request.Roles) == 0 {
		request.Roles = wire.MeshRoles()
	}
	e := emulation{request: request, env: wire.NodeEnv{
		Timing: request.Timing, Prefix: wire.DefaultPrefix,
		MeshKey: rand.Text(), MeshPreviousKey: rand.Text(), APIKey: "dummy-key-for-the-scripted-llm",
		FeishuAppID: "cli_emulated", FeishuSecret: "dummy-secret-for-the-stand-in",
	}}
	e.description.Paced = request.Timing == wire.ESP32S3
	e.description.Rig = report.Rig{
		Kind: string(kind), Timing: string(request.Timing), LLM: cmp.Or(request.LLM, "scripted"), Emulated: true,
		Bench: cmp.Or(request.File.Name, fmt.Sprintf("%s/%s, %d CPUs", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())),
	}
	for _, role := range request.Roles {
		e.description.Rig.Nodes = append(e.description.Rig.Nodes, "emulated "+role.Short())
	}
	err := e.readFlash()
	return e, err
}

// Describe implements Lab. As on a board, the user's files are part of the build.
func (e *emulation) Describe() Description {
	described := e.description
	if e.filesID != "" {
		described.Build.ID = shortID(described.Build.ID + e.filesID)
	}
	return described
}

// Simulator implements Lab.
func (*emulation) Simulator() *Simulator { return nil }

// Reserve implements Lab. No other process can reach emulated nodes.
func (*emulation) Reserve(context.Context) (release func(), err error) { return func() {}, nil }

// Reload implements Lab.
func (*emulation) Reload() error { return ErrNoReload }

// resolveNode finds the command of a built-in release or a node executable, and
// identifies the build by its content.
func (e *emulation) resolveNode() (command []string, err error) {
	name := e.request.Firmware
	build := report.Build{Label: filepath.Base(name), BuiltIn: slices.Contains(Releases(), name)}
	if build.BuiltIn {
		command, e.env.Release = e.request.BuiltInNode, name
	} else {
		path, err := filepath.Abs(name)
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			return nil, fmt.Errorf("--firmware %s is not a folder of source, an executable file or a built-in release (%s)", name, strings.Join(Releases(), ", "))
		}
		command = []string{path}
	}
	e.executableID, err = contentID(command[0])
	build.ID = shortID(e.executableID + e.env.Release)
	e.description.Build = build
	return command, err
}

func shortID(content string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(content))) }

func contentID(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%.6x", hash.Sum(nil)), err
}

// prepare fills in what is known of the rig before anything starts.
func (e *emulation) prepare(site *Site, on network.Network) {
	site.Setup = rig.Setup{
		Network:     on,
		Attachments: make([]rig.Attachment, len(e.request.Roles)),
		Dialect:     dialect.ForInstantNodes(), Adjust: e.request.File.Adjust,
		MeshKey: e.env.MeshKey, PreviousKey: e.env.MeshPreviousKey, Fixtures: true, AnyPin: true,
		Observe: func(ctx context.Context, _ []*rig.Board) (*mqtt.Observer, error) {
			options := mqtt.Options{Network: on, URL: "mqtt://" + site.Broker.Address(), Prefix: e.env.Prefix, MayPublish: true}
			if err := site.announce(options.URL, options.Prefix); err != nil {
				return nil, err
			}
			return mqtt.Connect(ctx, options, site.Setup.Recorder)
		},
	}
	if e.description.Paced {
		site.Setup.Dialect = dialect.ForBoards()
	}
}
