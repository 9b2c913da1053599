package profile

// Devices is what differs between releases in the hardware tools, manifests and
// Lua. Each switch is a gap, so a release without gaps sets none.
type Devices struct {
	// LightsUseAnyPin lets the LED tools drive a pin off the allowlist.
	LightsUseAnyPin bool
	// StopLeavesOutputs means that an emergency stop does not make held outputs safe.
	StopLeavesOutputs bool
	// SwingsServoAtBoot has Control move its servo, unasked, after each boot.
	SwingsServoAtBoot bool
	Lua               Lua
	Manifests         Manifests
}

// Lua is how well a release confines a script.
type Lua struct {
	// MemoryBytes is what one script may hold: a quota, or else the whole heap.
	MemoryBytes int
	// AbortIsCatchable lets pcall swallow a timeout or a stop.
	AbortIsCatchable bool
	// ToolsOutliveDeadline leaves the time spent inside a capability unbounded.
	ToolsOutliveDeadline bool
	// FinalizersOutliveDeadline runs __gc with the timeout switched off.
	FinalizersOutliveDeadline bool
	// PatternsOutliveDeadline leaves the time spent matching a string pattern unbounded.
	PatternsOutliveDeadline bool
	// LoadsBytecode lets load accept what string.dump made.
	LoadsBytecode bool
	// RequiresAnyFile lets require follow package.path out of the script folders.
	RequiresAnyFile bool
	// TruncatesSilently leaves the marker off output that was cut.
	TruncatesSilently bool
	// SkipsInterlock lets a script drive its own board's pins with no Guardian and during a stop.
	SkipsInterlock bool
}

// Manifests is how strictly a release treats a device manifest.
type Manifests struct {
	// ReadsNeedNoSidecar accepts a read manifest that has no hash.
	ReadsNeedNoSidecar bool
	// NoDurationIsForever leaves an output on past max_duration_ms if the call names no duration.
	NoDurationIsForever bool
	// KeepsOldRestore lets an earlier call's timer cut a later call short.
	KeepsOldRestore bool
	// CooldownCatchesAll makes a refused call start the cooldown, and the cooldown block switching off.
	CooldownCatchesAll bool
	// BusesUseAnyPin lets bus protocols use pins off the allowlist.
	BusesUseAnyPin bool
	// PWMRestoresToDutyZero ignores safe_level and invert when a PWM output's time is up.
	PWMRestoresToDutyZero bool
}

func idealDevices() Devices { return Devices{Lua: Lua{MemoryBytes: 512 << 10}} }

func refDevices() Devices {
	return Devices{
		LightsUseAnyPin:   true,
		StopLeavesOutputs: true,
		SwingsServoAtBoot: true,
		Lua: Lua{
			MemoryBytes: 6 << 20, AbortIsCatchable: true, ToolsOutliveDeadline: true, FinalizersOutliveDeadline: true,
			PatternsOutliveDeadline: true, LoadsBytecode: true, RequiresAnyFile: true, TruncatesSilently: true, SkipsInterlock: true,
		},
		Manifests: Manifests{
			ReadsNeedNoSidecar: true, NoDurationIsForever: true, KeepsOldRestore: true,
			CooldownCatchesAll: true, BusesUseAnyPin: true, PWMRestoresToDutyZero: true,
		},
	}
}

func lateDevices() Devices {
	late := refDevices()
	late.SwingsServoAtBoot = false
	return late
}
