package build

import (
	"context"
	"fmt"
	"path"
	"slices"

	"meshbench/firmware/wire"
)

// luaGlue is the port's file for a Lua that came compiled. It is linked with that Lua.
const luaGlue = "src/lua.c"

// programs compiles and links each role.
func (w *workspace) programs(ctx context.Context, f *firmware, roles []wire.Role, v variant) (map[wire.Role]string, error) {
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
	if err != nil {
		return nil, err
	}
	port, err := w.compilePort(ctx, f.lua, v)
	if err != nil {
		return nil, err
	}
	linked, err := each(roles, func(role wire.Role) (string, error) {
		return w.link(ctx, objects[slices.Index(roles, role)*len(f.units):][:len(f.units)], f.lua, port, v)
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
	return w.run(ctx, w.compiler.cmd(ctx, []string{"-r", "-nostdlib", "-no-pie", "-o", out}, inputs))
}

// link makes one object of the firmware and its Lua, seals that, and adds the port.
func (w *workspace) link(ctx context.Context, objects []string, lua lua, port compiledPort, v variant) (string, error) {
	if lua.archive != "" {
		objects = slices.Concat(objects, []string{port.luaGlue, lua.archive, "-Wl,--wrap=lua_sethook,--wrap=luaL_newstate,--wrap=lua_close"})
	}
	flags := slices.Concat([]string{"-no-pie", "-static-libgcc", "-lm"}, v.link)
	return w.cache.get(digest(slices.Concat([]string{w.compiler.id, lua.id, port.object, harmlessList}, objects, flags)...), func(out string) error {
		merged := out + ".o"
		if err := w.merge(ctx, merged, objects); err != nil {
			return err
		}
		if err := w.seal(ctx, merged, port.object); err != nil {
			return err
		}
		// The port is first, so that its constructor seals the process before any of the firmware's runs.
		if err := w.run(ctx, w.compiler.cmd(ctx, []string{"-o", out, port.object, merged}, flags)); err != nil {
			return fmt.Errorf("linking with %s: %w", w.compiler.name, err)
		}
		return nil
	})
}
