package userfile_test

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"meshbench/firmware/userfile"
)

type Limits struct {
	Timeout time.Duration `yaml:"timeout"`
}

type board struct {
	Port string `yaml:"port"`
	Pins []int  `yaml:"pins"`
}

type rig struct {
	Limits  `yaml:",inline"`
	Boards  []board           `yaml:"boards"`
	Private *bool             `yaml:"private"`
	Host    netip.Addr        `yaml:"host"`
	Notes   map[string]string `yaml:"notes"`
}

func decode(text string) (rig, *userfile.Document, error) {
	var r rig
	doc, err := userfile.DecodeYAML("rig.yaml", []byte(text), &r)
	return r, doc, err
}

const sample = `---
# a lab
boards:
  - &first
    port: /dev/ttyUSB0
    pins: &pins [4, 5]

  - <<: *first
    port: tcp://127.0.0.1:4001   # by ser2net
  - {port: COM3, pins: *pins}
timeout: 30s
private: true
host: 127.0.0.1
notes:
  version: 1.10
  key: 007
  text: |
    two
    lines
`

func TestSavedFormsReadAlike(t *testing.T) {
	want := rig{
		Limits:  Limits{Timeout: 30 * time.Second},
		Boards:  []board{{"/dev/ttyUSB0", []int{4, 5}}, {"tcp://127.0.0.1:4001", []int{4, 5}}, {"COM3", []int{4, 5}}},
		Private: new(true),
		Host:    netip.MustParseAddr("127.0.0.1"),
		Notes:   map[string]string{"version": "1.10", "key": "007", "text": "two\nlines\n"},
	}
	wide := strings.Join(strings.Split(sample, ""), "\x00")
	for name, text := range map[string]string{
		"clean":    sample,
		"Windows":  "\xef\xbb\xbf" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16LE": "\xff\xfe" + wide + "\x00",
		"UTF-16BE": "\xfe\xff\x00" + wide,
	} {
		got, _, err := decode(text)
		if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestDefaultsSurvive(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "---\n", "boards:\n"} {
		r := rig{Host: netip.IPv6Loopback()}
		if _, err := userfile.DecodeYAML("rig.yaml", []byte(text), &r); err != nil || !r.Host.IsLoopback() {
			t.Errorf("%q: %v, %v", text, r, err)
		}
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := range 25 {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return text
}

func TestMistakesAreLocated(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"boards:\n  - prot: x\n", `2:5: unknown key "prot"; did you mean "port"?`},
		{"boards:\n  - baudrate: 1\n", `2:5: unknown key "baudrate"; the choices are pins, port`},
		{"timeout: 1s\ntimeout: 2s\n", `2:1: mapping key "timeout" already defined at [1:1]`},
		{"timeout: 30\nprivate: yes\n", "1:10: timeout: expected a duration with its unit, such as 30s or 500ms\nrig.yaml:2:10: private: expected true or false"},
		{"boards:\n  - pins: [4.5]\n", "2:12: boards[0].pins[0]: expected a whole number"},
		{"boards:\n  - pins: [010]\n", "2:12: boards[0].pins[0]: expected a number without a leading zero, which YAML reads as octal"},
		{"boards:\n  - pins:\n    - 4\n    -\n", "4:7: boards[0].pins[1]: expected a value; fill this entry in, or remove it"},
		{"boards:\n  port: x\n", "1:1: boards: expected a list"},
		{"boards:\n  - port:/dev/ttyUSB0\n", `2:5: boards[0]: expected "key: value" pairs`},
		{"notes:\n  a: [x]\n", "2:3: notes.a: expected text; put it in quotes"},
		{"host: here\n", `1:7: host: ParseAddr("here"): unable to parse IP`},
		{"boards:\n\t- port: x\n", "2: a tab indents this line; YAML takes only spaces"},
		{"timeout:\u00a01s\nprivate: true\n", "1: a no-break or wide space stands for a plain one; type it again"},
		{"boards:\n\u3000- port: x\n", "2: a no-break or wide space stands for a plain one; type it again"},
		{"boards:\n  - port：x\n", "2: a full-width colon follows the key; type a plain one, and a space"},
		{"```yaml\ntimeout: 1s\n```\n", "1: this is a Markdown fence; remove it"},
		{"{\n\t\"private\": 1\n}", "2:12: private: expected true or false"},
		{"timeout: 1s\n---\ntimeout: 2s\n", "3:8: a second YAML document; a file holds only one"},
		{"boards: &b [*b]\n", "1:13: no anchor &b ends before this alias; if it is text, put it in quotes"},
		{"timeout: 1s\n# caf\xe9\n", "2: is not UTF-8 text; save the file as UTF-8"},
		{"a\x00:\x00", "1: is not UTF-8 text; save the file as UTF-8"},
		{strings.Repeat("[", 50_000), "1:33: nested deeper than the limit of 32 levels"},
		{strings.Repeat("- ", 50_000), "1:65: nested deeper than the limit of 32 levels"},
		{aliasBomb(), "6:26: expands to more than the limit of 100000 values"},
		{strings.Repeat("- a\n", userfile.MaxYAMLEntries+1), "10001:1: more than the limit of 10000 keys and list items"},
		{strings.Repeat("#", userfile.MaxYAMLBytes+1), " is larger than the limit of 256 KiB"},
	} {
		_, _, err := decode(c.text)
		if _, ok := errors.AsType[userfile.Problems](err); !ok || err.Error() != "rig.yaml:"+c.want {
			t.Errorf("%.40q:\n got %v\nwant rig.yaml:%s", c.text, err, c.want)
		}
	}
}

func TestCallersReportAtAPath(t *testing.T) {
	_, doc, err := decode(sample)
	var problems userfile.Problems
	if err != nil || problems.Err() != nil {
		t.Fatal(err, problems)
	}
	problems.Add(doc.Errorf("boards[0].pins[1]", "pin %d is taken", 5), doc.Errorf("notes.owner", "is missing"))
	want := "rig.yaml:6:21: boards[0].pins[1]: pin 5 is taken\nrig.yaml:14:1: notes.owner: is missing"
	if got := problems.Err().Error(); got != want {
		t.Errorf("got %s", got)
	}
}

// verbatim keeps the text that it is given.
type verbatim struct{ text string }

func (v *verbatim) UnmarshalText(text []byte) error {
	v.text = string(text)
	return nil
}

func TestATypeThatReadsTextGetsItAsWritten(t *testing.T) {
	for written, want := range map[string]string{
		`0110`: "0110", `True`: "True", `a\d+ "b" # why`: `a\d+ "b"`, `'it''s \\ é'`: `it's \\ é`, `"\t\u00a0\e\U0001F600"`: "\t\u00a0\x1b😀",
		"|\n  a\n   b\n": "a\n b\n", "a\n  b": "a b", `''`: "",
	} {
		var file struct{ Key verbatim }
		if _, err := userfile.DecodeYAML("f", []byte("key: "+written), &file); err != nil || file.Key.text != want {
			t.Errorf("%s: got %q, %v", written, file.Key.text, err)
		}
	}
}

func TestReadText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	if err := os.WriteFile(path, []byte("\xff\xfe\x2d\x4e\r\x00\n\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := userfile.ReadText(path); text != "中\n" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
	if _, err := userfile.ReadText("/dev/zero"); fmt.Sprint(err) != "/dev/zero: is larger than the limit of 16384 KiB" {
		t.Errorf("an endless file: %v", err)
	}
}

func FuzzDecodeYAML(f *testing.F) {
	f.Add(sample)
	f.Add("? !!str a\n: &x !!map {b: *y}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := decode(text); err != nil && !strings.HasPrefix(err.Error(), "rig.yaml:") {
			t.Errorf("no position: %v", err)
		}
	})
}
