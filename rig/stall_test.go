package rig

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/rig/record"
)

func TestADiskThatHoldsUpAWriteIsAStall(t *testing.T) {
	g := NewWithT(t)
	r := &Rig{Setup: Setup{Recorder: record.New(), DiskProbe: filepath.Join(t.TempDir(), "probe")}}
	defer r.Recorder.Close()
	// A pipe cannot be opened for writing until someone reads it.
	g.Expect(syscall.Mkfifo(r.DiskProbe, 0o600)).To(Succeed())
	r.watch(t.Context())

	g.Expect(Sleep(t.Context(), stallTick+LeastStall)).To(Succeed())
	stalled := r.Stalled(0)
	pipe, err := os.OpenFile(r.DiskProbe, os.O_RDWR, 0)
	g.Expect(err).NotTo(HaveOccurred())
	defer pipe.Close()
	r.stopWatching()

	g.Expect(stalled).To(MatchError(ContainSubstring("stalled")))
	g.Expect(r.RestartReason()).To(ContainSubstring("stalled"))
	g.Expect(r.Stalled(r.Recorder.Now())).To(Succeed(), "it excuses nothing that begins later")
}
