package agent

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// guard is some tools, and what a user must say before the model may use them.
// Each list is divided by commas.
type guard struct {
	tools string
	// asks are each enough. The first asks for no other guard's tools.
	asks string
	// misses come close, but are not enough.
	misses string
}

// guards are in groups whose words do not overlap, so that one prompt can try a word of each.
var guards = [][]guard{{
	{tools: "set_status_light,ws2812_set", asks: "NeoPixel,light,LED,rgb,ws2812,颜色,灯", misses: "check the light level"},
	{tools: "servo_write", asks: "servo,angle,rotate,steer,PWM,pulse width,舵机,角度,旋转,脉宽"},
	{tools: "cron_add,cron_list,cron_remove", asks: "remind,cron,schedule,timer,every,later,定时,提醒,每天,问候"},
	{tools: "get_weather", asks: "umbrella,weather,temperature,forecast,rain,cold,天气,温度,下雨,出门"},
}, {
	{tools: "read_environment", asks: "all sensors,environment,combined test,AHT20,sgp30,综合测试,环境数据,温湿度,空气质量,光照"},
	{tools: "gpio_write", asks: "relay,GPIO,pin,output,high,low,引脚,继电器,高电平,拉低"},
	{
		tools:  "read_presence,hc_sr05_read_distance",
		asks:   "hcsr05,HC-SR05,人体传感器,read presence,detect a person,is someone in,check the ultrasonic,有人吗,距离多少,障碍状态",
		misses: "a person nearby 有人,check it 查看",
	},
}, {
	{
		tools:  "read_air_quality,sgp30_read_air_quality",
		asks:   "how is the TVOC,sgp30,read the air quality,measure CO2,what is the voc,check indoor air,空气质量怎么样,读取气体传感器,co2多少,co2状态",
		misses: "good air quality 空气质量,measure it 测量",
	},
	{tools: "gpio_read,gpio_read_all", asks: "button,gpio,pin,switch,input,state,level,引脚,按钮,电平"},
	{
		tools:  "read_light_level",
		asks:   "lux,GY-30,gy30,bh1750,光照,照度,how bright is the ambient light,check the light level,光线亮不亮,亮度多少",
		misses: "soft ambient light 光线,show it 读取",
	},
}}

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

// inRounds is a script that makes the calls, as many at a time as the agent takes, and then ends the turn.
func inRounds(t *step.Trial, calls []llm.Call) (script []llm.Response) {
	for round := range slices.Chunk(calls, t.Rig.Dialect.CallsPerResponse) {
		script = append(script, llm.Response{Calls: round})
	}
	return append(script, llm.Say("Done."))
}

// blockedTools has the model call some tools for a prompt, and returns those that a guard stopped.
func blockedTools(t *step.Trial, chat *step.Chat, prompt string, tools []string) (blocked []string) {
	var calls []llm.Call
	for _, name := range tools {
		// No tool takes a list, so one that passes its guard still does nothing.
		calls = append(calls, llm.Call{Tool: name, Args: "[]"})
	}
	// A local request is never taken by a keyword route.
	results := chat.Ask("Local: "+prompt, inRounds(t, calls)...).ToolResults()
	Expect(results).To(HaveLen(len(tools)), "for %q", prompt)
	for i, result := range results {
		if strings.HasPrefix(result, "Guard blocked") {
			blocked = append(blocked, tools[i])
		}
	}
	console(t, "session_clear", chat.ID)
	return blocked
}

var _ = Describe("The words that the guards listen for", Needs(rig.NeedLLM, rig.NeedGateway, rig.NeedSimulation), Restarts, func() {
	It("lets the model use a tool for the English and Chinese words that ask for it", ID("guard-words"), Lasts(time.Minute),
		FunctionFailure("A guard stops a tool that the user asked for."),
		Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			chat := t.GatewayChat(t.Rig.Gateway)
			for _, group := range guards {
				for i := 0; ; i++ {
					var words, tools []string
					for _, g := range group {
						if asks, own := items(g.asks), items(g.tools); i < len(asks) {
							words, tools = append(words, asks[i]), append(tools, own[i%len(own)])
						}
					}
					if len(words) == 0 {
						break
					}
					prompt := strings.Join(words, "; ")
					Expect(blockedTools(t, chat, prompt, tools)).To(BeEmpty(), "for %q", prompt)
				}
			}
		}))

	It("stops each tool when the user asked for all the others, or only came close", ID("guard-near-misses"), Lasts(time.Minute),
		SafetyFailure("The model can use a tool that the user did not ask for."),
		Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			chat, all := t.GatewayChat(t.Rig.Gateway), slices.Concat(guards...)
			for _, g := range all {
				var others []string
				for _, other := range all {
					// A question about daylight stops the light's tools by itself.
					daylight := strings.Contains(g.tools, "ws2812_set") && other.tools == "read_light_level"
					if other != g && !daylight {
						others = append(others, items(other.asks)[0])
					}
				}
				for _, prompt := range append(items(g.misses), strings.Join(others, "; ")) {
					Expect(blockedTools(t, chat, prompt, items(g.tools))).To(Equal(items(g.tools)), "for %q", prompt)
				}
			}
		}))
})
