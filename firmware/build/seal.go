package build

import (
	"cmp"
	"context"
	"debug/elf"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	entryPoint   = "app_main"
	sealedPrefix = "sealed_"
)

//go:embed harmless.txt
var harmlessList string

var (
	comments = regexp.MustCompile(`#.*`)
	// compilerSupport matches what compilers call by themselves: the sanitizers, and arithmetic.
	compilerSupport = regexp.MustCompile(`^(__(asan|ubsan|aarch64)_|__(start|stop)_asan_|__[a-z]+[sdtx][ifc][234]?$)`)
	// glibcAlias matches other names for the same function.
	glibcAlias = regexp.MustCompile(`^__isoc\d\d_|64$`)
	// fortified matches a function with added arguments, which the port's cannot stand for.
	fortified    = regexp.MustCompile(`^__(\w+)_chk$`)
	earlySection = regexp.MustCompile(`^\.(preinit_array|init$|ctors\.)`)
)

// seal leaves the firmware's object no way to the host. It gets the port's
// sealed_X for the C library's X, and otherwise only what is harmless. Its own names
// become local, so that none replaces one of the port's or the library's. The imports
// that it cannot have are returned.
func (w *workspace) seal(ctx context.Context, object, port string) (lacking []string, err error) {
	own, imports, err := symbols(object)
	if err != nil {
		return nil, err
	}
	if !own[entryPoint] {
		return nil, errors.New("the firmware has no " + entryPoint)
	}
	if err := refuseEarlyCode(object); err != nil {
		return nil, err
	}
	offered, _, err := symbols(port)
	if err != nil {
		return nil, err
	}
	harmless := strings.Fields(comments.ReplaceAllString(harmlessList, ""))
	arguments := []string{"--keep-global-symbol=" + entryPoint, object}
	for _, name := range imports {
		plain := glibcAlias.ReplaceAllString(name, "")
		switch {
		case offered[sealedPrefix+name]:
			arguments = append(arguments, "--redefine-sym="+name+"="+sealedPrefix+name)
		case offered[sealedPrefix+plain]:
			arguments = append(arguments, "--redefine-sym="+name+"="+sealedPrefix+plain)
		case offered[name], compilerSupport.MatchString(name), slices.Contains(harmless, fortified.ReplaceAllString(plain, "$1")):
		default:
			lacking = append(lacking, name)
		}
	}
	return lacking, w.objcopy(ctx, arguments)
}

// refuseEarlyCode names what the loader would run before the port's constructor has sealed the process.
func refuseEarlyCode(object string) error {
	file, err := elf.Open(object)
	if err != nil {
		return err
	}
	defer file.Close()
	const refusal = "the firmware has %s %s, which would run before the process is sealed; use a constructor"
	for _, section := range file.Sections {
		if earlySection.MatchString(section.Name) {
			return fmt.Errorf(refusal, "a section", section.Name)
		}
	}
	all, err := file.Symbols()
	for _, symbol := range all {
		if elf.ST_TYPE(symbol.Info) == elf.STT_GNU_IFUNC {
			return fmt.Errorf(refusal, "a resolver for", symbol.Name)
		}
	}
	return err
}

// gap names each lacking import with the first file that uses it. Objects are in the order of their units.
func (w *workspace) gap(lacking []string, units []unit, objects []string) error {
	users := map[string]string{}
	for i, u := range slices.Backward(units) {
		_, imports, _ := symbols(objects[i]) // it has just been linked
		for _, name := range imports {
			users[name] = filepath.Join(w.source.Dir, u.name)
		}
	}
	var lines []string
	for _, name := range slices.Sorted(slices.Values(lacking)) {
		lines = append(lines, fmt.Sprintf("%s uses %s, which neither the project nor meshbench's port defines", cmp.Or(users[name], "Lua"), name))
	}
	return fmt.Errorf("%s\n\nWhat ESP-IDF has is a gap in the port, and no fault of the firmware's. %s", strings.Join(lines, "\n"), supplyIt)
}

// objcopy renames in several passes where it has to, as one pass gives a new name only once.
func (w *workspace) objcopy(ctx context.Context, arguments []string) error {
	var now, later []string
	targets := map[string]bool{}
	for _, argument := range arguments {
		if _, target, renames := strings.Cut(argument, "="+sealedPrefix); renames && targets[target] {
			later = append(later, argument)
		} else {
			now, targets[target] = append(now, argument), true
		}
	}
	if err := w.run(ctx, exec.CommandContext(ctx, "objcopy", now...)); err != nil || len(later) == 0 {
		return err
	}
	return w.objcopy(ctx, append(arguments[:2:2], later...))
}

// symbols reads the global names that an object defines, and those that it needs.
func symbols(object string) (defined map[string]bool, imports []string, err error) {
	file, err := elf.Open(object)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	all, err := file.Symbols()
	defined = map[string]bool{}
	for _, symbol := range all {
		switch {
		case elf.ST_BIND(symbol.Info) == elf.STB_LOCAL:
		case symbol.Section == elf.SHN_UNDEF:
			imports = append(imports, symbol.Name)
		default:
			defined[symbol.Name] = true
		}
	}
	return defined, imports, err
}
