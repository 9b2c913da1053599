package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// lua is the interpreter that the firmware gets. The zero value is none.
type lua struct {
	// name is for the report, and version is such as "5.4.4".
	name, version string
	// archive is the system's library. It is empty if Lua is compiled with the firmware.
	archive string
	flags   []string
	// id stands for the system's library in the cache's keys.
	id string
}

// noLuaDir has empty headers for a system with no Lua. The firmware tests for the
// headers, and would otherwise be built without its Lua in silence.
const noLuaDir = "no-lua"

func isLuaHeader(name string) bool { return path.Base(name) == "lua.h" }

// luaAmong tells which Lua the firmware has, from the files that it read.
func (w *workspace) luaAmong(read []string, system lua) (lua, error) {
	switch i := slices.IndexFunc(read, isLuaHeader); {
	case i < 0:
		return lua{}, nil
	case w.project.has(read[i]):
		version := luaVersion(string(w.project[read[i]]))
		return lua{name: "Lua " + version + " (the project's)", version: version}, nil
	case system.archive == "":
		return lua{}, errors.New("the firmware needs Lua 5.4 or later, as a static library that pkg-config finds; " +
			"install it (Debian: apt install liblua5.4-dev pkg-config), or have `idf.py reconfigure` fetch the project's own")
	default:
		return system, nil
	}
}

// findSystemLua gives headers that come after any of the project's own.
func findSystemLua(ctx context.Context) lua {
	for _, module := range []string{"lua5.5", "lua5.4", "lua"} {
		if found, err := systemLua(ctx, module); err == nil {
			return found
		}
	}
	return lua{flags: []string{"-I" + supportDir + "/" + noLuaDir}}
}

func systemLua(ctx context.Context, module string) (lua, error) {
	answer, err := output(ctx, exec.CommandContext(ctx, "pkg-config", "--keep-system-cflags", "--keep-system-libs", "--cflags-only-I", "--libs", module+" >= 5.4"))
	if err != nil {
		return lua{}, err
	}
	words := map[string][]string{}
	for word := range strings.FieldsSeq(answer) {
		flag := word[:min(2, len(word))]
		words[flag] = append(words[flag], word[len(flag):])
	}
	libdir, err := output(ctx, exec.CommandContext(ctx, "pkg-config", "--variable=libdir", module))
	if err != nil || len(words["-I"]) == 0 || len(words["-l"]) == 0 {
		return lua{}, cmp.Or(err, errors.ErrUnsupported)
	}
	found := lua{archive: filepath.Join(libdir, "lib"+words["-l"][0]+".a"), flags: []string{"-isystem" + words["-I"][0]}}
	header, headerErr := os.ReadFile(filepath.Join(words["-I"][0], "lua.h"))
	archive, err := os.ReadFile(found.archive)
	found.version, found.id = luaVersion(string(header)), digest(header, archive)
	found.name = "Lua " + found.version + " (the system's)"
	return found, errors.Join(headerErr, err)
}

func luaVersion(header string) string {
	var parts []string
	for _, name := range []string{"LUA_VERSION_MAJOR", "LUA_VERSION_MINOR", "LUA_VERSION_RELEASE"} {
		parts = append(parts, cmp.Or(defined(header, name+"_N"), defined(header, name)))
	}
	return strings.Join(parts, ".")
}

var asksForLua = regexp.MustCompile(`/lua["']?:\s*(?:version:\s*)?["']?[\^~>=]*(\d+\.\d+)`)

func (l lua) notes(project tree) []string {
	if l.archive == "" {
		return nil
	}
	asked := "its own"
	if match := asksForLua.FindSubmatch(project[mainDir+"/idf_component.yml"]); match != nil {
		asked = string(match[1])
	}
	return []string{fmt.Sprintf("Lua is the system's %s, with 64-bit numbers, where the project asks for %s, which has 32-bit ones on the chip. "+
		"`idf.py reconfigure` fetches that, and it is then used.", l.version, asked)}
}
