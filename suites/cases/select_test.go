package cases_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/testenv"
	"meshbench/suites/cases"
)

const sound = `{"id":"heap","mode":"serial","command":"heap_info","expect_any":["free"]}`

func file(t *testing.T, lines ...string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{"cases.jsonl": strings.Join(lines, "\n")})
	return filepath.Join(dir, "cases.jsonl")
}

func rows(selection cases.Selection) ([]string, error) {
	selected, err := selection.Read()
	var listed []string
	for _, c := range selected {
		listed = append(listed, c.Row())
	}
	return listed, err
}

func TestEachMistakeHasItsLineAndCause(t *testing.T) {
	const rest = `"mode":"serial","command":"help","expect_any":["x"]`
	for line, cause := range map[string]string{
		`{"id":"a",}`:                "is not JSON",
		`["a"]`:                      "is not an object",
		`{` + rest + `}`:             "the case has no id",
		`{"id":"heap",` + rest + `}`: `the id "heap" is already used at`,
		`{"id":"../a",` + rest + `}`: `the id "../a" cannot name a scenario`,
		`{"id":"a","mode":"mqtt","expect_any":["x"]}`:      `mode must be serial or inject, not "mqtt"`,
		`{"id":"a","mode":"inject","expect_any":["x"]}`:    "an inject case needs a prompt",
		`{"id":"a","mode":"serial","command":"help"}`:      "the case expects nothing",
		`{"id":"a","port":"/dev/ttyACM0",` + rest + `}`:    "port must be /dev/ttyUSB0 to 3",
		`{"id":"a","timeout_s":"soon",` + rest + `}`:       "timeout_s must be a number",
		`{"id":"a","timeout_s":"NaN",` + rest + `}`:        "timeout_s must be a number",
		`{"id":"a","must_not":"Error",` + rest + `}`:       `must_not must be a list, such as ["Error"]`,
		`{"id":"a","mustnot":["Error"],` + rest + `}`:      `there is no key "mustnot": did you mean "must_not"?`,
		`{"id":"a","Port":"/dev/ttyUSB3",` + rest + `}`:    `there is no key "Port": did you mean "port"?`,
		`{"id":"a","must_not":["(?>a)"],` + rest + `}`:     `must_not: the pattern "(?>a)" uses an atomic group`,
		`{"id":"a","model_script":[{"x":1}],` + rest + `}`: "each step of model_script",
	} {
		name := file(t, "# a comment", sound, "", line)
		_, err := cases.Selection{Files: []string{name}}.Read()
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`^%s:4:\d+: %s`, regexp.QuoteMeta(name), regexp.QuoteMeta(cause))), line)
	}
}

func TestAJSONListGetsOneMessage(t *testing.T) {
	_, err := cases.Selection{Files: []string{file(t, "[", sound+",", sound, "]")}}.Read()
	NewWithT(t).Expect(err).To(ConsistOf(MatchError(ContainSubstring("is one JSON value over many lines"))))
}

func FuzzRead(f *testing.F) {
	f.Add(sound + "\n" + `{"id":7,"mode":"inject","prompt":"é","must_not":["a(b"],"timeout_s":"2","model_script":["x",{"tool":"t","args":{}}]}`)
	name := filepath.Join(f.TempDir(), "cases.jsonl")
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		g.Expect(os.WriteFile(name, []byte(text), 0o666)).To(Succeed())
		if _, err := rows(cases.Selection{Files: []string{name}}); err != nil {
			g.Expect(err).To(MatchError(ContainSubstring(name)))
		}
	})
}

func TestWhatThePythonRunnerToleratesIsRead(t *testing.T) {
	name := file(t, "\ufeff"+sound+"\r", "  \r", "\ufeff"+`{"id":7,"name":"a\tb","note":1,"mode":"inject","prompt":"hi","expect_all":[42,"("],"must_not":null,"timeout_s":"1.5"}`)
	NewWithT(t).Expect(rows(cases.Selection{Files: []string{name}})).To(HaveExactElements(
		"heap\tserial\t/dev/ttyUSB0\t\t", "7\tinject\t/dev/ttyUSB0\t\ta b",
	))
}

func TestSkillsGetCasesAndTheFilterComesBeforeValidation(t *testing.T) {
	g, skills := NewWithT(t), t.TempDir()
	testenv.Write(t, skills, map[string]string{"Night--Light.md": "# Night", "own.md": "", "notes.txt": ""})
	selection := cases.Selection{SkillsDir: skills, Filter: "SKILL_", Files: []string{
		file(t, `{"id":"unfinished"}`, strings.Replace(sound, "heap", "skill_read_own", 1)),
	}}
	g.Expect(rows(selection)).To(HaveExactElements(
		"skill_read_own\tserial\t/dev/ttyUSB0\t\t",
		"skill_read_night_light\tserial\t/dev/ttyUSB0\tNight--Light\tskill file readable: Night--Light",
	))
	selection.Filter = "nothing"
	g.Expect(rows(selection)).Error().To(MatchError(HavePrefix("no case is selected")))
}
