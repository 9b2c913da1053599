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

// layout is what the project's CMake files say.
type layout struct {
	name string
	// components starts with the project's own folder, which has no sources.
	components []component
}

// component is a folder of the project's that is compiled.
type component struct {
	dir     string
	sources []string
	// public flags are for every component, private ones for this one.
	public, private []string
}

// readLayout has CMake read the project and its own components, and adds its extras.
func (w *workspace) readLayout(ctx context.Context) (layout, error) {
	dirs := []string{mainDir}
	extras := component{dir: extrasDir, public: []string{"-I" + extrasDir}}
	for _, name := range w.project.names() {
		dir := path.Dir(name)
		if path.Base(name) == cmakeLists && (path.Dir(dir) == componentsDir || dir == managedLuaDir) {
			dirs = append(dirs, dir)
		}
		if strings.HasPrefix(name, extrasDir+"/") && path.Ext(name) == ".c" {
			extras.sources = append(extras.sources, name)
		}
	}
	// A list may glob for sources, but does not read them.
	lists := w.project.where(func(name string) bool { return path.Ext(name) != ".c" })
	listing, err := w.cache.read(digest(append(w.project.names(), lists.digest(), w.support.digest())...), func(out string) error {
		if _, err := exec.LookPath("cmake"); err != nil {
			return errors.New("CMake is needed to read the project's list of sources; install it (Debian: apt install cmake)")
		}
		cmd := exec.CommandContext(ctx, "cmake", "-DOUT="+out, "-DCOMPONENT_FOLDERS="+strings.Join(dirs, ";"), "-P", supportDir+"/components.cmake")
		cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // what it could read there is in no key
		if err := w.run(ctx, cmd); err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\nCall Stack")
			return errors.New(reason)
		}
		return nil
	})
	if err != nil {
		return layout{}, err
	}
	l, err := w.parseLayout(string(listing))
	l.components = append(l.components, extras)
	return l, err
}

func (w *workspace) parseLayout(listing string) (l layout, err error) {
	var c *component
	for line := range strings.Lines(listing) {
		kind, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch kind {
		case "project":
			l.name = value
		case "component":
			l.components = append(l.components, component{dir: value})
			c = &l.components[len(l.components)-1]
		default:
			if err := c.add(kind, value); err != nil {
				return l, w.blame(*c, err)
			}
		}
	}
	if l.name == "" {
		return l, w.blame(l.components[0], errors.New("calls no project()"))
	}
	// Before project(), a definition is for every component.
	l.components[0].public = append(l.components[0].public, l.components[0].private...)
	for _, c := range l.components {
		if err := c.check(w.project); err != nil {
			return l, w.blame(c, err)
		}
	}
	return l, nil
}

func (w *workspace) blame(c component, err error) error {
	return fmt.Errorf("%s %w", filepath.Join(w.source.Dir, c.dir, cmakeLists), err)
}

func (c *component) add(kind, value string) error {
	flags := &c.public
	if rest, private := strings.CutPrefix(kind, "private-"); private {
		kind, flags = rest, &c.private
	}
	switch name := path.Clean(value); kind {
	case "source":
		if !slices.Contains(c.sources, name) && path.Ext(name) != ".h" {
			c.sources = append(c.sources, name)
		}
	case "exclude":
		c.sources = slices.DeleteFunc(c.sources, func(source string) bool { return source == name })
	case "define":
		*flags = append(*flags, "-D"+value)
	case "include":
		if top, _, _ := strings.Cut(name, "/"); !slices.Contains([]string{".", "..", "managed_components"}, top) && !slices.Contains(inputs(), top) {
			return fmt.Errorf("takes headers from %s, and meshbench reads only %s/ and %s/", name, mainDir, componentsDir)
		}
		if filepath.IsLocal(name) { // any other is ESP-IDF's
			*flags = append(*flags, "-I"+name)
		}
	case "spiffs":
		if name != spiffsDir {
			return fmt.Errorf("flashes %s, and meshbench reads only %s", name, spiffsDir)
		}
	case "defaults":
		if !slices.Contains(sdkconfigFiles(), name) {
			return fmt.Errorf("takes CONFIG_ values from %s, and meshbench reads only %s", name, strings.Join(sdkconfigFiles(), ", "))
		}
	}
	return nil
}

func (c *component) check(project tree) error {
	if c.dir == mainDir && len(c.sources) == 0 {
		return errors.New("gives idf_component_register no sources")
	}
	for _, name := range c.sources {
		if !project.has(name) {
			return fmt.Errorf("lists %s, which is not a file in %s/ or %s/", name, mainDir, componentsDir)
		}
		if path.Ext(name) != ".c" {
			return fmt.Errorf("lists %s, and meshbench compiles only C", name)
		}
	}
	return nil
}
