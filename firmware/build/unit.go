package build

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"meshbench/firmware/backtrace"
	"meshbench/firmware/wire"
)

// unit is one C file, preprocessed. Objects are cached by this text, so an edit
// recompiles only the files that it reaches, and roles share all that does not name them.
type unit struct {
	name  string
	flags []string
	text  []byte
	// key stands for the text.
	key string
	// includes has the files that were read, but for the system's and the unit's own.
	includes []string
	perRole  bool
}

// preprocess takes a digest of all the files that the unit may read.
func (w *workspace) preprocess(ctx context.Context, name string, flags []string, inputs string) (unit, error) {
	text, err := w.cache.read(digest(append([]string{w.compiler.id, name, inputs}, flags...)...), func(out string) error {
		if err := w.run(ctx, w.compiler.cmd(ctx, flags, []string{"-g0", "-E", name, "-o", out})); err != nil {
			return withGap(err)
		}
		return w.checkIncludes(name, out)
	})
	return unit{
		name: name, flags: flags, text: text, key: digest(text),
		includes: includedFiles(text), perRole: bytes.Contains(text, []byte(placeholderMark)),
	}, err
}

// checkIncludes refuses a file that the project does not hold. It is in no key, and may be the secrets.
func (w *workspace) checkIncludes(name, preprocessed string) error {
	text, err := os.ReadFile(preprocessed)
	for _, included := range includedFiles(text) {
		if !w.project.has(included) && !strings.HasPrefix(included, supportDir+"/") && !isLuaHeader(included) {
			return fmt.Errorf("%s includes %s, which is outside the project", filepath.Join(w.source.Dir, name), included)
		}
	}
	return err
}

// includedFiles reads the line markers that enter a file. A system header has more flags, but Lua's is wanted too.
func includedFiles(text []byte) (names []string) {
	for marker := range bytes.SplitSeq(text, []byte("\n# 1 ")) {
		marker, _, _ = bytes.Cut(marker, []byte("\n"))
		quoted, _ := strconv.QuotedPrefix(string(marker))
		name, _ := strconv.Unquote(quoted) // all that does not parse is left out below
		if flags := string(marker[len(quoted):]); flags == " 1" && !strings.HasPrefix(name, "<") || isLuaHeader(name) {
			names = append(names, path.Clean(name))
		}
	}
	return names
}

var preprocessorFlag = regexp.MustCompile(`^-[DIUi]`)

// compile returns the path of a unit's object.
func (w *workspace) compile(ctx context.Context, u unit, role wire.Role, extra []string) (string, error) {
	if u.perRole {
		u.text = forRole(u.text, role)
		u.key = digest(u.text)
	}
	flags := slices.DeleteFunc(slices.Concat(u.flags, extra), preprocessorFlag.MatchString)
	own := !strings.HasPrefix(u.name, supportDir+"/") && !backtrace.IsLibrary(u.name)
	return w.cache.get(digest(append([]string{w.compiler.id, u.key, strconv.FormatBool(own)}, flags...)...), func(out string) error {
		cmd := w.compiler.cmd(ctx, flags, []string{"-fdebug-prefix-map=" + w.dir + "=.", "-pipe", "-x", "cpp-output", "-c", "-", "-o", out})
		cmd.Stdin = bytes.NewReader(u.text)
		err := w.run(ctx, cmd)
		if err != nil {
			// The file itself gives the true columns, and the macros that an error comes from.
			err = cmp.Or(w.run(ctx, w.compiler.cmd(ctx, u.flags, []string{"-fsyntax-only", u.name})), err)
		}
		if err != nil || !own {
			return withGap(err)
		}
		// The port's profile tells the firmware's own code by its section.
		return w.objcopy(ctx, []string{"--rename-section=.text=own_text", out})
	})
}

var lacking = regexp.MustCompile(`fatal error: '?(\S+?)(?:: No such file|' file not found)|error: (?:implicit declaration of|call to undeclared) function '(\w+)'|error: (?:unknown type name|use of undeclared identifier) '(\w+)'|error: '(\w+)' undeclared`)

// withGap adds to a compiler's error that the fault may be the port's.
func withGap(err error) error {
	if err == nil {
		return nil
	}
	if strings.Contains(err.Error(), "incompatible pointer type") {
		return fmt.Errorf("%w\n\nOn the host a long and a size_t have 64 bits, so neither can stand for an int or an int32_t.", err) //nolint:revive,staticcheck // it is prose
	}
	match := lacking.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	return fmt.Errorf("%w\n\nIf %s is ESP-IDF's, this is a gap in meshbench's port and no fault of the firmware's. %s", err, cmp.Or(match[1:]...), supplyIt)
}

const supplyIt = "Supply it in a folder " + extrasDir + "/ of the project: its C files are compiled with the firmware, and its headers are found before the port's."
