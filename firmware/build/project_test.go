package build_test

import (
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/build"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
)

// files are a project's, by their names.
type files map[string]string

// project is a small firmware in a folder with an awkward name. Its builds share
// the user's own cache, which keeps the port's objects between tests.
type project struct {
	*WithT
	t   *testing.T
	dir string
}

// says is C that leaves a string in the executable.
func says(text string) string {
	return "#include <stdio.h>\n#include \"espagent_config.h\"\nvoid app_main(void) { puts(\"<\" " + text + " \">\"); }\n"
}

func newProject(t *testing.T, changes files) project {
	t.Helper()
	testenv.Program(t, "cc")
	testenv.Program(t, "cmake")
	p := project{NewWithT(t), t, filepath.Join(t.TempDir(), "my $firmware@home, 固件")}
	p.Expect(os.CopyFS(p.dir, os.DirFS("testdata/project"))).To(Succeed())
	p.write(files{
		"CMakeLists.txt":      "include($ENV{IDF_PATH}/tools/cmake/project.cmake)\nproject(Small)\nspiffs_create_partition_image(spiffs spiffs_data)\n",
		"main/CMakeLists.txt": "idf_component_register(SRC_DIRS . INCLUDE_DIRS . REQUIRES nvs_flash)\n",
		"main/main.c":         says(`"first"`),
		"sdkconfig.defaults":  "CONFIG_SPIRAM=y\n",
	})
	p.write(changes)
	return p
}

func (p project) write(changes files) {
	for name, text := range changes {
		p.Expect(os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o700)).To(Succeed())
		p.Expect(os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600)).To(Succeed())
	}
}

func (p project) host() build.Host { return build.Host{Source: p.dir, Roles: []wire.Role{wire.Sensor}} }

func (p project) build(host build.Host) *build.Compiled {
	p.t.Helper()
	compiled, err := host.Build(p.t.Context())
	if err != nil {
		p.t.Fatal(err)
	}
	return compiled
}

// constants are the strings in a program.
func (p project) constants(program string) string {
	file, err := elf.Open(program)
	p.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	data, err := file.Section(".rodata").Data()
	p.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

// shows builds a source, and insists that it says a text.
func (p project) shows(source, text string) *build.Compiled {
	p.t.Helper()
	host := p.host()
	host.Source = source
	compiled := p.build(host)
	p.Expect(strings.Contains(p.constants(compiled.Plain[wire.Sensor]), "<"+text+">")).To(BeTrue(), "the program says %q", text)
	return compiled
}

func (p project) git(arguments ...string) string {
	cmd := exec.Command(testenv.Program(p.t, "git"), append([]string{"-C", p.dir, "-c", "user.name=A", "-c", "user.email=a@example.test"}, arguments...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := cmd.CombinedOutput()
	p.Expect(err).NotTo(HaveOccurred(), string(output))
	return strings.TrimSpace(string(output))
}

func (p project) commit(subject string) (hash string) {
	p.git("add", ".")
	p.git("commit", "--message", subject)
	return p.git("rev-parse", "HEAD")
}

// contents has every file under a folder, with the time that it was written.
func contents(g *WithT, dir string) files {
	all := files{}
	g.Expect(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		all[path] = info.ModTime().String() + read(g, path)
		return err
	})).To(Succeed())
	return all
}

// onlyPrograms leaves nothing on the PATH but these, and what a compiler runs.
func onlyPrograms(t *testing.T, names ...string) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range append(names, "as", "ld", "objcopy") {
		NewWithT(t).Expect(os.Symlink(testenv.Program(t, name), filepath.Join(dir, name))).To(Succeed())
	}
	t.Setenv("PATH", dir)
}

// countingCompiler sets CC to one that notes its calls. The function returns, and forgets, those so far.
func countingCompiler(t *testing.T) func() string {
	t.Helper()
	g, cc := NewWithT(t), filepath.Join(t.TempDir(), "cc")
	g.Expect(os.WriteFile(cc, []byte("#!/bin/sh\necho \"$*\" >>\"$0.calls\"\nexec cc \"$@\"\n"), 0o700)).To(Succeed())
	t.Setenv("CC", cc)
	return func() string {
		defer os.Remove(cc + ".calls")
		return read(g, cc+".calls")
	}
}
