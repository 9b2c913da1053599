package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"meshbench/bench/benchtest"
	"meshbench/firmware/flash"
	"meshbench/firmware/image"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
)

func TestFirmwareInfo(t *testing.T) {
	g := NewWithT(t)
	dir := testenv.IDFBuild(t, t.TempDir(), "v1.2")
	g.Expect(benchtest.Expect(t, 0, "firmware", "info", dir).Out).To(MatchRegexp(`Version +v1\.2\n(?s:.*)336 bytes, 1\.0% of its partition`))
	described := benchtest.Expect(t, 0, "firmware", "info", filepath.Join(dir, "ESPAgent.bin"), "--json").Out
	g.Expect(gjson.Get(described, "builds.0.chip").Str).To(Equal("esp32s3"))

	testenv.Write(t, dir, map[string]string{"ESPAgent.bin": string(testenv.App("v1.2", nil)[:300])})
	g.Expect(benchtest.Expect(t, 2, "firmware", "info", dir).Err).To(ContainSubstring("cut short"))
}

func TestFirmwareBuildTakesItsSettingsFromTheRigFile(t *testing.T) {
	testenv.Program(t, "cc")
	g, dir := NewWithT(t), t.TempDir()
	source, err := filepath.Abs("../../firmware/build/testdata/project")
	g.Expect(err).NotTo(HaveOccurred())
	// The addresses are only compiled in.
	testenv.Write(t, dir, map[string]string{
		"rig.yaml": "broker: mqtt://bench.test:1884/\nserve: {llm: 'bench.test:8080'}\nmesh_key: {file: key}\n", "key": "open-sesame\r\n",
	})
	build := []string{"firmware", "build", "--source", source, "--idf", testenv.IDF(t), "--out", filepath.Join(dir, "lab")}
	g.Expect(benchtest.Expect(t, 2, build...).Err).To(ContainSubstring("--broker and --llm-url"))

	exit := benchtest.Expect(t, 0, append(build, "--config", filepath.Join(dir, "rig.yaml"))...)
	g.Expect(exit.Out + exit.Err).NotTo(ContainSubstring("open-sesame"))
	g.Expect(os.ReadFile(filepath.Join(dir, "lab/sensor/spiffs.bin"))).To(And(
		ContainSubstring("mqtt bench.test:1884 "), ContainSubstring("key open-sesame\nllm http://bench.test:8080/v1/messages"),
		ContainSubstring("spiffs_data/scripts/"),
	))
}

func TestFirmwareRestore(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	esptool, port := testenv.Esptool(t, "5.1.0"), filepath.Join(t.TempDir(), "board")
	restore := []string{"firmware", "restore", "--esptool", esptool, port}
	g.Expect(benchtest.Expect(t, 3, restore...).Err).To(ContainSubstring("no backup"))

	firmware, err := image.Open(testenv.IDFBuild(t, t.TempDir(), "v1"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(flash.Flasher{Esptool: esptool}.Flash(t.Context(), firmware, []flash.Board{{Port: port, Role: wire.Edge}})).To(HaveLen(1))
	g.Expect(benchtest.Expect(t, 0, restore...).Out).To(ContainSubstring("is restored"))
}
