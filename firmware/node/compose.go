package node

import (
	"net"
	"slices"

	"meshbench/firmware/node/brain"
	"meshbench/firmware/node/control"
	"meshbench/firmware/node/guardian"
	"meshbench/firmware/node/hardware"
	"meshbench/firmware/node/lua"
	"meshbench/firmware/node/manifest"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/sensor"
	"meshbench/firmware/wire"
)

// compose builds one boot's parts and ties them together. The gateway may be nil.
func (f *firmware) compose(gateway net.Listener) {
	f.mesh = mesh.New(f.tasks, mesh.Options{
		Identity: f.identity, System: f.system, Release: f.release.Mesh, Timing: f.timing,
		Broker: f.env.Broker, Prefix: f.env.Prefix, Key: f.env.MeshKey, PreviousKey: f.env.MeshPreviousKey,
	})
	f.brain = brain.New(brain.Config{
		System: f.system, Identity: f.identity, Release: f.release.Agent, Flash: f.flash, Mesh: f.mesh, Tasks: f.tasks,
		Env: f.env, Gateway: gateway,
	})
	release := f.release.Devices
	devices := manifest.New(manifest.Config{Board: f.board, System: f.system, Flash: f.flash, Release: release.Manifests, Tasks: f.tasks})
	scripts := lua.New(lua.Config{System: f.system, Flash: f.flash, Release: release.Lua, Executor: f.brain, Tasks: f.tasks})

	// local is what acts on this board, and all that a mesh command can run.
	local := slices.Concat(hardware.Tools(f.board, f.system, release), devices.Tools())
	controlRole, guardianRole := control.New(f.mesh, f.board, release), guardian.New(f.mesh)
	if f.identity.ActsAs(wire.Sensor) {
		sensor.Attach(f.mesh, f.board, local)
	}
	if f.identity.ActsAs(wire.Control) {
		controlRole.Attach(local)
	}
	if f.identity.ActsAs(wire.Guardian) {
		guardianRole.Attach()
	}

	for _, t := range local {
		if f.mesh.RoleOf(t.Name) == wire.Control {
			t = lua.Interlocked(t, release.Lua, controlRole.Clearance)
		} else if t.Name == "max98357_play_tone" {
			t = lua.Interlocked(t, release.Lua, controlRole.CheckStop)
		}
		f.brain.Register(t)
	}
	f.brain.Register(scripts.Tools()...)
	f.commands = slices.Concat(
		f.settingCommands(), f.brain.Commands(), f.mesh.Commands(), guardianRole.Commands(), controlRole.Commands(), f.systemCommands(),
	)
}
