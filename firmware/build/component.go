package build

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed components.cmake
var componentsScript []byte

// component is a folder of the project's that is compiled.
type component struct {
	dir     string
	sources []string
	// public flags are for every component, private ones for this one.
	public, private []string
}

// components has CMake read the project's own components, and adds its extras.
func (w *workspace) components(ctx context.Context) ([]component, error) {
	dirs := []string{mainDir}
	for _, name := range w.project.names() {
		if dir, file := path.Split(name); file == cmakeLists && (path.Dir(path.Dir(name)) == componentsDir || dir == managedLuaDir+"/") {
			dirs = append(dirs, path.Clean(dir))
		}
	}
	// A list may glob for sources, but does not read them.
	lists := w.project.where(func(name string) bool { return path.Ext(name) != ".c" })
	key := digest(append(w.project.names(), lists.digest(), w.support.digest())...)
	listing, err := w.cache.read(key, func(out string) error {
		if _, err := exec.LookPath("cmake"); err != nil {
			return errors.New("CMake is needed to read the project's list of sources; install it (Debian: apt install cmake)")
		}
		cmd := exec.CommandContext(ctx, "cmake", "-DOUT="+out, "-DCOMPONENTS="+strings.Join(dirs, ";"), "-P", supportDir+"/components.cmake")
		cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // what it could read there is in no key
		return w.run(ctx, cmd)
	})
	if err != nil {
		return nil, err
	}
	components, err := w.parseComponents(string(listing))
	extras := component{dir: extrasDir, public: []string{"-I" + extrasDir}}
	for _, name := range w.project.names() {
		if strings.HasPrefix(name, extrasDir+"/") && path.Ext(name) == ".c" {
			extras.sources = append(extras.sources, name)
		}
	}
	return append(components, extras), err
}

func (w *workspace) parseComponents(listing string) ([]component, error) {
	var components []component
	var c *component
	for line := range strings.Lines(listing) {
		kind, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch name := path.Clean(value); kind {
		case "component":
			components = append(components, component{dir: name})
			c = &components[len(components)-1]
		case "source":
			if !slices.Contains(c.sources, name) && path.Ext(name) != ".h" {
				c.sources = append(c.sources, name)
			}
		case "exclude":
			c.sources = slices.DeleteFunc(c.sources, func(source string) bool { return source == name })
		case "include":
			c.public = append(c.public, "-I"+name)
		case "private-include":
			c.private = append(c.private, "-I"+name)
		case "define":
			c.public = append(c.public, "-D"+value)
		case "private-define":
			c.private = append(c.private, "-D"+value)
		}
	}
	for _, c := range components {
		if err := w.checkSources(c); err != nil {
			return nil, fmt.Errorf("%s %w", filepath.Join(w.source.dir, c.dir, cmakeLists), err)
		}
	}
	return components, nil
}

func (w *workspace) checkSources(c component) error {
	if c.dir == mainDir && len(c.sources) == 0 {
		return errors.New("gives idf_component_register no sources")
	}
	for _, name := range c.sources {
		if !w.project.has(name) {
			return fmt.Errorf("lists %s, which is not a file in %s/ or %s/", name, mainDir, componentsDir)
		}
		if path.Ext(name) != ".c" {
			return fmt.Errorf("lists %s, and meshbench compiles only C", name)
		}
	}
	return nil
}
