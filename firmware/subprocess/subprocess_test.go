package subprocess_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/subprocess"
)

func TestCancellingEndsTheProgramsChildren(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	output, input, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer output.Close()
	cause := errors.New("out of time")
	go func() {
		_, _ = bufio.NewReader(output).ReadString('\n')
		cancel(cause)
	}()

	cmd := exec.CommandContext(ctx, "sh", "-c", "(echo started; sleep 30; echo survived) & wait")
	cmd.Stdout = input
	g.Expect(subprocess.Run(ctx, cmd)).To(MatchError(cause))
	g.Expect(input.Close()).To(Succeed())
	g.Expect(io.ReadAll(output)).To(BeEmpty())
}

func TestTailSplitsProgressLinesToo(t *testing.T) {
	NewWithT(t).Expect(subprocess.Tail("10%\r20%\r\nfailed\n\n", 2)).To(Equal("20%\nfailed"))
}
