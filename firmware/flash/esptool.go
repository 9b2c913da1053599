package flash

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"meshbench/firmware/subprocess"
)

const (
	defaultBaud = 460800
	// quickTimeout bounds a command that moves no data.
	quickTimeout = time.Minute
	// transferTimeout lets 16 MB cross at 115200 baud.
	transferTimeout = 40 * time.Minute
)

// esptool is an installed esptool. Version 5 spells with hyphens what version 4
// spells with underscores.
type esptool struct {
	path    string
	hyphens bool
	baud    int
}

func findEsptool(ctx context.Context, program string, baud int) (esptool, error) {
	path, err := exec.LookPath(cmp.Or(program, "esptool"))
	if err != nil && program == "" {
		path, err = exec.LookPath("esptool.py")
	}
	if err != nil {
		return esptool{}, fmt.Errorf("esptool is needed; source ESP-IDF's export.sh, or pip install esptool: %w", err)
	}
	tool := esptool{path: path, baud: cmp.Or(baud, defaultBaud)}
	output, err := tool.run(ctx, quickTimeout, "version")
	if err != nil {
		return tool, err
	}
	version := regexp.MustCompile(`(?m)(?:^|\bv)(\d+)\.\d`).FindStringSubmatch(output)
	if version == nil {
		return tool, fmt.Errorf("%s does not say which version of esptool it is", path)
	}
	major, err := strconv.Atoi(version[1])
	tool.hyphens = major >= 5
	return tool, err
}

// spell gives a command, a reset mode or an option as this version has it.
func (t esptool) spell(word string) string {
	name, isOption := strings.CutPrefix(word, "--")
	switch {
	case t.hyphens:
		return strings.ReplaceAll(word, "_", "-")
	case isOption && strings.HasPrefix(name, "flash-"):
		return "--" + strings.Replace(name, "-", "_", 1)
	}
	return word
}

// call runs a command on a board, which then stays in its loader or restarts.
func (t esptool) call(ctx context.Context, port, after, command string, args ...string) (string, error) {
	connection := []string{"--port", port, "--baud", strconv.Itoa(t.baud), "--before", t.spell("default_reset")}
	address, raw := strings.CutPrefix(port, "tcp://")
	if raw {
		connection = []string{"--port", "socket://" + address, "--before", t.spell("no_reset")}
	}
	timeout := quickTimeout
	if len(args) > 0 {
		timeout = transferTimeout
	}
	output, err := t.run(ctx, timeout, append(append(connection, "--after", t.spell(after), t.spell(command)), args...)...)
	if _, refused := errors.AsType[*exec.ExitError](err); refused && raw {
		err = fmt.Errorf("%w\na tcp:// console has no reset lines: hold BOOT and press RESET first, or use an rfc2217:// port", err)
	}
	return output, err
}

func (t esptool) run(ctx context.Context, timeout time.Duration, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("not done after %s", timeout))
	defer cancel()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, t.path, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := subprocess.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("esptool: %w\n%s", err, subprocess.Tail(output.String(), 5))
	}
	return output.String(), nil
}
