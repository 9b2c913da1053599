package build

import (
	"bytes"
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
	// version is such as "5.4.4".
	name, version string
	// archive is the system's library. It is empty if Lua is compiled with the firmware.
	archive string
	flags   []string
	// id stands for the system's library in the cache's keys.
	id string
}

var (
	includesLua = regexp.MustCompile(`include\s*\(?\s*["<]lua\.h[">]`)
	asksForLua  = regexp.MustCompile(`/lua["']?:\s*(?:version:\s*)?["']?[\^~>=]*(\d+\.\d+)`)
)

func isLuaHeader(name string) bool { return path.Base(name) == "lua.h" }

// findLua insists on a Lua for a project that mentions one. The firmware tests for
// the header, and would otherwise be built without its Lua in silence.
func (w *workspace) findLua(ctx context.Context) (lua, error) {
	names := w.project.names()
	if i := slices.IndexFunc(names, isLuaHeader); i >= 0 {
		version := luaVersion(string(w.project[names[i]]))
		return lua{name: "Lua " + version + " (the project's)", version: version}, nil
	}
	if !slices.ContainsFunc(names, func(name string) bool {
		return bytes.Contains(w.project[name], []byte("lua.h")) && includesLua.Match(w.project[name])
	}) {
		return lua{}, nil
	}
	for _, module := range []string{"lua5.5", "lua-5.5", "lua5.4", "lua-5.4", "lua"} {
		if found, err := systemLua(ctx, module); err == nil {
			return found, nil
		}
	}
	return lua{}, errors.New("the firmware needs Lua 5.4 or later, as a static library; install it (Debian: apt install liblua5.4-dev pkg-config), or have `idf.py reconfigure` fetch the project's own")
}

func systemLua(ctx context.Context, module string) (lua, error) {
	answer, err := output(ctx, exec.CommandContext(ctx, "pkg-config", "--keep-system-cflags", "--keep-system-libs", "--cflags-only-I", "--libs", module+" >= 5.4"))
	if err != nil {
		return lua{}, err
	}
	words := map[string][]string{}
	for word := range strings.FieldsSeq(answer) {
		words[word[:2]] = append(words[word[:2]], word[2:])
	}
	libdir, err := output(ctx, exec.CommandContext(ctx, "pkg-config", "--variable=libdir", module))
	if err != nil || len(words["-I"]) == 0 || len(words["-l"]) == 0 {
		return lua{}, cmp.Or(err, errors.ErrUnsupported)
	}
	found := lua{archive: filepath.Join(libdir, "lib"+words["-l"][0]+".a"), flags: []string{"-I" + words["-I"][0]}}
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

func (l lua) notes(project tree) []string {
	match := asksForLua.FindSubmatch(project[mainDir+"/idf_component.yml"])
	if l.archive == "" || match == nil || strings.HasPrefix(l.version, string(match[1])+".") {
		return nil
	}
	return []string{fmt.Sprintf("The project asks for Lua %s, and was built with the system's %s. `idf.py reconfigure` fetches its own, which is then used.", match[1], l.version)}
}
