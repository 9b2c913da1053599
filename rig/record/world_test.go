package record_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/rig/event"
	"meshbench/rig/record"
)

func worldOf(g *WithT, dir string, events []*event.Event) *record.World {
	world := &record.World{RunDir: dir, Number: 2}
	for _, e := range events {
		g.Expect(world.Write(e)).To(Succeed())
	}
	return world
}

func TestWorldsShareAFileThatIsReadableAtOnce(t *testing.T) {
	const worlds, commands = 20, 20
	g, dir := NewWithT(t), t.TempDir()
	file, err := record.Create(dir)
	g.Expect(err).NotTo(HaveOccurred())
	for seed := range uint64(worlds) {
		world := worldOf(g, dir, alike(seed, commands))
		g.Expect(world.Close()).To(Succeed())
		recorded, err := world.Take()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(file.Append(recorded)).To(Succeed())
	}

	// As a SIGKILL would leave it.
	run := os.DirFS(dir)
	sessions := record.List(run)
	g.Expect(sessions).To(HaveLen(worlds + 1))
	g.Expect(collect(record.Read(run, sessions[7]))).To(Equal(alike(7, commands)))
	g.Expect(collect(record.Read(run, sessions[worlds-1]))).To(Equal(alike(worlds-1, commands)))
	g.Expect(collect(record.Read(run, sessions[worlds]))).Error().To(MatchError(record.ErrCutShort))

	g.Expect(file.Close()).To(Succeed())
	g.Expect(record.List(run)).To(Equal(sessions[:worlds]))
	const bytesPerEvent = 6
	g.Expect(os.Stat(filepath.Join(dir, name))).To(HaveField("Size()", BeNumerically("<", worlds*len(alike(0, commands))*bytesPerEvent)))
}

func TestALongWorldIsStoredAsItGoes(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	var events []*event.Event
	for i := range 50 {
		events = append(events, said(strings.Repeat(".", 150_000+i))...)
	}
	world := worldOf(g, dir, events)
	sofar, err := collect(record.Events(os.DirFS(dir)))
	g.Expect(err).To(MatchError(record.ErrCutShort))
	g.Expect(len(sofar)).To(BeNumerically(">", len(events)/2))

	g.Expect(world.Close()).To(Succeed())
	g.Expect(world.Take()).To(BeEmpty())
	whole, err := collect(record.Events(os.DirFS(dir)))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(slices.EqualFunc(whole, events, func(a, b *event.Event) bool { return *a.Line == *b.Line })).To(BeTrue())
}

func TestALongWorldWithNoFolderIsNotRecorded(t *testing.T) {
	g, world := NewWithT(t), &record.World{}
	t.Chdir(t.TempDir())
	var err error
	for i := 0; i < 50 && err == nil; i++ {
		err = world.Write(said(strings.Repeat(".", 150_000+i))[0])
	}
	g.Expect(err).To(MatchError(ContainSubstring("no folder")))
	g.Expect(world.Close()).To(Succeed())
	g.Expect(world.Take()).To(BeEmpty())
	g.Expect(os.ReadDir(".")).To(BeEmpty())
}

func TestAStuckWorldKeepsItsEventsAndIsCutShort(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	world := worldOf(g, dir, sample())
	g.Expect(world.Take()).To(BeEmpty())
	g.Expect(world.Write(sample()[0])).To(Succeed())
	g.Expect(world.Close()).To(Succeed())
	events, err := collect(record.Events(os.DirFS(dir)))
	g.Expect(events).To(Equal(sample()))
	g.Expect(err).To(MatchError(record.ErrCutShort))
}
