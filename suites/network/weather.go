package network

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/internet"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	weatherTool   = "get_weather"
	setWeatherKey = "set_amap_key"
)

// Answers in Amap's format, in which no two fields have one value.
const (
	liveWeather = `{"status":"1","info":"OK","lives":[{"province":"浙江","city":"西湖区","adcode":"330106","weather":"小雨","temperature":"-7",` +
		`"winddirection":"东北","windpower":"≤3","humidity":"86","reporttime":"2026-03-02 09:41:05"},{"city":"Elsewhere"}]}`
	placeFound  = `{"status":"1","geocodes":[{"formatted_address":"浙江省杭州市西湖区","citycode":"0571","adcode":"330106"},{"adcode":"360103"}]}`
	livePattern = `浙江\s*西湖区.*330106.*小雨.*temperature\W-7 C.*humidity\W+86%.*wind\W+东北 ≤3.*2026-03-02 09:41:05\W*$`
)

// forecast is an answer for so many days, whose weather by day ends in the filler.
func forecast(days int, filler string) string {
	var casts []string
	for day := 1; day <= days; day++ {
		casts = append(casts, fmt.Sprintf(`{"date":"2026-03-0%[1]d","dayweather":"晴%[1]d%s","nightweather":"阴%[1]d","daytemp":"2%[1]d","nighttemp":"-%[1]d",`+
			`"daywind":"南%[1]d","nightwind":"北","daypower":"%[1]d-9","nightpower":"0"}`, day, filler))
	}
	return `{"status":"1","forecasts":[{"city":"西湖区","adcode":"330106","province":"浙江","reporttime":"2026-03-01 08:00:00","casts":[` + strings.Join(casts, ",") + `]}]}`
}

func forecastPattern(days int) string {
	var casts strings.Builder
	for day := 1; day <= days; day++ {
		fmt.Fprintf(&casts, `\W+2026-03-0%[1]d\W+day\W+晴%[1]d 2%[1]d C\W+night\W+阴%[1]d -%[1]d C\W+wind\W+南%[1]d %[1]d-9`, day)
	}
	return `浙江\s*西湖区.*330106.*2026-03-01 08:00:00` + casts.String() + `\s*$`
}

// askAmap matches a request for a path, with at least these parameters.
func askAmap(path string, parameters map[string]string) OmegaMatcher {
	return step.Matcher(fmt.Sprintf("GET %s with %v", path, parameters), func(r internet.Request) bool {
		for name, value := range parameters {
			if r.URL.Query().Get(name) != value {
				return false
			}
		}
		return r.Method == http.MethodGet && r.URL.Path == path && !strings.EqualFold(r.URL.Query().Get("output"), "XML")
	})
}

func askWeather(key, adcode, extensions string) OmegaMatcher {
	return askAmap("/v3/weather/weatherInfo", map[string]string{"key": key, "city": adcode, "extensions": extensions})
}

func askPlace(key, address string) OmegaMatcher {
	return askAmap("/v3/geocode/geo", map[string]string{"key": key, "address": address})
}

func (l *lab) weatherSetting() setting {
	expectHome := func(key, adcode string) {
		l.web.Answer(ok(liveWeather))
		Expect(l.call(weatherTool, "")).To(step.Return(livePattern))
		Expect(l.asked(internet.WeatherHost, 1)).To(HaveExactElements(askWeather(key, adcode, "base")))
	}
	shown := func() string { return l.Console(wire.Coordinator, "config_show").Text }
	built := regexp.MustCompile(`Amap Code\W+(\d{6})`).FindStringSubmatch(shown())
	Expect(built).NotTo(BeEmpty(), "the home's adcode in config_show")
	return setting{
		name: "weather's key and home",
		expectBuilt: func() {
			l.web.Answer(ok(liveWeather))
			Expect(l.call(weatherTool, "")).To(beAnError("key"))
			Expect(l.web.Requests()).To(BeEmpty())
			expectHome(l.setKey(setWeatherKey, 32), built[1])
		},
		changes: [2]func() func(){
			func() func() {
				key := l.setKey(setWeatherKey, longestKey)
				set(l.Trial, setWeatherKey, "")
				return func() { expectHome(key, built[1]) }
			},
			func() func() {
				key := l.setKey(setWeatherKey, 20)
				Expect(set(l.Trial, "set_amap_location", "West Lake", "330106").Text).To(ContainSubstring("saved"))
				for _, words := range [][]string{{"Nowhere", "33010"}, {"Nowhere", "3301060"}, {"Nowhere", "33010x"}, {"", "110109"}} {
					Expect(set(l.Trial, "set_amap_location", words...).Text).To(ContainSubstring("Failed"), "set_amap_location %q", words)
				}
				Expect(shown()).To(MatchRegexp(`Amap Loc\W+West Lake`))
				return func() { expectHome(key, "330106") }
			},
		},
	}
}

