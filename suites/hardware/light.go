package hardware

import (
	"fmt"
	"math"
	"strings"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var colours = []struct {
	names   string
	r, g, b int
}{
	{"red RED 红 红色", 255, 0, 0},
	{"green Green 绿 绿色", 0, 255, 0},
	{"blue BLUE 蓝 蓝色", 0, 0, 255},
	{"white White 白 白色", 255, 255, 255},
	{"yellow YELLOW 黄 黄色", 255, 180, 0},
	{"orange Orange 橙 橙色", 255, 96, 0},
	{"purple PURPLE Magenta 紫 紫色", 180, 0, 255},
	{"cyan Cyan 青 青色", 0, 180, 255},
	{"off OFF 关闭 熄灭", 0, 0, 0},
}

func rgb(r, g, b int) step.Args { return step.Args(fmt.Sprintf(`{"r":%d,"g":%d,"b":%d}`, r, g, b)) }

// dimmed is the nearest that the light comes to a colour at a brightness.
func dimmed(r, g, b, brightness int) step.Effect {
	dim := func(value int) int { return int(math.Round(float64(value*brightness) / 255)) }
	return step.Light(dim(r), dim(g), dim(b))
}

var _ = Describe("The status light", Needs(rig.NeedWholeFirmware, rig.NeedControl, rig.NeedProbe), func() {
	It("shows each colour by each of its names, and any mixture at any brightness", ID("colours"), Slow, Pins(step.SparePin),
		FunctionFailure("The light shows the wrong colour or brightness, or changes on a call that is refused."),
		Trials(func(t *step.Trial) {
			named, mixed := onControl(t, "set_status_light"), onControl(t, "ws2812_set")
			t.Cleanup(func() { mixed.call(rgb(0, 0, 0)) })
			mixed.expect(rgb(1, 2, 3), say("GPIO 48 set to RGB(1,2,3) brightness=255"), step.Light(1, 2, 3))

			named.expectNoLeak(func() {
				By("naming each colour")
				for _, c := range colours {
					for name := range strings.FieldsSeq(c.names) {
						named.expect(step.Args("").With("color", name), say("RGB=%d,%d,%d ", c.r, c.g, c.b), step.Light(c.r, c.g, c.b))
					}
				}
				named.expect(`{"color":"yellow","brightness":100}`, say("yellow (RGB=255,180,0 brightness=100"), step.Light(100, 71, 0))
				named.expect(`{"color":"blue","r":9,"g":8}`, say("blue"), step.Light(0, 0, 255))
				named.expect(`{"color":"blue","r":9,"g":8,"b":7}`, say("RGB=9,8,7 "), step.Light(9, 8, 7))
				named.expect(rgb(9, 8, 7), say("custom"), step.Light(9, 8, 7))
				for _, args := range []step.Args{`{"color":"pink"}`, `{"color":"reddish"}`, `{"color":""}`, `{"color":1}`, ""} {
					named.expect(args, step.FailWith(invalidArg, "color"))
				}

				for _, light := range []tool{named, mixed} {
					By("mixing colours with " + light.name)
					for _, brightness := range []int{0, 1, 254, 255, t.Rand.IntN(256)} {
						// At a brightness of 1, these two fall on either side of a half.
						r, g, b := 127, 128, t.Rand.IntN(256)
						light.expect(rgb(r, g, b).WithInt("brightness", brightness), say("brightness=%d", brightness), dimmed(r, g, b, brightness))
					}
					light.expect(rgb(256, -1, 1000), say("255,0,255"), step.Light(255, 0, 255))
					light.expect(rgb(-1, 256, -300).WithInt("brightness", 51), say("0,255,0"), step.Light(0, 51, 0))
					for _, brightness := range []int{-1, 256} {
						light.expect(rgb(9, 9, 9).WithInt("brightness", brightness), step.FailWith(invalidArg, "brightness"))
					}
					for _, key := range []string{"r", "g", "b"} {
						light.expect(rgb(9, 9, 9).Without(key), step.FailWith(invalidArg, "numeric"))
					}
					light.expect(rgb(9, 9, 9).WithInt("pin", absentPin), step.FailWith(invalidArg, "22"))

					By("moving it to another pin and back")
					moved := step.Light(4, 5, 6)
					moved.Pin = step.SparePin
					light.expect(rgb(4, 5, 6).WithInt("pin", step.SparePin), say("GPIO 4 "), released(wire.StatusLightPin), moved)
					light.expect(rgb(6, 5, 4), say("GPIO 48 "), released(step.SparePin), step.Light(6, 5, 4))
				}
			})
		}))
})
