package build_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"meshbench/firmware/build"
	"meshbench/firmware/image"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
)

const header = "main/espagent_config.h"

// newBuilder's addresses are only ever compiled in; nothing dials them.
func newBuilder(t *testing.T) (*WithT, build.Builder) {
	t.Helper()
	t.Parallel()
	testenv.Program(t, "cc")
	g, source := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(source, os.DirFS("testdata/project"))).To(Succeed())
	return g, build.Builder{
		Source: source, Out: filepath.Join(source, "build-lab"), IDF: testenv.IDF(t),
		Settings: build.Settings{Broker: "bench.test:1884", Prefix: "lab/a", LLMURL: "http://bench.test:8080/"},
		SPIFFS:   fstest.MapFS{"scripts/bench.lua": {Data: []byte("return 1\n")}},
		Progress: func(wire.Role) {},
	}
}

func read(g *WithT, path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	g.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func TestEachRoleIsCompiledForTheBench(t *testing.T) {
	g, b := newBuilder(t)
	b.Settings.MeshKey = "a\"b\\n??/中1\n"
	g.Expect(b.Build(t.Context())).To(HaveField("Builds", HaveLen(4)))

	g.Expect(read(g, b.Out, "control/spiffs.bin")).To(Equal(`role control_agent control,gpio,rgb,servo,relay,actuator
wifi workshop
mqtt bench.test:1884 lab/a/nodes/esp32s3-control-01/state
key ` + b.Settings.MeshKey + `
llm http://bench.test:8080/v1/messages http://bench.test:8080/chat/completions meshbench-lab lab_llm
proxy [] lab_proxy lab_proactive
feishu https://open.feishu.cn/open-apis []
gateway 1 for 4
spiffs_data/scripts/bench.lua:return 1
spiffs_data/skills/greeting.md:# Greeting
`))
	g.Expect(read(g, b.Out, "guardian/spiffs.bin")).To(HavePrefix("role guardian_agent "))
	g.Expect(filepath.WalkDir(b.Out, func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		g.Expect(info.Mode().Perm()&0o077).To(BeZero(), path)
		return err
	})).To(Succeed())
}

func TestTheSourceIsOnlyRead(t *testing.T) {
	g, b := newBuilder(t)
	b.Settings.FeishuURL = "http://bench.test:8081"
	linked := filepath.Join(t.TempDir(), "main")
	g.Expect(os.Rename(filepath.Join(b.Source, "main"), linked)).To(Succeed())
	g.Expect(os.Symlink(linked, filepath.Join(b.Source, "main"))).To(Succeed())
	g.Expect(os.Symlink(b.Source, filepath.Join(b.Source, "loop"))).To(Succeed())

	g.Expect(b.Build(t.Context())).Error().NotTo(HaveOccurred())
	g.Expect(read(g, b.Out, "coordinator/spiffs.bin")).To(ContainSubstring("feishu http://bench.test:8081/open-apis [cli_meshbench]\n"))
	for _, name := range []string{header, "main/main.c"} {
		g.Expect(read(g, b.Source, name)).To(Equal(read(g, "testdata/project", name)))
	}
	g.Expect(filepath.Join(b.Source, "spiffs_data/scripts")).NotTo(BeAnExistingFile())
}

func TestTheNoteDescribesOnlyItsOwnImages(t *testing.T) {
	g, b := newBuilder(t)
	first, err := b.Build(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	settings, err := build.Read(b.Out, first)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(settings.LLMURL).To(Equal("http://bench.test:8080"))
	g.Expect(read(g, b.Out, "sensor/spiffs.bin")).To(MatchRegexp(`key \w{26}\n`))
	g.Expect(read(g, b.Out, "sensor/spiffs.bin")).To(ContainSubstring("key " + settings.MeshKey + "\n"))
	g.Expect(b.Build(t.Context())).To(HaveField("ID", first.ID), "a rebuild keeps the key")

	testenv.IDFBuild(t, filepath.Join(b.Out, "sensor"), "stock")
	changed, err := image.Open(b.Out)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(build.Read(b.Out, changed)).Error().To(MatchError(ContainSubstring("build it again")))
	g.Expect(build.Read(filepath.Join(b.Out, "sensor"), changed)).To(BeNil())
}

func TestAFailedBuildGivesTheCauseAndNoSecret(t *testing.T) {
	g, b := newBuilder(t)
	testenv.Write(t, b.Source, map[string]string{"main/wifi.c": `char *password = "hunter2" oops;`})
	_, err := b.Build(t.Context())
	g.Expect(err).To(MatchError(And(ContainSubstring("for the coordinator"), ContainSubstring("wifi.c:1:"), Not(ContainSubstring("hunter2")))))
	g.Expect(b.Out).NotTo(BeAnExistingFile())
}

func TestCheckNamesEachMistake(t *testing.T) {
	g, good := newBuilder(t)
	renamed := t.TempDir()
	testenv.Write(t, renamed, map[string]string{header: strings.ReplaceAll(read(g, good.Source, header), "ESPAGENT_LLM_API_URL", "LLM_URL")})
	g.Expect(good.Check()).To(Succeed())
	for cause, spoil := range map[string]func(*build.Builder){
		"is not host:port":                     func(b *build.Builder) { b.Settings.Broker = "bench.test" },
		"cannot reach the broker":              func(b *build.Builder) { b.Settings.Broker = "127.0.0.1:1883" },
		"cannot reach the LLM":                 func(b *build.Builder) { b.Settings.LLMURL = "http://localhost:80" },
		"URL for Feishu":                       func(b *build.Builder) { b.Settings.FeishuURL = "bench.test:80" },
		"wildcard":                             func(b *build.Builder) { b.Settings.Prefix = "lab/#" },
		"not an ESPAgent project":              func(b *build.Builder) { b.Source = t.TempDir() },
		"does not define ESPAGENT_LLM_API_URL": func(b *build.Builder) { b.Source = renamed },
		"not a lab build":                      func(b *build.Builder) { b.Out = b.Source },
		"export.sh":                            func(b *build.Builder) { b.IDF += ".missing" },
	} {
		b := good
		spoil(&b)
		g.Expect(b.Check()).To(MatchError(ContainSubstring(cause)))
	}
}

func TestARebuildReplacesOnlyTheEarlierBuild(t *testing.T) {
	g, b := newBuilder(t)
	g.Expect(b.Build(t.Context())).Error().NotTo(HaveOccurred())
	testenv.Write(t, b.Out, map[string]string{".gitignore": "mine", "notes.txt": "mine"})
	g.Expect(b.Build(t.Context())).Error().NotTo(HaveOccurred())
	g.Expect(read(g, b.Out, ".gitignore") + read(g, b.Out, "notes.txt")).To(Equal("minemine"))

	testenv.Write(t, b.Out, map[string]string{"sensor/core.dump": "mine"})
	g.Expect(b.Check()).To(MatchError(ContainSubstring("sensor/core.dump is no part")))

	b.Out = t.TempDir()
	testenv.Write(t, b.Out, map[string]string{"lab.json": `{"room": 4}`})
	g.Expect(b.Check()).To(MatchError(ContainSubstring("not a lab build")))
}
