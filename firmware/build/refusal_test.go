package build_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/build"
	"meshbench/firmware/testenv"
)

func (p project) refusal(host build.Host) string {
	p.t.Helper()
	_, err := host.Build(p.t.Context())
	p.Expect(err).To(HaveOccurred())
	return strings.ReplaceAll(err.Error(), p.dir, "DIR")
}

func TestABrokenProjectIsToldWhy(t *testing.T) {
	const gap, list = `(?s).*gap in.* port.* folder meshbench/`, "main/CMakeLists.txt"
	outside := filepath.Join(t.TempDir(), "outside.h")
	NewWithT(t).Expect(os.WriteFile(outside, nil, 0o600)).To(Succeed())
	for want, changes := range map[string]files{
		`(?m)^DIR/main/main.c:2:26: error: .*\n.*return  1 \+;`:        {"main/main.c": "\nint f(void) { return  1 +; }"},
		`from DIR/main/main.c:1:\nDIR/main/a.h:1:\d+: error`:           {"main/main.c": `#include "a.h"`, "main/a.h": "#error mine"},
		`If esp_camera.h is ESP-IDF's` + gap:                           {"main/main.c": `#include "esp_camera.h"`},
		`If esp_camera_init is ESP-IDF's` + gap:                        {"main/main.c": "void app_main(void) { esp_camera_init(); }"},
		`If camera_fb_t is ESP-IDF's` + gap:                            {"main/main.c": "camera_fb_t frame;"},
		`^DIR/main/other.c uses fork, which neither` + gap:             {"main/other.c": "#include <unistd.h>\nvoid *used = fork;"},
		`^DIR/main/other.c uses environ, which`:                        {"main/other.c": "extern char **environ;\nvoid *used = &environ;"},
		`^DIR/meshbench/own.c uses syscall, which`:                     {"meshbench/own.c": "#include <unistd.h>\nvoid *used = syscall;"},
		`incompatible pointer type(?s).*a size_t have 64 bits`:         {"main/other.c": "#include <stddef.h>\nunsigned size;\nsize_t *wider = &size;"},
		`section .preinit_array, which would run before`:               {"main/other.c": `__attribute__((section(".preinit_array"), used)) static void *early;`},
		`resolver for chosen, which would run before`:                  {"main/other.c": `static void *pick(void) { return 0; } void chosen(void) __attribute__((ifunc("pick")));`},
		`^the firmware has no app_main$`:                               {"main/main.c": "int nothing;"},
		`DIR/main/other.c:\d+: .*app_main`:                             {"main/other.c": "void app_main(void) {}"},
		`^DIR/main/main.c includes .*outside.h, which is outside`:      {"main/main.c": `#include "` + outside + `"`},
		`^DIR/sdkconfig.defaults:2: expected CONFIG_NAME=`:             {"sdkconfig.defaults": "\nCONFIG_NAME=unquoted"},
		`^DIR/main/Kconfig:2: meshbench cannot work out "\(A\)"`:       {"main/Kconfig": "config B\n  depends on (A)"},
		`^CMake Error at DIR/main/CMakeLists.txt:2 (?s).*"frobnicate"`: {list: "\nfrobnicate()"},
		`^DIR/main/CMakeLists.txt gives .* no sources$`:                {list: ""},
		`^DIR/main/CMakeLists.txt lists main/gone.c, which is not`:     {list: "idf_component_register(SRCS gone.c)"},
		`lists main/a.cpp, and meshbench compiles only C$`:             {"main/a.cpp": ""},
		`takes headers from include, and meshbench reads only`:         {list: "idf_component_register(SRCS main.c INCLUDE_DIRS ../include)"},
		`^DIR/CMakeLists.txt calls no project\(\)$`:                    {"CMakeLists.txt": ""},
		`^DIR/CMakeLists.txt flashes data, and`:                        {"CMakeLists.txt": "project(a)\nspiffs_create_partition_image(spiffs data)"},
		`^DIR/CMakeLists.txt takes CONFIG_ values from ci.defaults`:    {"CMakeLists.txt": "set(SDKCONFIG_DEFAULTS ci.defaults)\nproject(a)"},
		`^DIR: main/espagent_config.h does not define`:                 {header: ""},
	} {
		p := newProject(t, changes)
		p.Expect(p.refusal(p.host())).To(MatchRegexp(want))
	}
}

func TestWhatIsNoProjectIsNamed(t *testing.T) {
	p := newProject(t, nil)
	for source, want := range map[string]string{
		p.dir + "/main":   "DIR/main is not an ESP-IDF project",
		p.dir + "/absent": "DIR/absent is not a folder",
		p.dir + "@main":   "DIR@main needs a git repository",
	} {
		p.Expect(p.refusal(build.Host{Source: source})).To(HavePrefix(want))
	}
	p.Expect(p.refusal(build.Host{Source: p.dir, Cache: filepath.Join(p.dir, header)})).To(HavePrefix("the build cache cannot be used"))
	p.Expect(os.Remove(filepath.Join(p.dir, header))).To(Succeed())
	p.Expect(p.refusal(p.host())).To(HavePrefix("DIR is not an ESPAgent project"))
}

func TestAMissingToolGetsOneLine(t *testing.T) {
	testenv.Program(t, "cc")
	for install, programs := range map[string][]string{"build-essential": {"cmake"}, "cmake": {"cc"}, "liblua5.4-dev": {"cc", "cmake"}} {
		t.Run(install, func(t *testing.T) {
			p := newProject(t, files{"main/main.c": "#if __has_include(\"lua.h\")\n#include \"lua.h\"\n#endif\n" + says("")})
			host := p.host()
			host.Cache = t.TempDir()
			t.Setenv("CC", "")
			onlyPrograms(t, programs...)
			p.Expect(p.refusal(host)).To(And(ContainSubstring("apt install "+install), Not(ContainSubstring("\n"))))

			if install == "liblua5.4-dev" {
				p.write(files{"main/main.c": says("")})
				host.Roles = nil
				p.Expect(p.build(host).Lua).To(BeEmpty())
			}
		})
	}
}
