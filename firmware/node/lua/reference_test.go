package lua_test

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/node/profile"
	"meshbench/firmware/testenv"
)

// searches gives, as one line of digits, all that each pattern function makes of s and p.
const searches = `
local function spelled(...)
	local out = ""
	for i = 1, select("#", ...) do out = out .. table.concat({tostring((select(i, ...))):byte(1, -1)}, ".") .. "," end
	return out .. ";"
end
local ok, out = pcall(function()
	local out = spelled(s:find(p)) .. spelled(s:match(p, 2)) .. spelled(s:gsub(p, "<%1>"))
	for a, b in s:gmatch(p) do out = out .. spelled(a, b) end
	return out
end)
return ok and out or "error"`

func luaString(text string) string {
	var literal strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&literal, `\%03d`, b)
	}
	return `"` + literal.String() + `"`
}

// referenceLua returns a function that runs one line of source in the reference interpreter.
func referenceLua(f *testing.F) func(source string) string {
	g := NewWithT(f)
	cmd := exec.CommandContext(f.Context(), testenv.Program(f, "lua5.4"), "-e", "for line in io.lines() do print(load(line)()) io.flush() end")
	input, err := cmd.StdinPipe()
	g.Expect(err).To(Succeed())
	output, err := cmd.StdoutPipe()
	g.Expect(err).To(Succeed())
	g.Expect(cmd.Start()).To(Succeed())
	f.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	answers := bufio.NewScanner(output)
	return func(source string) string {
		fmt.Fprintln(input, source)
		answers.Scan()
		return answers.Text()
	}
}

func FuzzPatternsAgreeWithReferenceLua(f *testing.F) {
	for _, seed := range [][2]string{
		{"key = 10", "(%a+)%s*=()"}, {"f(a(b))", "%b()"}, {"THE (q)", "%f[%l]%a-"}, {"a]-^9", "[^]%-a-c]?$"}, {"abab", "(a.)%1"}, {"^a^", "^a"},
		{"a\x00", "%Z%z"},
	} {
		f.Add(seed[0], seed[1])
	}
	n, reference := boot(f, profile.Ideal(), nil), referenceLua(f)
	f.Fuzz(func(t *testing.T, text, pattern string) {
		if len(text) > 12 || len(pattern) > 12 {
			return // backtracking could take minutes
		}
		source := "local s, p = " + luaString(text) + ", " + luaString(pattern) + strings.ReplaceAll(searches, "\n", " ")
		got, want := n.run(source, patient), reference(source)
		// The reference finds a fault in a pattern only if matching comes to it.
		unmatched := strings.HasPrefix(want, "110.105.108,;") || !strings.ContainsAny(pattern, "^$*+?.([%-")
		if got != want && (got != "error" || !unmatched) {
			t.Errorf("%q in %q gives %s, want %s", pattern, text, got, want)
		}
	})
}
