package build

import (
	"context"
	"maps"
	"slices"
	"strings"

	"meshbench/firmware/backtrace"
)

const idDigits = 12

// firmware is a project that is ready to compile.
type firmware struct {
	name, id string
	units    []unit
	lua      lua
	// sources are the project's own files that the units read.
	sources tree
}

func (w *workspace) readFirmware(ctx context.Context) (*firmware, error) {
	layout, err := w.readLayout(ctx)
	if err != nil {
		return nil, err
	}
	f, system := &firmware{name: layout.name}, findSystemLua(ctx)
	if f.units, err = w.preprocessAll(ctx, layout.components, system); err != nil {
		return nil, err
	}
	read := map[string]bool{}
	for _, u := range f.units {
		read[u.name] = true
		for _, name := range u.includes {
			read[name] = true
		}
	}
	if f.lua, err = w.luaAmong(slices.Sorted(maps.Keys(read)), system); err != nil {
		return nil, err
	}
	f.sources = w.source.files.where(func(name string) bool { return read[name] && !backtrace.IsLibrary(name) })

	content := []string{
		w.source.files.where(func(name string) bool { return read[name] || strings.HasPrefix(name, spiffsDir+"/") }).digest(),
		string(w.support[sdkconfigHeader]),
	}
	for _, c := range layout.components {
		content = slices.Concat(content, c.sources, c.public, c.private)
	}
	f.id = digest(content...)[:idDigits]
	return f, nil
}

func (w *workspace) preprocessAll(ctx context.Context, components []component, lua lua) ([]unit, error) {
	var public, names []string
	for _, c := range components {
		public = append(public, c.public...)
	}
	flags := map[string][]string{}
	for _, c := range components {
		for _, name := range c.sources {
			if flags[name] == nil {
				names = append(names, name)
			}
			flags[name] = slices.Concat(c.private, public, w.compiler.firmwareFlags(), lua.flags)
		}
	}
	isSource := func(name string) bool { return flags[name] != nil }
	headers := digest(w.project.where(func(name string) bool { return !isSource(name) }).digest(), w.support.under("include").digest(), lua.id)
	return each(names, func(name string) (unit, error) {
		u, err := w.preprocess(ctx, name, flags[name], digest(headers, string(w.project[name])))
		if slices.ContainsFunc(u.includes, isSource) {
			return w.preprocess(ctx, name, flags[name], digest(headers, w.project.digest()))
		}
		return u, err
	})
}
