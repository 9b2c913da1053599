package flash

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"meshbench/firmware/subprocess"
)

const (
	defaultBaud = "460800"
	// loaderBaud is the one speed that a console served over TCP keeps to.
	loaderBaud = "115200"
	// quickTimeout bounds a command that moves no data.
	quickTimeout = time.Minute
	// transferTimeout lets 16 MB cross at 115200 baud.
	transferTimeout = 40 * time.Minute
)

// rawScheme marks a port that has no reset lines.
const rawScheme = "tcp://"

// esptool is an installed esptool. Version 5 spells with hyphens what version 4
// spells with underscores.
type esptool struct {
	path    string
	hyphens bool
	baud    string
}

func findEsptool(ctx context.Context, program string, baud int) (esptool, error) {
	path, err := exec.LookPath(cmp.Or(program, "esptool"))
	if err != nil && program == "" {
		path, err = exec.LookPath("esptool.py")
	}
	if err != nil {
		return esptool{}, fmt.Errorf("esptool is needed; source ESP-IDF's export.sh, or pip install esptool: %w", err)
	}
	tool := esptool{path: path, baud: cmp.Or(os.Getenv("ESPTOOL_BAUD"), defaultBaud)}
	if baud != 0 {
		tool.baud = strconv.Itoa(baud)
	}
	output, err := tool.run(ctx, quickTimeout, "version")
	if err != nil {
		return tool, err
	}
	version := regexp.MustCompile(`(?m)^esptool(?:\.py)? v(\d+)\.`).FindStringSubmatch(output)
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
	connection := []string{"--port", port, "--baud", t.baud, "--before", t.spell("default_reset")}
	if address, raw := strings.CutPrefix(port, rawScheme); raw {
		connection = []string{"--port", "socket://" + address, "--baud", loaderBaud, "--before", t.spell("no_reset")}
	}
	timeout := quickTimeout
	if len(args) > 0 {
		timeout = transferTimeout
	}
	return t.run(ctx, timeout, append(append(connection, "--after", t.spell(after), t.spell(command)), args...)...)
}

func (t esptool) run(ctx context.Context, timeout time.Duration, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("not done after %s", timeout))
	defer cancel()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, t.path, args...)
	cmd.Env = append(cmd.Environ(), "NO_COLOR=1") // or version 5 moves the cursor, even in a pipe
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := subprocess.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("esptool: %w\n%s", err, subprocess.Tail(output.String(), 5))
	}
	return output.String(), nil
}
