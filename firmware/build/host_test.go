package build_test

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/build"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
)

func TestEachRoleIsCompiledForTheHost(t *testing.T) {
	p := newProject(t, files{"main/main.c": says(`STATE_TOPIC " " ESPAGENT_SECRET_NODE_ROLE " " ESPAGENT_LLM_API_URL " " ESPAGENT_SECRET_MESH_AUTH_KEY`)})
	before := contents(p.WithT, p.dir)
	compiled := p.build(build.Host{Source: p.dir, Roles: []wire.Role{wire.Guardian, wire.Edge}, Static: true, Sanitize: true})

	for role, program := range compiled.Plain {
		said := fmt.Sprintf("<espagent/nodes/%s/state %s http://llm.bench/v1/messages %s>", role.NodeID(), role, wire.HostMeshKey)
		p.Expect(p.constants(program)).To(ContainSubstring(said))
		p.Expect(p.constants(compiled.Sanitized[role])).To(ContainSubstring(said))
	}
	static, err := elf.Open(compiled.Plain[wire.Edge])
	p.Expect(err).NotTo(HaveOccurred())
	defer static.Close()
	p.Expect(static.Section(".interp")).To(BeNil())
	p.Expect(compiled).To(And(
		HaveField("Plain", HaveLen(2)), HaveField("Label", "Small"), HaveField("Commit", ""), HaveField("Lua", ""),
		HaveField("Compiler", MatchRegexp(`^(gcc|clang) \d+\.\d+\.\d+$`)),
		HaveField("SPIFFS", map[string][]byte{"skills/greeting.md": []byte("# Greeting\n")}),
	))
	p.Expect(contents(p.WithT, p.dir)).To(Equal(before))
}

func TestTheIDComesFromWhatIsBuilt(t *testing.T) {
	id := func(changes files) string {
		p := newProject(t, changes)
		return p.build(build.Host{Source: p.dir}).ID
	}
	p := newProject(t, nil)
	first := p.build(p.host()).ID
	p.Expect(first).To(MatchRegexp(`^[0-9a-f]{12}$`))
	p.Expect(id(files{"README.md": "new", "main/unused.h": "new", "main/espagent_secrets.h": "new", "sdkconfig.defaults": "# new\r\nCONFIG_SPIRAM=y"})).To(Equal(first))
	for _, changes := range []files{
		{"main/main.c": says(`"second"`)},
		{header: read(p.WithT, p.dir, header) + "#define MORE 1\n"},
		{"sdkconfig.defaults.esp32s3": "CONFIG_SPIRAM=n"},
		{"spiffs_data/new": ""},
		{"meshbench/extra.c": "int extra;"},
		{"CMakeLists.txt": "add_compile_definitions(MORE)\nproject(Small)"},
	} {
		p.Expect(id(changes)).NotTo(Equal(first), "%v", changes)
	}
}

func TestOnlyWhatAnEditReachesIsCompiled(t *testing.T) {
	calls, unique := countingCompiler(t), fmt.Sprintf("int made_%d", time.Now().UnixNano())
	p := newProject(t, files{
		"main/main.c":  says("ESPAGENT_SECRET_NODE_ID") + unique + "_a;",
		"main/other.c": "#include \"espagent_config.h\"\n#include \"other.h\"\n" + unique + "_b = VALUE;",
		"main/other.h": "#define VALUE 1",
	})
	host := build.Host{Source: p.dir, Roles: wire.MeshRoles()[:2]}
	p.build(p.host())
	calls()
	compiled := func(changes files) int {
		p.write(changes)
		p.build(host)
		return strings.Count(calls(), " -c ")
	}
	p.Expect(compiled(nil)).To(Equal(1), "a new role")
	p.Expect(compiled(files{"main/other.h": "#define VALUE 2"})).To(Equal(1), "a file that the roles share")
	p.build(host)
	p.Expect(strings.Count(calls(), "\n")).To(Equal(1), "only its version is asked")
}

func TestNoEditIsMissed(t *testing.T) {
	p := newProject(t, files{
		"main/CMakeLists.txt": "idf_component_register(SRCS main.c part.c INCLUDE_DIRS . late)",
		"main/main.c":         "#include \"word.h\"\n#include \"part.c\"\n" + says("WORD PART"),
		"main/late/word.h":    `#define WORD "late"`,
		"main/part.c":         `#define PART "1"`,
	})
	p.shows(p.dir, "late1")
	p.write(files{"main/part.c": `#define PART "2"`})
	p.shows(p.dir, "late2")
	p.write(files{"main/word.h": `#define WORD "early"`})
	p.shows(p.dir, "early2")
}

func TestCMakeReadsTheProject(t *testing.T) {
	p := newProject(t, files{
		"CMakeLists.txt": "project(Small)\nidf_build_set_property(COMPILE_DEFINITIONS [[TOP=\"top \"]] APPEND)",
		"main/CMakeLists.txt": `if(CONFIG_SPIRAM)
				set(unwanted broken.c)
			endif()
			idf_component_register(SRC_DIRS . "more files" EXCLUDE_SRCS ${unwanted} INCLUDE_DIRS . $ENV{HOME}/elsewhere/../../../..)
			target_compile_options(${COMPONENT_LIB} PRIVATE -mlongcalls -DOWN="own ")`,
		"main/broken.c":                    "#error",
		"main/more files/one.c":            "int one(void) { return 1; }",
		"main/main.c":                      "#include \"part.h\"\nint one(void), (*both[])(void) = {one, two};\n" + says("TOP OWN PART"),
		"components/part/CMakeLists.txt":   "idf_component_register(SRCS two.c INCLUDE_DIRS include)",
		"components/part/include/part.h":   "int two(void);\n#define PART \"part\"",
		"components/part/two.c":            "#ifdef OWN\n#error\n#endif\nint two(void) { return 2; }",
		"managed_components/other/other.c": "#error",
	})
	p.shows(p.dir, "top own part")
}

