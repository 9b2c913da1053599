package build

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestTheCacheKeepsWhatIsRecentOrInUse(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	open := func() *cache {
		c, err := openCache(t.Context(), dir)
		g.Expect(err).NotTo(HaveOccurred())
		c.limit = 20
		return c
	}
	put := func(c *cache, key string) string {
		path, err := c.get(key, func(path string) error { return os.WriteFile(path, make([]byte, 10), 0o600) })
		g.Expect(err).NotTo(HaveOccurred())
		return path
	}
	first, other := open(), open()
	for age, key := range []string{"newest", "old", "used again", "pinned"} {
		g.Expect(os.Chtimes(put(first, key), time.Time{}, time.Now().Add(-time.Duration(age+1)*time.Hour))).To(Succeed())
	}
	g.Expect(pin(filepath.Join(first.entries, "pinned"))).To(Succeed())
	first.close()
	g.Expect(os.ReadDir(first.entries)).To(HaveLen(4), "another build is running")

	g.Expect(other.get("half made", func(path string) error {
		return errors.Join(os.WriteFile(path, nil, 0o600), errors.New("killed"))
	})).Error().To(HaveOccurred())
	g.Expect(other.lock.Close()).To(Succeed()) // as its death would

	last := open()
	put(last, "used again")
	put(last, "added")
	last.close()
	g.Expect(os.ReadDir(last.entries)).To(ConsistOf(HaveField("Name()", "used again"), HaveField("Name()", "added"), HaveField("Name()", "pinned")))
	g.Expect(other.scratch).NotTo(BeADirectory())
}

func TestConfigValuesComeAsInESPIDF(t *testing.T) {
	config, err := readSDKConfig(&source{files: tree{
		"sdkconfig.defaults":         []byte("\ufeffCONFIG_A=1\r\n  CONFIG_B=y\r\nCONFIG_OFF=y\r\nCONFIG_TEXT=\"a \\\" # b\" # c\r\nCONFIG_RED=y"),
		"sdkconfig.defaults.esp32s3": []byte("CONFIG_A=0x20\n# CONFIG_OFF is not set\nCONFIG_SIZE=7\n"),
		"main/CMakeLists.txt":        nil,
		"main/Kconfig.projbuild": []byte(`menu "Ours"
    config SIZE
        int "Size"
        default 1
    config NAME
        string "Name"
        default "off" if OFF
        default "a # b" if B && !OFF && SIZE = 7 # a comment
        default "neither"
        help
            default is what this line is not.
    config ON
        bool "On"
        default y
        select SELECTED
    config HIDDEN
        int
        depends on OFF || !B
        default 1
    if OFF
        config INNER
            def_bool y
    endif
    choice SPEED
        prompt "Speed"
        default FAST
        config SLOW
            bool "Slow"
        config FAST
            bool "Fast"
    endchoice
    choice
        config GREEN
            bool "Green"
        config RED
            bool "Red"
    endchoice
    config COPY
        int
        default SIZE
endmenu`),
	}})
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(config.header())).To(Equal(`#define CONFIG_A 0x20
#define CONFIG_B 1
#define CONFIG_COPY 7
#define CONFIG_FAST 1
#define CONFIG_NAME "a # b"
#define CONFIG_ON 1
#define CONFIG_RED 1
#define CONFIG_SELECTED 1
#define CONFIG_SIZE 7
#define CONFIG_TEXT "a \" # b"
`))
}

func TestARevisionIsSpelledWithItsFoldersFullPath(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "fw")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.Mkdir(dir+"@old", 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for name, want := range map[string]string{
		".": dir, ".@fix/a": dir + "@fix/a", "../fw@HEAD~1": dir + "@HEAD~1", ".@old": dir + "/.@old", "image@sha256:0": "image@sha256:0",
	} {
		if got := Absolute(name); got != want {
			t.Errorf("Absolute(%q) = %q, want %q", name, got, want)
		}
	}
}
