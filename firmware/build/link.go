package build

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"

	"meshbench/firmware/wire"
)

// luaGlue is the port's file for a Lua that came compiled. It is linked with that Lua.
const luaGlue = "src/lua.c"

var luaName = regexp.MustCompile(`error: .*\b(luaL?|LUA)_`)

// programs compiles and links each role.
func (w *workspace) programs(ctx context.Context, f *firmware, roles []wire.Role, v variant) (map[wire.Role]string, error) {
	if len(roles) == 0 {
		return nil, nil
	}
	type job struct {
		unit unit
		role wire.Role
	}
	var jobs []job
	for _, role := range roles {
		for _, u := range f.units {
			jobs = append(jobs, job{u, role})
		}
	}
	objects, err := each(jobs, func(j job) (string, error) { return w.compile(ctx, j.unit, j.role, v.firmware) })
	if err != nil && f.lua.archive != "" && luaName.MatchString(err.Error()) {
		return nil, fmt.Errorf("%w\n\n%s", err, f.lua.notes(w.project)[0])
	}
	if err != nil {
		return nil, err
	}
	port, err := w.compilePort(ctx, f.lua, v)
	if err != nil {
		return nil, err
	}
	linked, err := each(roles, func(role wire.Role) (string, error) {
		return w.link(ctx, f, objects[slices.Index(roles, role)*len(f.units):][:len(f.units)], port, v)
	})
	if err != nil {
		return nil, err
	}
	programs := map[wire.Role]string{}
	for i, role := range roles {
		programs[role] = linked[i]
		if err := pin(linked[i]); err != nil {
			return nil, err
		}
	}
	return programs, nil
}

// compiledPort is the port as one object, and its glue for the system's Lua.
type compiledPort struct{ object, luaGlue string }

func (w *workspace) compilePort(ctx context.Context, lua lua, v variant) (port compiledPort, err error) {
	inputs := w.support.digest()
	compile := func(name string, flags ...string) (string, error) {
		u, err := w.preprocess(ctx, supportDir+"/"+name, slices.Concat(portFlags(), v.port, flags), digest(inputs, lua.id))
		if err != nil {
			return "", err
		}
		return w.compile(ctx, u, "", nil)
	}
	if lua.archive != "" {
		if port.luaGlue, err = compile(luaGlue, lua.flags...); err != nil {
			return port, err
		}
	}
	port.object, err = w.cache.get(digest(slices.Concat([]string{w.compiler.id, inputs}, portFlags(), v.port)...), func(out string) error {
		names := w.support.where(func(name string) bool { return path.Ext(name) == ".c" && name != luaGlue }).names()
		objects, err := each(names, func(name string) (string, error) { return compile(name) })
		if err != nil {
			return err
		}
		return w.merge(ctx, out, objects)
	})
	return port, err
}

// merge links objects into one object.
func (w *workspace) merge(ctx context.Context, out string, inputs []string) error {
	return w.run(ctx, w.compiler.cmd(ctx, []string{"-r", "-nostdlib", "-o", out}, inputs))
}

// link makes one object of the firmware and its Lua, seals that, and adds the port.
func (w *workspace) link(ctx context.Context, f *firmware, objects []string, port compiledPort, v variant) (string, error) {
	if f.lua.archive != "" {
		objects = slices.Concat(objects, []string{port.luaGlue, f.lua.archive, "-Wl,--wrap=lua_sethook,--wrap=lua_newstate,--wrap=lua_close"})
	}
	flags := slices.Concat([]string{"-no-pie", "-static-libgcc", "-lm"}, v.link)
	return w.cache.get(digest(slices.Concat([]string{w.compiler.id, f.lua.id, port.object, harmlessList}, objects, flags)...), func(out string) error {
		merged := out + ".o"
		if err := w.merge(ctx, merged, objects); err != nil {
			return err
		}
		lacking, err := w.seal(ctx, merged, port.object)
		if err != nil || len(lacking) > 0 {
			return cmp.Or(err, w.gap(lacking, f.units, objects))
		}
		// The port is first, so that its constructor seals the process before any of the firmware's runs.
		if err := w.run(ctx, w.compiler.cmd(ctx, []string{"-o", out, port.object, merged}, flags)); err != nil {
			return w.compiler.explainLink(err)
		}
		return nil
	})
}

var missingLibrary = regexp.MustCompile(`cannot find (\S+?):? `)

func (c compiler) explainLink(err error) error {
	match := missingLibrary.FindStringSubmatch(err.Error() + " ")
	if match == nil {
		return err
	}
	packages := "build-essential"
	if c.clang {
		packages += " libclang-rt-dev"
	}
	return fmt.Errorf("%s cannot find %s; install its sanitizers' libraries and the static C library (Debian: apt install %s)", c.name, path.Base(match[1]), packages)
}