func TestATeamSuppliesWhatThePortLacks(t *testing.T) {
	p := newProject(t, files{
		"main/main.c":           "#include \"esp_timer.h\"\nint tasks, running;\nvoid *used[] = {esp_timer_dump, esp_timer_stop};\n" + says("SUPPLIED"),
		"meshbench/esp_timer.h": "#include_next \"esp_timer.h\"\n#define SUPPLIED \"ours\"\nvoid esp_timer_dump(void);",
		"meshbench/timer.c":     "void esp_timer_dump(void) {}\nint esp_timer_stop(void *timer) { return 0; }",
	})
	p.shows(p.dir, "ours")
}

func TestTheProjectsOwnLuaComesFirst(t *testing.T) {
	testenv.Lua(t)
	p := newProject(t, files{
		"main/main.c":            "#if __has_include(\"lua.h\")\n#include \"lua.h\"\nvoid *used = lua_close;\n#endif\n" + says("LUA_VERSION_MAJOR"),
		"main/idf_component.yml": "dependencies:\n  georgik/lua: \"^7.1.0~7\"\n",
	})
	p.Expect(p.shows(p.dir, "5")).To(And(
		HaveField("Lua", MatchRegexp(`^Lua 5\.\d\.\d+ \(the system's\)$`)),
		HaveField("Notes", ConsistOf(ContainSubstring("the project asks for 7.1"))),
	))
	p.write(files{"main/newer.c": "#include \"lua.h\"\nvoid f(void) { lua_newer(); }"})
	p.Expect(p.refusal(p.host())).To(ContainSubstring("the project asks for 7.1"))

	const lua = "managed_components/georgik__lua/"
	p.write(files{
		"main/newer.c":         "",
		lua + "CMakeLists.txt": "idf_component_register(SRCS lua/lstate.c INCLUDE_DIRS lua)",
		lua + "lua/lstate.c":   "void lua_close(void) {}",
		lua + "lua/lua.h":      "#define LUA_VERSION_MAJOR \"7\"\n#define LUA_VERSION_MINOR_N 1\n#define LUA_VERSION_RELEASE_N 0\nvoid lua_close(void);",
	})
	p.Expect(p.shows(p.dir, "7")).To(And(HaveField("Lua", "Lua 7.1.0 (the project's)"), HaveField("Notes", BeEmpty())))
}

// A cache of its own makes this the one cold build, so it also has two runs race, after one that was cut short.
func TestRunsShareACacheThatHoldsNoSecret(t *testing.T) {
	const secret = "sk-the-users-own"
	p := newProject(t, files{
		"main/espagent_secrets.h": `#define ESPAGENT_SECRET_WIFI_PASS "` + secret + "\"\n#define OTHER \"" + secret + `"`,
		"main/CMakeLists.txt":     "idf_component_register(SRCS main.c)\nadd_definitions(-DESPAGENT_SECRET_AMAP_KEY=\"" + secret + "\")",
		"main/main.c":             "#include \"espagent_config.h\"\n#ifndef OTHER\n#define OTHER\n#endif\n" + says("ESPAGENT_SECRET_WIFI_PASS ESPAGENT_SECRET_NEW_TOKEN OTHER"),
	})
	p.write(files{header: read(p.WithT, p.dir, header) + "#define ESPAGENT_SECRET_NEW_TOKEN \\\n\"" + secret + "\"\n"})
	host := p.host()
	host.Cache = filepath.Join(t.TempDir(), "a cache")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cut := make(chan error, 1)
	go func() {
		_, err := host.Build(ctx)
		cut <- err
	}()
	p.Eventually(filepath.Glob, time.Minute).WithArguments(filepath.Join(host.Cache, "build-entries/*")).ShouldNot(BeEmpty())
	cancel()
	p.Expect(<-cut).To(MatchError(context.Canceled))

	var runs sync.WaitGroup
	var results [2]*build.Compiled
	var errs [2]error
	for i := range results {
		runs.Go(func() { results[i], errs[i] = host.Build(t.Context()) })
	}
	runs.Wait()
	p.Expect(errs).To(HaveEach(Succeed()))
	p.Expect(results[0]).To(Equal(results[1]))
	p.Expect(p.constants(results[0].Plain[wire.Sensor])).To(ContainSubstring("<meshbench-wifi>"))
	for name, text := range contents(p.WithT, host.Cache) {
		p.Expect(strings.Contains(text, secret)).To(BeFalse(), name)
	}
}

// BenchmarkHostBuild compiles all roles of the source in ESPAGENT_SRC.
func BenchmarkHostBuild(b *testing.B) {
	if os.Getenv("ESPAGENT_SRC") == "" {
		b.Skip("needs the firmware's source in ESPAGENT_SRC")
	}
	g, host := NewWithT(b), build.Host{Source: b.TempDir(), Roles: wire.Roles()}
	g.Expect(os.CopyFS(host.Source, os.DirFS(os.Getenv("ESPAGENT_SRC")))).To(Succeed())
	edited := filepath.Join(host.Source, "main/agent/agent_loop.c")
	text := read(g, edited)
	measure := func(name string, before func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				before()
				NewWithT(b).Expect(host.Build(b.Context())).Error().NotTo(HaveOccurred())
			}
		})
	}
	measure("cold", func() { host.Cache = b.TempDir() })
	measure("unchanged", func() {})
	measure("edited", func() {
		g.Expect(os.WriteFile(edited, fmt.Appendf(nil, "%s\nint edit_%d;\n", text, time.Now().UnixNano()), 0o600)).To(Succeed())
	})
}
