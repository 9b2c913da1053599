package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"meshbench/bench/config/rigfile"
	"meshbench/reports/render/words"
	"meshbench/rig/dialect"
	"meshbench/rig/hil"
)

type rigInit struct {
	Ports []string `arg:"" optional:"" name:"port" help:"Ports to try (default: every USB serial device)."`
	Out   string   `default:"rig.yaml" type:"path" placeholder:"RIG.yaml" help:"The file to write, which must be new (default: rig.yaml)."`
	Yes   bool     `help:"Open every port without asking."`
	lockFlag
}

func (c rigInit) Run(ctx context.Context, streams Streams) error {
	if _, err := os.Lstat(c.Out); err == nil {
		return badInput(fmt.Errorf("%s exists; name another file with --out", c.Out))
	}
	ports, err := c.candidates()
	if err != nil {
		return err
	}
	answers := bufio.NewScanner(streams.In)
	var found []rigfile.Found
	whyNone := "no port was opened, so nothing was written; answer y, or pass --yes"
	for _, port := range ports {
		if !c.Yes && !agreed(ctx, answers, streams.Err, fmt.Sprintf("Open %s? That may restart the device, and sends it a few lines of text.", port)) {
			continue
		}
		whyNone = "no board was found, so nothing was written"
		answer, err := c.ask(ctx, port, streams.Err)
		if err != nil {
			fmt.Fprintf(streams.Err, "%s is left out: %s\n", port, words.Line(err.Error()))
			continue
		}
		fmt.Fprintf(streams.Err, "%s is the %s board\n", port, words.Line(answer.Role.Short()))
		found = append(found, rigfile.Found{Port: port, Answer: answer})
	}
	if ctx.Err() != nil || len(found) == 0 {
		return errors.Join(context.Cause(ctx), errors.New(whyNone))
	}
	text, err := rigfile.Starter(found)
	if err != nil {
		return err
	}
	if err := writeNew(c.Out, text); err != nil {
		return badInput(err)
	}
	fmt.Fprintf(streams.Out, "Wrote %s with %s. Read it, then run:\n  meshbench doctor --config %[1]s\n", c.Out, words.Count(len(found), "board"))
	return nil
}

// writeNew fails if the file exists, as it may by the time that the boards have answered.
func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (c rigInit) candidates() (ports []hil.Port, err error) {
	for _, name := range c.Ports {
		if _, remote := hil.Port(name).Address(); !remote {
			if name, err = filepath.Abs(name); err != nil {
				return nil, err
			}
		}
		if !slices.ContainsFunc(ports, hil.Port(name).Is) {
			ports = append(ports, hil.Port(name))
		}
	}
	if ports == nil {
		ports = hil.Discover()
	}
	if ports == nil {
		return nil, errors.New("no USB serial device is plugged in; check that the cable carries data, or name the ports")
	}
	return ports, nil
}

func (c rigInit) ask(ctx context.Context, port hil.Port, progress io.Writer) (hil.Answer, error) {
	release, err := hil.Lock(ctx, []hil.Port{port}, c.WaitForLock, progress)
	if err != nil {
		return hil.Answer{}, err
	}
	defer release()
	return hil.Ask(ctx, port, dialect.ForBoards())
}

// agreed asks a question. No answer, as from a script, is a no.
func agreed(ctx context.Context, answers *bufio.Scanner, out io.Writer, question string) bool {
	if ctx.Err() != nil {
		return false
	}
	fmt.Fprint(out, question, " [y/N] ")
	answered := make(chan bool, 1)
	go func() { answered <- answers.Scan() }()
	select {
	case ok := <-answered:
		if ok {
			return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answers.Text())))
		}
	case <-ctx.Done():
	}
	fmt.Fprintln(out)
	return false
}
