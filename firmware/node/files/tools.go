package files

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

const maxEditBytes = 32 << 10

type tools struct {
	Store
	changed func(path string)
}

// Tools returns the file tools. They call changed after each write.
func Tools(store Store, changed func(path string)) []tool.Tool {
	t := tools{Store: store, changed: changed}
	return []tool.Tool{{
		Name: "read_file", Description: "Read a text file under /spiffs/.",
		Schema: `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`,
		Run:    onPath(t.read),
	}, {
		Name: "write_file", Description: "Create or replace a text file under /spiffs/.",
		Schema: `{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"},"confirmed":{"type":"boolean"}},"required":["path","content"]}`,
		Run:    onPath(t.write),
	}, {
		Name: "edit_file", Description: "Replace the first match of a string in a file under /spiffs/.",
		Schema: `{"type":"object","properties":{"path":{"type":"string"},"old_string":{"type":"string"},"new_string":{"type":"string"},"confirmed":{"type":"boolean"}},"required":["path","old_string","new_string"]}`,
		Run:    onPath(t.edit),
	}, {
		Name: "list_dir", Description: "List the files whose paths start with a prefix.",
		Schema: `{"type":"object","properties":{"prefix":{"type":"string"}},"required":[]}`,
		Run:    t.list,
	}}
}

func onPath(run func(path string, args tool.Args) tool.Result) func(context.Context, tool.Args) tool.Result {
	return func(_ context.Context, args tool.Args) tool.Result {
		path := args.Text("path")
		if _, mounted := flash.Name(path); !mounted || strings.Contains(path, "..") {
			return tool.Errorf(idf.ErrInvalidArg, "path must start with /spiffs/ and must not contain '..'")
		}
		return run(path, args)
	}
}

func (t tools) read(path string, _ tool.Args) tool.Result {
	text, ok := t.Read(path)
	if !ok {
		return tool.Errorf(idf.ErrNotFound, "file not found: %s", path)
	}
	return tool.Result{Text: text}
}

func (t tools) write(path string, args tool.Args) tool.Result {
	content := args.Get("content")
	if content.Type != gjson.String {
		return tool.Errorf(idf.ErrInvalidArg, "missing 'content' field")
	}
	return t.save(path, content.Str, tool.OKf("wrote %d bytes to %s", len(content.Str), path))
}

func (t tools) edit(path string, args tool.Args) tool.Result {
	old, replacement := args.Get("old_string"), args.Get("new_string")
	if old.Type != gjson.String || replacement.Type != gjson.String {
		return tool.Errorf(idf.ErrInvalidArg, "missing 'old_string' or 'new_string' field")
	}
	file := t.read(path, args)
	if file.Status != idf.OK {
		return file
	}
	if file.Text == "" || len(file.Text) > maxEditBytes {
		return tool.Errorf(idf.ErrInvalidSize, "file too large or empty (%d bytes)", len(file.Text))
	}
	before, after, found := strings.Cut(file.Text, old.Str)
	if !found {
		return tool.Errorf(idf.ErrNotFound, "old_string not found in %s", path)
	}
	return t.save(path, before+replacement.Str+after,
		tool.OKf("edited %s (replaced %d bytes with %d bytes)", path, len(old.Str), len(replacement.Str)))
}

func (t tools) save(path, text string, success tool.Result) tool.Result {
	if t.Write(path, text) != nil {
		return tool.Errorf(idf.Fail, "cannot open file for writing: %s", path)
	}
	t.changed(path)
	return success
}

func (t tools) list(_ context.Context, args tool.Args) tool.Result {
	var listing strings.Builder
	for _, path := range t.List(args.Text("prefix")) {
		listing.WriteString(path + "\n")
	}
	return tool.Result{Text: cmp.Or(listing.String(), "(no files found)")}
}