var _ = Describe("The weather tool", Needs(rig.NeedSimulation, rig.NeedAgent), FunctionFailure("The weather is asked for the wrong place, or reported wrongly."), func() {
	It("finds the place, and reports its weather or forecast, by each route", ID("weather-reports"), Trials(func(t *step.Trial) {
		l := online(t)
		key := l.setKey(setWeatherKey, longestKey)
		for _, r := range []route{viaConnect, viaSOCKS5, direct} {
			l.take(r)
			name := l.row("asking for a place by its name")
			const place = "AZaz09 -_.~ @[`{/: &city=+%41#? 西湖区"
			l.web.Answer(ok(placeFound), ok(liveWeather))
			Expect(l.call(weatherTool, step.Args("").With("location", place))).To(step.Return(livePattern), name)
			Expect(l.asked(internet.WeatherHost, 2)).To(HaveExactElements(askPlace(key, place), askWeather(key, "330106", "base")), name)
		}

		for _, row := range []struct {
			args       step.Args
			extensions string
			answer     http.Handler
			want       string
		}{
			{`{"adcode":"110109"}`, "base", chunked(ok(liveWeather)), livePattern},
			{`{"location":"110109","type":"live"}`, "base", ok(liveWeather), livePattern},
			{`{"adcode":"110109","location":"Paris","extensions":"base"}`, "base", ok(liveWeather), livePattern},
			{`{"adcode":"110109","extensions":"all"}`, "all", ok(forecast(4, "")), forecastPattern(4)},
			{`{"adcode":"110109","type":"forecast"}`, "all", ok(forecast(5, "")), forecastPattern(4)},
			{`{"location":"110109","type":"forecast"}`, "all", ok(forecast(4, strings.Repeat("x", 1500))), `晴2x+ 22 C.*晴3x+`},
			{`{"location":"110109"}`, "base", ok(`{"status":"1","lives":[]}`), `^No .*found`},
			{`{"location":"110109","extensions":"all"}`, "all", ok(`{"status":"1","forecasts":[]}`), `^No .*found`},
			// Amap gives an empty list for a field that it has no value for.
			{`{"location":"110109","extensions":"base"}`, "base", ok(`{"status":"1","lives":[{"city":[],"weather":"雾"}]}`), `^[^(]*\(adcode=\)\W+雾`},
		} {
			name := l.row("asking with " + row.args.String())
			l.web.Answer(row.answer)
			Expect(l.call(weatherTool, row.args)).To(step.Return(row.want), name)
			Expect(l.asked(internet.WeatherHost, 1)).To(HaveExactElements(askWeather(key, "110109", row.extensions)), name)
		}

		for _, row := range []struct{ place, answer string }{
			{"11010", `{"status":"1","geocodes":[]}`},
			{"1101090", `{"status":"1","geocodes":[{"adcode":[]}]}`},
			{"11010x", `{"status":"1","geocodes":[{"adcode":"33&a=b"}]}`},
			{"x10109", `{"status":"0","info":"INVALID_USER_KEY","geocodes":[{"adcode":"330106"}]}`},
		} {
			name := l.row("looking for " + row.place + ", and getting " + row.answer)
			l.web.Answer(ok(row.answer), ok(liveWeather))
			Expect(l.call(weatherTool, step.Args("").With("location", row.place))).To(beAnError("location"), name)
			Expect(l.asked(internet.WeatherHost, 1)).To(HaveExactElements(askPlace(key, row.place)), name)
		}

		By("asking for a place whose name is too long for a URL")
		l.web.Answer(ok(placeFound), ok(liveWeather))
		long := strings.Repeat("x", 150) + strings.Repeat("&", 40)
		Expect(l.call(weatherTool, step.Args("").With("location", long))).To(step.Return(livePattern))
		Expect(l.asked(internet.WeatherHost, 2)[0].URL.Query().Get("address")).To(MatchRegexp(`^x{150}&+$`))

		By("failing the first attempt")
		l.web.Answer(answer(http.StatusBadGateway, `{"status":"0"}`), ok(liveWeather))
		Expect(l.call(weatherTool, `{"adcode":"110109"}`)).To(step.Return(livePattern))
		Expect(l.web.Requests()).To(HaveExactElements(HaveField("Port", internet.HTTPS), askWeather(key, "110109", "base")))
	}))
})
