package build

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"meshbench/firmware/port"
	"meshbench/firmware/subprocess"
	"meshbench/firmware/wire"
)

// supportDir is outside the project, which is how package chip tells its frames from the firmware's.
const supportDir = "../port"

const sdkconfigHeader = "include/project_sdkconfig.h"

// workspace is where the tools run: a copy of the project with the bench's
// settings, and the port beside it. The copy is written once a tool is needed.
type workspace struct {
	source           *source
	project, support tree
	compiler         compiler
	cache            *cache
	dir              string
	write            func() error
}

func newWorkspace(ctx context.Context, s *source, cache *cache) (*workspace, error) {
	config, err := readSDKConfig(s)
	if err != nil {
		return nil, err
	}
	header, err := override(string(s.files[configHeader]), hostMacros())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Dir, err)
	}
	w := &workspace{
		source: s, cache: cache, dir: filepath.Join(cache.scratch, "project"),
		project: s.files.where(func(name string) bool { return !strings.HasPrefix(name, spiffsDir+"/") }),
		support: tree{
			sdkconfigHeader: config.header(), "sdkconfig.cmake": config.cmake(),
			"components.cmake": componentsScript, "tools/cmake/project.cmake": nil,
			noLuaDir + "/lua.h": nil, noLuaDir + "/lauxlib.h": nil, noLuaDir + "/lualib.h": nil,
		},
	}
	maps.Copy(w.project, tree{configHeader: []byte(header), mainDir + "/" + secretsStem + ".h": nil})
	w.write = sync.OnceValue(func() error {
		return errors.Join(w.project.write(w.dir), w.support.write(filepath.Join(w.dir, supportDir)))
	})
	if w.compiler, err = findCompiler(ctx); err != nil {
		return nil, err
	}
	return w, fs.WalkDir(port.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			w.support[name], err = port.Files.ReadFile(name)
		}
		return err
	})
}

// hostMacros leave a placeholder for each part of a role's identity, so that a
// file is preprocessed once for all roles.
func hostMacros() []macro {
	settings := Settings{
		Broker: net.JoinHostPort(wire.BrokerHost, strconv.Itoa(wire.BrokerPort)), Prefix: wire.DefaultPrefix,
		LLMURL: "http://" + wire.LLMHost, FeishuURL: feishuURL,
	}
	macros := append(settings.macros(),
		macro{name: meshKeyMacro, value: literal(wire.HostMeshKey), optional: true},
		macro{name: "ESPAGENT_SECRET_MESH_AUTH_PREVIOUS_KEY", value: literal(wire.HostPreviousMeshKey), optional: true},
		macro{name: "ESPAGENT_SECRET_WIFI_SSID", value: literal(wire.HostWiFiSSID)},
		macro{name: "ESPAGENT_SECRET_WIFI_PASS", value: literal(wire.HostWiFiPassword)},
	)
	for _, m := range identity(wire.Edge) {
		macros = append(macros, macro{name: m.name, value: literal(placeholderMark + m.name), optional: m.optional})
	}
	return macros
}

const placeholderMark = "@meshbench:"

// forRole fills in the placeholders of preprocessed text.
func forRole(text []byte, role wire.Role) []byte {
	for _, m := range identity(role) {
		text = bytes.ReplaceAll(text, []byte(placeholderMark+m.name), []byte(strings.Trim(m.value, `"`)))
	}
	return text
}

// run runs a tool in the copy. Its complaints name the user's own files.
func (w *workspace) run(ctx context.Context, cmd *exec.Cmd) error {
	if err := w.write(); err != nil {
		return err
	}
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Environ(), "LC_ALL=C", "TMPDIR="+w.cache.scratch)
	if _, err := output(ctx, cmd); err != nil {
		return errors.New(w.withUsersPaths(err.Error()))
	}
	return nil
}

var projectPath = regexp.MustCompile(`(?m)(^|from |at |; |: )(?:\./)?(` + mainDir + `|` + componentsDir + `|` + extrasDir + `|managed_components)/`)

func (w *workspace) withUsersPaths(message string) string {
	dir := filepath.Clean(w.source.Dir) + "/"
	// The linker names objects, which mean nothing to the user.
	message = regexp.MustCompile(regexp.QuoteMeta(w.cache.entries)+`/\w+: ?`).ReplaceAllString(message, "")
	message = projectPath.ReplaceAllString(message, "${1}"+strings.ReplaceAll(dir, "$", "$$")+"${2}/")
	return strings.NewReplacer(w.dir+"/", dir, supportDir+"/", "<meshbench's port>/").Replace(message)
}

// output runs a tool. The error is what the tool printed, if it printed anything.
func output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := subprocess.Run(ctx, cmd); err != nil {
		return "", errors.New(cmp.Or(strings.TrimSpace(stderr.String()), cmd.Args[0]+": "+err.Error()))
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}
