package pyre_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/testenv"
	"meshbench/suites/cases/pyre"
)

var randomPatterns = flag.Int("patterns", 3000, "the random patterns to hold against Python")

// oracle prints, for each pattern and text, where the first match ends.
const oracle = `
import json, re, sys, warnings
warnings.simplefilter("ignore")
patterns, texts = json.load(sys.stdin)
def ends(source):
    try:
        compiled = re.compile(source, re.I | re.M)
    except re.error:
        compiled = re.compile(re.escape(source), re.I)
    return [m.end() if (m := compiled.search(text)) else -1 for text in texts]
json.dump([ends(source) for source in patterns], sys.stdout)
`

func TestPatternsMatchAsInPython(t *testing.T) {
	g := NewWithT(t)
	sources := []string{
		`target_role\":\"sensor_agent`, `\#\ Agent\ Mesh`, `^OK$`, `ok\b`, `(?P<n>a)(b)(?P=n)\2`, `ok(?! then)`, `(?<!not )ok`, `a{,2}b`, `(?s)a.b`,
		`(?-i:OK)`, `b\Z`, `[a-c-[b]]`, `abort(`, `[x`, `*a`, `\p{L}`, `\d+ bytes`, `\u6e29度`, `[[:alpha:]]`, `a{2,1}`, `(a\1)`, `[]a]`, `\w+²`,
		`[^\W\d]+`, `[\W1]{3}`, `[\S\s]\s+`, `(?m)^$`,
	}
	pieces := strings.Fields(`a b OK 温 1 - , : . ^ $ | ( ( ) ) (?: (?= (?! (?<= (?P<n> (?P=n) (? [ [ [^ ] ] * + ? { } {2} {,2} {1,} \ \b \B \w \W \d \s \S \1 \x41 \0 \n \A \Z \q \. \] #
		(?<! (?i: (?-i: {,} {0} {1,2} \D \t \2 \8 \07 \101 \u0041 \- a-c [\W [^\W \d] (a) (a|) (b)? é É k _`)
	random := rand.New(rand.NewPCG(1, 2))
	for range *randomPatterns {
		var source strings.Builder
		for range 1 + random.IntN(5) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		sources = append(sources, source.String())
	}
	texts := []string{
		"a", "abab aab\n", "not ok\nOK\nok then", "温度ok 12 bytes m²", "A\nb", "abort() [x *a \\p{L} a{2,1} b] a] (a\\1)",
		`"target_role":"sensor_agent" # Agent Mesh`, "1-a,b:(OK)|{}+?.^$", "É_k\t\x1c\u00a0\u212a ١e\u0301 \n\n",
	}

	input, err := json.Marshal([][]string{sources, texts})
	g.Expect(err).NotTo(HaveOccurred())
	python := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-X", "utf8", "-c", oracle)
	python.Stdin, python.Stderr = bytes.NewReader(input), t.Output()
	output, err := python.Output()
	g.Expect(err).NotTo(HaveOccurred())
	var want [][]int
	g.Expect(json.Unmarshal(output, &want)).To(Succeed())

	refused := 0
	for i, source := range sources {
		compiled, err := pyre.Compile(source)
		if err != nil {
			g.Expect(err).To(MatchError(HavePrefix("uses ")), source)
			refused++
			continue
		}
		for j, text := range texts {
			if end, _ := compiled.Find([]rune(text)); end != want[i][j] {
				t.Errorf("%#q in %q ends at %d, and in Python at %d", source, text, end, want[i][j])
			}
		}
	}
	g.Expect(refused).To(BeNumerically("<", len(sources)/50))
}

func TestWhatCannotBeTranslatedIsRefusedByName(t *testing.T) {
	for source, feature := range map[string]string{
		`c++`: "possessive", `(?>a)`: "atomic", `(a)(?(1)b)`: "conditional", `(?x)a b`: "flag", `a(?s).`: "global flags",
		`(?<=a+)b`: "look-behind", `\N{DEGREE SIGN}`: "Unicode name", strings.Repeat("(", 1<<20): "limit of 4096 bytes",
	} {
		_, err := pyre.Compile(source)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(feature)), feature)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?P<n>[^\W\d]{1,3})(?<!x)\b(?P=n)|\x41+?$`)
	f.Fuzz(func(t *testing.T, source string) {
		compiled, err := pyre.Compile(source)
		if err != nil {
			return
		}
		text := []rune("ok 12\n温度")
		if end, _ := compiled.Find(text); end > len(text) {
			t.Errorf("the match ends at %d", end)
		}
	})
}
