package build

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"meshbench/firmware/subprocess"
)

// recipe is in every key of the cache. It goes up when the same inputs and flags are made to give another output.
const recipe = "1"

// compiler is the program that CC names.
type compiler struct {
	command []string
	// name is such as "gcc 12.2.0".
	name  string
	clang bool
	// id stands for it in the cache's keys.
	id string
}

func findCompiler(ctx context.Context) (compiler, error) {
	c := compiler{command: strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))}
	program, err := exec.LookPath(c.command[0])
	if err != nil {
		return c, fmt.Errorf("a C compiler is needed, and there is no %s; install gcc or clang (Debian: apt install build-essential), or name one in CC", c.command[0])
	}
	if c.command[0], err = filepath.Abs(program); err != nil {
		return c, err
	}
	predefined, err := output(ctx, c.cmd(ctx, []string{"-dM", "-E", "-x", "c", "-include", "stdlib.h", os.DevNull}))
	if err != nil {
		return c, fmt.Errorf("%s cannot compile C; install the C library's headers (Debian: apt install build-essential): %s", program, subprocess.Tail(err.Error(), 1))
	}
	c.id = digest(recipe, strings.Join(c.command[1:], " "), predefined, os.Getenv("CPATH"), os.Getenv("C_INCLUDE_PATH"))
	c.clang = defined(predefined, "__clang__") != ""
	family, parts := "gcc", []string{"__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"}
	if c.clang {
		family, parts = "clang", []string{"__clang_major__", "__clang_minor__", "__clang_patchlevel__"}
	}
	if defined(predefined, parts[0]) == "" || defined(predefined, "__linux__") == "" || defined(predefined, "__LP64__") == "" {
		return c, fmt.Errorf("%s is not a gcc or clang for 64-bit Linux; name one that is in CC", strings.Join(c.command, " "))
	}
	c.name = fmt.Sprintf("%s %s.%s.%s", family, defined(predefined, parts[0]), defined(predefined, parts[1]), defined(predefined, parts[2]))
	return c, nil
}

// defined finds a macro's value in C text.
func defined(text, name string) string {
	if match := regexp.MustCompile(`#define\s+` + name + `\s+(\S+)`).FindStringSubmatch(text); match != nil {
		return strings.Trim(match[1], `"`)
	}
	return ""
}

func (c compiler) cmd(ctx context.Context, arguments ...[]string) *exec.Cmd {
	return exec.CommandContext(ctx, c.command[0], append(slices.Clone(c.command[1:]), slices.Concat(arguments...)...)...)
}

// dialect makes the host's C like the chip's, and undoes what distributions turn on.
func dialect() []string {
	return []string{
		"-funsigned-char", "-fno-pie", "-fno-common", "-fno-stack-protector", "-fasynchronous-unwind-tables", "-fno-omit-frame-pointer",
		"-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-I" + supportDir + "/include",
	}
}

// firmwareFlags are for the user's code. Without optimisation, each block belongs to its own
// lines, and a defect is blamed on the same function in every kind of build.
func (c compiler) firmwareFlags() []string {
	own := []string{"-fsanitize-coverage=trace-pc"}
	if c.clang {
		// GNU ld misreads its DWARF 5.
		own = []string{"-fsanitize-coverage=trace-pc,bb,no-prune", "-fdebug-default-version=4", "-Wno-error=incompatible-pointer-types-discards-qualifiers"}
	}
	return slices.Concat(dialect(), []string{
		"-std=gnu2x", "-g1", "-O0",
		"-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types", "-DESP_PLATFORM",
		"-include" + supportDir + "/include/sdkconfig.h", // as ESP-IDF's C library does
		"-Wno-builtin-macro-redefined", `-D__DATE__="Jan  1 2026"`, `-D__TIME__="00:00:00"`, `-D__TIMESTAMP__="Thu Jan  1 00:00:00 2026"`,
	}, own)
}

func portFlags() []string { return append(dialect(), "-std=gnu17", "-O2") }

// variant is the flags by which the plain and the sanitized programs differ.
type variant struct{ firmware, port, link []string }

func plain(static bool) variant {
	if static {
		return variant{link: []string{"-static"}}
	}
	return variant{link: []string{"-Wl,--emit-relocs"}} // package coverage finds the blocks by them
}

func sanitized() variant {
	const sanitizers = "-fsanitize=address,undefined"
	return variant{
		firmware: []string{sanitizers, "-fsanitize-recover=address,undefined"},
		port:     []string{"-DPORT_SANITIZED=1"},
		link:     []string{sanitizers},
	}
}
