package devicefile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"meshbench/firmware/userfile"
)

const (
	maxBytes = 4094
	// A board looks for the hash in this much of a sidecar.
	sidecarBytes = 79
)

var (
	deviceName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,47}$`)
	notHex     = regexp.MustCompile(`[^0-9a-f]`)
)

// Check reads a manifest and the sidecar beside it. What is wrong with their
// content comes back as userfile.Problems, in the order of the file.
func Check(path string) error {
	data, err := userfile.ReadUpTo(path, maxBytes)
	if err != nil {
		return err
	}
	if problem, found := unreadable(path, data); found {
		return userfile.Problems{problem}
	}
	c := checker{values: map[string]reflect.Value{}}
	if c.doc, err = userfile.DecodeYAML(path, data, &c.Manifest); err != nil {
		return err
	}
	c.checkTags(reflect.ValueOf(c.Manifest), "")
	c.checkName(filepath.Base(path))
	c.checkProtocol()
	slices.SortStableFunc(c.problems, func(a, b userfile.Problem) int {
		return cmp.Or(a.Position.Line-b.Position.Line, a.Position.Column-b.Position.Column)
	})
	if err := c.checkSidecar(path+".sha256", data); err != nil {
		return err
	}
	return c.problems.Err()
}

// unreadable finds what keeps a board from parsing the file at all.
func unreadable(path string, data []byte) (problem userfile.Problem, found bool) {
	at := userfile.Position{File: path}
	if len(data) > maxBytes {
		return at.Errorf("is larger than a board's limit of %d bytes", maxBytes), true
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return at.Errorf("is not UTF-8 text, which is all that a board reads; save the file as UTF-8"), true
	}
	text := bytes.TrimPrefix(data, []byte("\uFEFF"))
	syntax, found := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !found {
		return problem, false
	}
	before := text[:max(syntax.Offset-1, 0)]
	at.Line = 1 + bytes.Count(before, []byte("\n"))
	at.Column = 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return at.Errorf("is not JSON: %v", syntax), true
}

type checker struct {
	Manifest
	doc *userfile.Document
	// values has what the file sets, by path.
	values   map[string]reflect.Value
	problems userfile.Problems
}

// report keeps to one problem for each path.
func (c *checker) report(path, format string, args ...any) {
	if !slices.ContainsFunc(c.problems, func(p userfile.Problem) bool { return strings.HasPrefix(p.Message, path+": ") }) {
		c.problems.Add(c.doc.Errorf(path, format, args...))
	}
}

func (c *checker) checkName(file string) {
	if !deviceName.MatchString(c.Name) {
		c.report("name", "must be 1 to 47 letters, digits, '_' or '-'")
	}
	if file != c.Name+".json" {
		c.report("name", "a board looks for this device in %s.json, but the file is %s", c.Name, file)
	}
}

func (c *checker) checkSidecar(path string, data []byte) error {
	at, hash := userfile.Position{File: path}, fmt.Sprintf("%x", sha256.Sum256(data))
	text, err := userfile.ReadUpTo(path, sidecarBytes)
	text = text[:min(len(text), sidecarBytes)]
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if c.controls() {
			c.problems.Add(at.Errorf("is missing, and a control manifest needs it; it should hold %s", hash))
		}
	case err != nil:
		return err
	case bytes.IndexByte(text, 0) >= 0:
		c.problems.Add(at.Errorf("is not UTF-8 text, which is all that a board reads; save %s as UTF-8", hash))
	case !strings.HasPrefix(notHex.ReplaceAllString(strings.ToLower(string(text)), ""), hash):
		c.problems.Add(at.Errorf("is not the SHA-256 of the manifest's exact bytes, line endings included; it should hold %s", hash))
	}
	return nil
}
