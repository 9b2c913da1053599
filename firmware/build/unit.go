package build

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"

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
	// includes has every file that was read, the unit's own too.
	includes []string
	perRole  bool
}

// preprocess takes a digest of all the files that the unit may read.
func (w *workspace) preprocess(ctx context.Context, name string, flags []string, inputs string) (unit, error) {
	text, err := w.cache.read(digest(append([]string{w.compiler.id, name, inputs}, flags...)...), func(out string) error {
		return withGap(w.run(ctx, w.compiler.cmd(ctx, flags, []string{"-g0", "-E", name, "-o", out})))
	})
	return unit{
		name: name, flags: flags, text: text, key: digest(text),
		includes: includedFiles(text), perRole: bytes.Contains(text, []byte(placeholderMark)),
	}, err
}

// includedFiles reads the preprocessor's line markers.
func includedFiles(text []byte) []string {
	var names []string
	const marker = "\n# 1 \""
	for at := bytes.Index(text, []byte(marker)); at >= 0; at = bytes.Index(text, []byte(marker)) {
		text = text[at+len(marker)-1:]
		if name, err := strconv.Unquote(string(text[:bytes.IndexByte(text[1:], '"')+2])); err == nil {
			names = append(names, path.Clean(name))
		}
	}
	return names
}

// compile returns the path of a unit's object.
func (w *workspace) compile(ctx context.Context, u unit, role wire.Role, extra []string) (string, error) {
	if u.perRole {
		u.text = forRole(u.text, role)
		u.key = digest(u.text)
	}
	flags := slices.DeleteFunc(slices.Concat(u.flags, extra), func(flag string) bool { return flag[1] == 'I' || flag[1] == 'D' })
	return w.cache.get(digest(append([]string{w.compiler.id, u.key}, flags...)...), func(out string) error {
		cmd := w.compiler.cmd(ctx, flags, []string{"-fdebug-prefix-map=" + w.dir + "=.", "-pipe", "-x", "cpp-output", "-c", "-", "-o", out})
		cmd.Stdin = bytes.NewReader(u.text)
		err := w.run(ctx, cmd)
		if err != nil {
			// The file itself gives the true columns, and the macros that an error comes from.
			err = cmp.Or(w.run(ctx, w.compiler.cmd(ctx, u.flags, []string{"-fsyntax-only", u.name})), err)
		}
		return withGap(err)
	})
}

var lacking = regexp.MustCompile(`fatal error: '?(\S+?)(?:: No such file|' file not found)|error: (?:implicit declaration of|call to undeclared) function '(\w+)'|error: (?:unknown type name|use of undeclared identifier) '(\w+)'|error: '(\w+)' undeclared`)

// withGap adds to a compiler's error that the fault may be the port's.
func withGap(err error) error {
	if err == nil {
		return nil
	}
	match := lacking.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	return fmt.Errorf("%w\n\nIf %s is ESP-IDF's, this is a gap in meshbench's port and no fault of the firmware's. %s", err, cmp.Or(match[1:]...), supplyIt)
}

const supplyIt = "Supply it in a folder " + extrasDir + "/ of the project: its C files are compiled with the firmware, and its headers are found before the port's."
