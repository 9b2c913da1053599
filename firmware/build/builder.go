package build

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"meshbench/firmware/image"
	"meshbench/firmware/subprocess"
	"meshbench/firmware/wire"
)

// Builder makes the four lab builds.
type Builder struct {
	// Source is the ESPAgent project, which is only read.
	Source string
	// Out gets a folder for each role. It must be new, empty or an earlier lab build.
	Out string
	// IDF is the program; empty means idf.py on the PATH.
	IDF string
	// Settings with no MeshKey get that of the earlier build in Out, or a random
	// one, provided that the source can sign commands.
	Settings Settings
	// SPIFFS holds the files to add to each board's /spiffs.
	SPIFFS fs.FS
	// Progress is told of each role before it is compiled.
	Progress func(wire.Role)
}

// plan is what a build needs that can be had, or refused, at once.
type plan struct {
	idf      string
	settings Settings
	headers  map[wire.Role]string
}

// Check says what is wrong with the settings, the source or the output folder.
func (b Builder) Check() error {
	_, err := b.plan()
	return err
}

func (b Builder) plan() (plan, error) {
	p := plan{settings: b.Settings, headers: map[wire.Role]string{}}
	p.settings.LLMURL = strings.TrimRight(p.settings.LLMURL, "/")
	p.settings.FeishuURL = strings.TrimRight(p.settings.FeishuURL, "/")
	if err := p.settings.check(); err != nil {
		return p, err
	}
	header, err := os.ReadFile(filepath.Join(b.Source, configHeader))
	if err != nil {
		return p, fmt.Errorf("%s is not an ESPAgent project: %w", b.Source, err)
	}
	earlier, err := earlierBuild(b.Out)
	if err != nil {
		return p, err
	}
	if defines(string(header), meshKeyMacro) {
		p.settings.MeshKey = cmp.Or(p.settings.MeshKey, earlier.MeshKey, rand.Text())
	}
	for _, role := range wire.MeshRoles() {
		if p.headers[role], err = override(string(header), append(identity(role), p.settings.macros()...)); err != nil {
			return p, err
		}
	}
	if p.idf, err = exec.LookPath(cmp.Or(b.IDF, "idf.py")); err != nil {
		return p, fmt.Errorf("idf.py is needed; source ESP-IDF's export.sh, or give --idf $IDF_PATH/tools/idf.py: %w", err)
	}
	p.idf, err = filepath.Abs(p.idf)
	return p, err
}

// Build compiles each role in a scratch copy of the source. Out changes only once
// all four are built.
func (b Builder) Build(ctx context.Context) (*image.Firmware, error) {
	p, err := b.plan()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "meshbench-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	source, built := project(filepath.Join(scratch, "source")), filepath.Join(scratch, "built")
	if err := b.prepare(ctx, source, p.settings); err != nil {
		return nil, err
	}
	for _, role := range wire.MeshRoles() {
		b.Progress(role)
		if output, err := source.compile(ctx, p.idf, p.headers[role]); err != nil {
			return nil, fmt.Errorf("idf.py build, for the %s: %w\n%s", role.Short(), err, explain(output, p.settings.MeshKey))
		}
		if err := source.export(filepath.Join(built, role.Short())); err != nil {
			return nil, fmt.Errorf("the %s's build: %w", role.Short(), err)
		}
	}
	return b.publish(built, p.settings)
}

func (b Builder) prepare(ctx context.Context, source project, settings Settings) error {
	scratch, err := os.Stat(filepath.Dir(string(source)))
	if err != nil {
		return err
	}
	if err := copySource(b.Source, string(source), scratch); err != nil {
		return err
	}
	if err := source.keepVersion(ctx, b.Source); err != nil {
		return err
	}
	if err := source.pack(b.SPIFFS); err != nil || settings.FeishuURL == "" {
		return err
	}
	return source.redirectFeishu(settings.FeishuURL)
}

// explain picks the part of a failed build's output that gives the cause: the
// compiler's errors, which ninja buries under other jobs' lines, or else the end.
// Neither holds the source lines that a compiler quotes, where secrets are.
func explain(output, meshKey string) string {
	const shown = 15
	var errorLines, plain []string
	for line := range strings.Lines(output) {
		if gutter, _, ok := strings.Cut(line, " | "); ok && strings.Trim(gutter, " +0123456789") == "" {
			continue
		}
		plain = append(plain, line)
		if strings.Contains(line, " error: ") || strings.Contains(line, "undefined reference") {
			errorLines = append(errorLines, line)
		}
	}
	if len(errorLines) > 0 {
		plain = errorLines[:min(shown, len(errorLines))]
	}
	text := subprocess.Tail(strings.Join(plain, ""), shown)
	if meshKey == "" {
		return text
	}
	return strings.ReplaceAll(text, meshKey, "****")
}
