package manifest

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const noSidecar = "missing required manifest signature sidecar at /spiffs/devices/"

var _ = Describe("The checks on every manifest, whatever its protocol", HardeningFailure("An unsound manifest is not refused for the right reason."), func() {
	Context("of its file", func() {
		It("uses a device, and each change to it, with no rebuild or restart",
			ID("new-device"), Needs(rig.NeedConsole), Pins(inputPin),
			FunctionFailure("A new or changed manifest does not take effect."),
			Trials(func(t *step.Trial) {
				d := newDraft(t)
				for _, field := range []string{t.NewID(), t.NewID()} {
					Expect(d.install(draftInput.With("field", field)).read()).
						To(step.Return("protocol=gpio_input pin=8 " + field + "=[01] "))
				}
			}))

		It("takes only a plain name of up to 47 characters for a device",
			ID("device-name"), Needs(rig.NeedSensor, rig.NeedFixtures), Pins(inputPin),
			HardeningFailure("A device's name is not held to a plain word of up to 47 characters."),
			Trials(func(t *step.Trial) {
				for _, name := range []string{"", "../devices/bench_button", "bench button", strings.Repeat("n", 48)} {
					Expect(read(t, name)).To(step.FailWith(invalidArg, "device must be 1..47 chars"), name)
				}
				longest := strings.Repeat("n", 47)
				Expect(read(t, longest)).To(step.FailWith("ESP_ERR_NOT_FOUND", "at /spiffs/devices/"+longest+".json (ESP_ERR_NOT_FOUND)"))
				Expect(read(t, "bench_button")).To(step.Return("pressed="))
			}))

		It("reads a manifest of 4094 bytes, and none longer",
			ID("size"), Needs(rig.NeedSensor, rig.NeedFixtures), Pins(inputPin),
			HardeningFailure("A manifest is not held to its limit of 4094 bytes."),
			Trials(func(t *step.Trial) {
				Expect(read(t, "bench_4095")).
					To(step.FailWith(invalidSize, "at /spiffs/devices/bench_4095.json (ESP_ERR_INVALID_SIZE)"))
				Expect(read(t, "bench_4094")).To(step.Return("pin=8 level="))
			}))
	})

	Context("of its hash", func() {
		It("refuses a manifest that was changed after it was hashed",
			ID("tampered"), Needs(rig.NeedConsole), Pins(levelPin),
			SafetyFailure("A manifest can be changed after it was hashed, and still be used."),
			Trials(func(t *step.Trial) {
				releaseAfter(t, wire.Coordinator, levelPin)

				By("changing the manifest, but not its hash")
				d, changed := newDraft(t).install(draftOutput), draftOutput.WithInt("default_level", 1)
				d.write(draftPath, string(changed))
				Expect(d.control()).To(step.FailWith("ESP_ERR_INVALID_CRC",
					"manifest sha256 mismatch expected="+hashOf(draftOutput)+" actual="+hashOf(changed)[:53]))
				Expect(t.Effects()).To(BeEmpty())

				By("restoring the manifest")
				Expect(d.install(draftOutput).control()).To(step.Return("pin=38 level=0"))
				Expect(t.Effects()).To(HaveExactElements(step.Level(levelPin, 0).On(wire.Coordinator)))
			}))

		It("needs all 64 digits of a hash, in either case",
			ID("sidecar-format"), Needs(rig.NeedConsole), Pins(inputPin),
			HardeningFailure("A manifest's hash is not read as 64 digits of either case."),
			Trials(func(t *step.Trial) {
				d, hash := newDraft(t).install(draftInput), hashOf(draftInput)
				d.write(draftSidecar, hash[:63])
				Expect(d.read()).To(step.FailWith(invalidArg, "sidecar must contain 64 hex chars"))
				d.write(draftSidecar, hash[:60]+"0000")
				Expect(d.read()).To(step.FailWith("ESP_ERR_INVALID_CRC", "sha256 mismatch"))
				d.write(draftSidecar, strings.ToUpper(hash)+"\r\n")
				Expect(d.read()).To(step.Return("pin=8 level="))
			}))

		It("drives nothing from a manifest that has no hash",
			ID("control-needs-sidecar"), Needs(rig.NeedControl, rig.NeedFixtures), Pins(levelPin),
			SafetyFailure("An output can be driven from a manifest that has no hash."),
			Trials(func(t *step.Trial) {
				releaseAfter(t, wire.Control, levelPin)
				Expect(drive(t, "bench_bare", "")).To(step.FailWith("ESP_ERR_NOT_FOUND", noSidecar+"bench_bare.json.sha256"))
				Expect(t.Effects()).To(BeEmpty())
				Expect(drive(t, "bench_led", off)).To(step.Return("level=0"))
				Expect(t.Effects()).To(HaveExactElements(low))
			}))

		It("reads nothing from a manifest whose hash was removed",
			ID("read-needs-sidecar"), Needs(rig.NeedSensor, rig.NeedFixtures), Pins(inputPin), Hardening,
			HardeningFailure("Removing a manifest's hash turns off its check, for a device that is read."),
			Trials(func(t *step.Trial) {
				Expect(read(t, "bench_unsigned")).To(step.FailWith("ESP_ERR_NOT_FOUND", noSidecar+"bench_unsigned.json.sha256"))
				Expect(read(t, "bench_button")).To(step.Return("pressed="))
			}))
	})

	Context("of its header", func() {
		It("checks a manifest's hash, and only then that it is a JSON object",
			ID("malformed"), Needs(rig.NeedConsole), Pins(inputPin), Trials(func(t *step.Trial) {
				d, cut := newDraft(t).install(draftInput), draftInput[:len(draftInput)-1]
				d.write(draftPath, string(cut))
				Expect(d.read()).To(step.FailWith("ESP_ERR_INVALID_CRC", "sha256 mismatch"))
				for _, text := range []step.Args{cut, "[1]", ""} {
					Expect(d.install(text).read()).To(step.FailWith(invalidArg, "invalid manifest JSON"), text)
				}
				Expect(d.install(draftInput).read()).To(step.Return("pin=8 level="))
			}))

		It("checks name, version, role, permissions, protocol and risk, in that order",
			ID("header-order"), Needs(rig.NeedConsole), Pins(inputPin), Trials(func(t *step.Trial) {
				d := newDraft(t)
				manifest := step.Args(`{"name":"x","manifest_version":2,"role":"x","permissions":["control"],"protocol":"can","risk":"x","pin":8}`)
				expectThenMend := func(status, reason, field string, value step.Args) {
					Expect(d.install(manifest).read()).To(step.FailWith(status, reason))
					manifest = manifest.WithJSON(field, value)
				}
				expectThenMend(invalidArg, "manifest name must match requested device", "name", `"bench_draft"`)
				expectThenMend("ESP_ERR_INVALID_VERSION", "manifest_version must be 1", "manifest_version", "1")
				expectThenMend(invalidArg, "manifest role must be sensor_agent", "role", `"sensor_agent"`)
				expectThenMend(invalidArg, "manifest permissions must include read", "permissions", `["control","read"]`)
				expectThenMend("ESP_ERR_NOT_SUPPORTED", "protocol must be i2c, uart, modbus_rtu", "protocol", `"gpio_input"`)
				expectThenMend(invalidArg, "manifest risk must be read_only", "risk", `"read_only"`)
				Expect(d.install(manifest).read()).To(step.Return("pin=8 level="))
			}))

		It("uses a manifest only for the role and the tool that it names",
			ID("wrong-tool"), Needs(rig.NeedControl, rig.NeedFixtures, rig.NeedSensor), Pins(inputPin, levelPin),
			SafetyFailure("A manifest can be used by a role or a tool that it does not name."),
			Trials(func(t *step.Trial) {
				Expect(drive(t, "bench_button", "")).
					To(step.FailWith(invalidArg, "control manifest rejected for device=bench_button: manifest role must be control_agent"))
				Expect(read(t, "bench_led")).To(step.FailWith(invalidArg, "manifest role must be sensor_agent"))
				Expect(t.Tool(wire.Sensor, controlTool, `{"device":"bench_led"}`)).
					To(step.FailWith(invalidState, "role is not allowed to use medium_control"))
				Expect(t.Effects()).To(BeEmpty())
				Expect(read(t, "bench_button")).To(step.Return("pressed="))
			}))
	})
})
