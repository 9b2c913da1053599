package filekind_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"meshbench/bench/benchtest"
	"meshbench/bench/config/filekind"
	"meshbench/firmware/testenv"
	"meshbench/suites"
)

const root = "../../../"

// samples holds, for each kind, the files that ship and a file with one mistake.
var samples = map[string]struct{ shipped, unsound, problem string }{
	"rig":      {"examples/rigs/*.yaml", "boards:\n  - prot: /dev/ttyUSB0\n", `:2:5: unknown key "prot"; did you mean "port"?`},
	"scenario": {"examples/scenarios/*.yaml", "steps:\n  - reboot: {board: sensr}\n", `:2:21: steps[0].reboot.board: cannot be "sensr"; did you mean "sensor"?`},
	"known":    {"fixtures/known/*.yaml", "knwon: []\n", `:1:1: unknown key "knwon"; did you mean "known"?`},
	"case":     {"examples/cases/*.jsonl", `{"id":"a","mode":"serial","command":"x","expect_all":"y"}`, `:1:41: expect_all must be a list, such as ["y"]`},
	"manifest": {"fixtures/spiffs/devices/bench_[lim]*.json", `{"manifest_version": 1, "protocob": "i2c"}`, `:1:25: unknown key "protocob"; did you mean "protocol"?`},
}

func TestKindsAreToldFromTheContent(t *testing.T) {
	for kind, sample := range samples {
		g := NewWithT(t)
		paths, _ := filepath.Glob(root + sample.shipped)
		g.Expect(filekind.Validate(suites.BuiltIn(), "", paths...)).To(HaveEach(And(HaveField("Kind", kind), HaveField("Err", BeNil()))))

		path := filepath.Join(t.TempDir(), "file.txt")
		g.Expect(os.WriteFile(path, []byte(sample.unsound), 0o666)).To(Succeed())
		g.Expect(filekind.Validate(suites.BuiltIn(), "", path)).To(ConsistOf(HaveField("Err", MatchError(HavePrefix(path+sample.problem)))))
	}
}

func TestWhatRunsHaveWrittenIsPassedOver(t *testing.T) {
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{
		"known.yaml": "known: []", "out/report.json": "{}", "out/journal.jsonl": "{}", "reports/runs/_baselines/main.json": "{}",
	})
	NewWithT(t).Expect(filekind.Validate(suites.BuiltIn(), "", dir)).To(ConsistOf(HaveField("Kind", "known")))
}

func TestExitStatus(t *testing.T) {
	g := NewWithT(t)
	workflow, _ := filepath.Abs(root + "examples/ci/hardware.yml")
	g.Expect(benchtest.Expect(t, 2, "validate", workflow).Out).NotTo(ContainSubstring("JSON"))
	rigs, _ := filepath.Abs(root + "examples/rigs")
	g.Expect(benchtest.Expect(t, 0, "validate", rigs).Out).To(ContainSubstring("lab.yaml: a valid rig file"))
	g.Expect(benchtest.Expect(t, 2, "validate", "--kind", "scenario", rigs).Out).To(ContainSubstring(`unknown key "boards"`))
	g.Expect(benchtest.Expect(t, 2, "validate", t.TempDir()).Err).To(ContainSubstring("holds no YAML"))
	g.Expect(benchtest.Expect(t, 2, "schema", "rigs").Err).To(ContainSubstring(`did you mean "rig"?`))
}

func TestCommittedSchemasAreCurrentAndFitTheSamples(t *testing.T) {
	for _, kind := range filekind.All() {
		t.Run(kind.Name, func(t *testing.T) {
			g, committed := NewWithT(t), "docs/schemas/"+kind.Name+".json"
			current, err := json.Marshal(kind.Schema())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(os.ReadFile(root+committed)).To(MatchJSON(current), "run: meshbench schema %s > %s", kind.Name, committed)

			schema, err := jsonschema.NewCompiler().Compile(root + committed)
			g.Expect(err).NotTo(HaveOccurred())
			validate := func(document string) error {
				text, err := yaml.YAMLToJSON([]byte(document))
				g.Expect(err).NotTo(HaveOccurred())
				value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(text)))
				g.Expect(err).NotTo(HaveOccurred())
				return schema.Validate(value)
			}
			g.Expect(validate(samples[kind.Name].unsound)).NotTo(Succeed())
			paths, _ := filepath.Glob(root + samples[kind.Name].shipped)
			g.Expect(paths).NotTo(BeEmpty())
			for _, path := range paths {
				for _, document := range documentsIn(t, path) {
					g.Expect(validate(document)).To(Succeed(), path)
				}
			}
		})
	}
}

func documentsIn(t *testing.T, path string) (documents []string) {
	text, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	if filepath.Ext(path) != ".jsonl" {
		return []string{string(text)}
	}
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "{") {
			documents = append(documents, line)
		}
	}
	return documents
}
