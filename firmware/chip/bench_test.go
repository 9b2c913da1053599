package chip_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/board"
	"meshbench/firmware/build"
	"meshbench/firmware/chip"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
)

// patience is the simulated time that a test waits for a line.
const patience = 2 * time.Minute

// firmware is a C file of testdata, which may include testdata's headers.
type firmware struct {
	file      string
	sanitized bool
	// sdkconfig is lines of sdkconfig.defaults.
	sdkconfig string
	// adjust may change the chip's wiring. It is called in the bubble.
	adjust func(*chip.Config)
}

// compile makes a project of the file. The user's own cache keeps the port's objects between tests.
func (f firmware) compile(t testing.TB) *chip.Program {
	t.Helper()
	testenv.Program(t, "cc")
	testenv.Program(t, "cmake")
	g := NewWithT(t)
	project := fstest.MapFS{
		"CMakeLists.txt":      {Data: []byte("project(test)\n")},
		"main/CMakeLists.txt": {Data: []byte("idf_component_register(SRCS " + f.file + " INCLUDE_DIRS .)\n")},
		"sdkconfig.defaults":  {Data: []byte("CONFIG_SPIRAM=y\n" + f.sdkconfig)},
	}
	headers, _ := filepath.Glob("testdata/*.h")
	for _, name := range append(headers, "testdata/"+f.file, "../build/testdata/project/main/espagent_config.h") {
		data, err := os.ReadFile(name)
		g.Expect(err).NotTo(HaveOccurred())
		project["main/"+filepath.Base(name)] = &fstest.MapFile{Data: data}
	}
	dir := t.TempDir()
	g.Expect(os.CopyFS(dir, project)).To(Succeed())
	compiled, err := build.Host{Source: dir, Roles: []wire.Role{wire.Edge}, Sanitize: f.sanitized}.Build(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if f.sanitized {
		return &chip.Program{Executable: compiled.Sanitized[wire.Edge], Version: "test", Hash: compiled.ID}
	}
	return &chip.Program{Executable: compiled.Plain[wire.Edge], Version: "test", Hash: compiled.ID}
}

// bench is a chip in a synctest bubble, and what it has said.
type bench struct {
	*chip.Chip
	*WithT
	t      *testing.T
	config chip.Config

	console strings.Builder
	// read is how much of the console await has passed.
	read    int
	defects []chip.Defect
	// fault is why the chip could not go on. Any but an expected one fails await.
	fault error
}

// run powers a chip with the firmware, and calls play in its bubble.
func (f firmware) run(t *testing.T, play func(*bench)) {
	t.Helper()
	program := f.compile(t)
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, WithT: NewWithT(t)}
		flash, err := chip.NewFlash(fstest.MapFS{})
		b.Expect(err).NotTo(HaveOccurred())
		b.config = chip.Config{
			Program: program, Clock: board.NewClock(synctest.Wait), Actor: 1, Seed: 1, Board: board.New(wire.ESP32S3), Flash: flash,
			Network: chip.Network{
				Dial:   func(context.Context, string) (net.Conn, error) { return nil, syscall.ECONNREFUSED },
				Listen: func(context.Context, int) (net.Listener, error) { return nil, syscall.EADDRINUSE },
			},
			Console: func(text []byte) { b.console.WriteString(strings.ReplaceAll(string(text), "\r", "")) },
			Defect:  func(defect chip.Defect) { b.defects = append(b.defects, defect) },
			Fault:   func(err error) { b.fault = err },
		}
		if f.adjust != nil {
			f.adjust(&b.config)
		}
		ticking, stop := context.WithCancel(context.Background())
		defer stop()
		go b.config.Clock.Run(ticking)
		b.Chip = chip.New(b.config)
		defer func() { b.Expect(b.Off(ticking)).To(Succeed()) }()
		b.Expect(b.On(ticking)).To(Succeed())
		play(b)
	})
}

// passes runs firmware that checks itself with check.h, and returns its console up to DONE.
func (f firmware) passes(t *testing.T) (console string) {
	t.Helper()
	f.run(t, func(b *bench) { console = b.finish() })
	return console
}

// finish awaits DONE, and insists that no check has failed and no defect was met.
func (b *bench) finish() string {
	b.t.Helper()
	console := b.await("DONE\n")
	if strings.Contains(console, "FAILED") || len(b.defects) > 0 {
		b.t.Fatalf("defects: %v\nconsole:\n%s", b.defects, console)
	}
	return console
}

// await lets time pass until the console shows a text. It returns all from the last await up to that text's end.
func (b *bench) await(text string) (shown string) {
	b.t.Helper()
	var found, faulted bool
	for deadline := time.Now().Add(patience); !found && !faulted && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
		b.config.Clock.Do(0, func() {
			shown, _, found = strings.Cut(b.console.String()[b.read:], text)
			faulted = b.fault != nil
		})
	}
	if !found {
		b.t.Fatalf("the console did not show %q\nfault: %v\ndefects: %v\nconsole:\n%.8000s", text, b.fault, b.defects, shown)
	}
	b.read += len(shown + text)
	return shown + text
}
