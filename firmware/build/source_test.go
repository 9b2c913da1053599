package build_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/build"
)

func TestARevisionIsBuiltWithoutTheWorkTree(t *testing.T) {
	p := newProject(t, files{".gitattributes": "*.c export-ignore"})
	p.git("init", "..") // the project is one folder of its repository
	first := p.commit("Say first")
	p.git("tag", "v1@old")
	clean := p.shows(p.dir, "first")
	p.Expect(clean).To(And(HaveField("Label", "Small@"+first[:7]), HaveField("Commit", first), HaveField("Subject", "Say first")))

	p.write(files{"main/main.c": says(`"second"`)})
	second := p.commit("Say second")
	p.write(files{"reports/runs/report.json": "", "main/espagent_secrets.h": "changed"})
	p.Expect(p.shows(p.dir, "second").Dirty).To(BeFalse())
	p.write(files{"main/main.c": says(`"third"`)})

	repository := filepath.Dir(p.dir)
	t.Setenv("GIT_INDEX_FILE", filepath.Join(repository, "a hook's"))
	before := contents(p.WithT, repository)
	p.Expect(p.shows(p.dir, "third")).To(And(HaveField("Label", "Small@"+second[:7]+"-dirty"), HaveField("Dirty", true)))
	for _, revision := range []string{"HEAD~", "v1@old", "HEAD@{1}", first[:8]} {
		p.Expect(p.shows(p.dir+"@"+revision, "first")).To(Equal(clean))
	}
	p.Expect(contents(p.WithT, repository)).To(Equal(before))

	for _, revision := range []string{"v2", "", "--all"} {
		p.Expect(build.Host{Source: p.dir + "@" + revision}.Build(t.Context())).Error().To(MatchError(p.dir + ` has no revision "` + revision + `"`))
	}
}

func TestARevisionHasItsSubmodulesAsTheyWere(t *testing.T) {
	p := newProject(t, files{
		"main/main.c":                    `#include "word.h"` + "\n" + says("WORD"),
		"components/word/CMakeLists.txt": "idf_component_register(INCLUDE_DIRS .)",
		"components/word/word.h":         `#define WORD "first"`,
	})
	submodule := p
	submodule.dir = filepath.Join(p.dir, "components/word")
	submodule.git("init")
	submodule.commit("Say first")
	p.git("init", "..")
	p.commit("Take the first word")
	submodule.write(files{"word.h": `#define WORD "second"`})
	submodule.commit("Say second")
	p.shows(p.dir+"@HEAD", "first")

	p.Expect(os.RemoveAll(filepath.Join(submodule.dir, ".git"))).To(Succeed())
	p.Expect(p.refusal(build.Host{Source: p.dir + "@HEAD"})).To(HavePrefix("the submodule DIR/components/word cannot be read"))
}

func TestSDKConfigCountsUnlessGitIgnoresIt(t *testing.T) {
	p := newProject(t, files{
		"main/main.c":        says("CONFIG_WORD"),
		"sdkconfig.defaults": `CONFIG_WORD="default"`,
		"sdkconfig":          `CONFIG_WORD="saved"`,
	})
	id := p.build(build.Host{Source: p.dir}).ID
	p.git("init")
	p.commit("Check sdkconfig in")
	p.Expect(p.build(build.Host{Source: p.dir}).ID).To(Equal(id))

	p.git("rm", "--cached", "sdkconfig")
	p.write(files{".gitignore": "sdkconfig"})
	p.commit("Ignore sdkconfig")
	ignored := p.build(build.Host{Source: p.dir})
	p.Expect(ignored.ID).To(And(Not(Equal(id)), Equal(p.build(build.Host{Source: p.dir + "@HEAD"}).ID)))
	p.Expect(ignored.Notes).To(ConsistOf(ContainSubstring("Git ignores sdkconfig")))
}

func TestASnapshotHasNoLinkAndNoSecret(t *testing.T) {
	p, snapshot := newProject(t, files{"shared.c": says(`"the user's"`)}), t.TempDir()
	p.Expect(os.RemoveAll(filepath.Join(p.dir, "main/main.c"))).To(Succeed())
	p.Expect(os.Symlink(filepath.Join(p.dir, "shared.c"), filepath.Join(p.dir, "main/main.c"))).To(Succeed())
	before := contents(p.WithT, p.dir)

	p.Expect(build.Snapshot(t.Context(), p.dir, snapshot)).To(Succeed())
	p.Expect(os.ReadFile(filepath.Join(snapshot, "main/main.c"))).To(ContainSubstring("the user's"))
	p.Expect(filepath.Join(snapshot, "main/espagent_secrets.h")).NotTo(BeAnExistingFile())
	p.Expect(os.WriteFile(filepath.Join(snapshot, "main/main.c"), nil, 0o600)).To(Succeed())
	p.Expect(contents(p.WithT, p.dir)).To(Equal(before))
}

func TestIsSource(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	g.Expect(os.Mkdir("a@b", 0o700)).To(Succeed())
	g.Expect(os.WriteFile("file", nil, 0o600)).To(Succeed())
	for name, want := range map[string]bool{
		".": true, ".@main": true, "a@b": true, "a@b@origin/main@{1}": true,
		"": false, "@main": false, "a": false, "a@c": false, "file": false, "file@main": false, "image@sha256:00": false,
	} {
		g.Expect(build.IsSource(name)).To(Equal(want), name)
	}
}
