package console

import (
	"slices"
	"strings"
	"testing"

	"meshbench/firmware/wire"
	"meshbench/rig/record"
)

// FuzzSecrets checks that, however a secret is typed, neither its echo nor the
// board's own repeating of it is left to read.
func FuzzSecrets(f *testing.F) {
	for _, typed := range []string{`lab hunter2`, `"my lab" "open sesame"`, `lab open\ se\\same`, `lab "a\"b"`, `lab hun\xter2`, `lab a\"b"c`} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		command := "set_wifi " + typed
		args := wire.SplitArgs(command)
		password := args[len(args)-1]
		// One that is part of the mask or of the command's name shows there, but tells nothing.
		maskedEcho := "set_wifi " + record.Masked + " " + record.Masked
		if wire.CheckLine(command) != nil || len(args) < 2 || strings.Contains(maskedEcho, password) {
			t.Skip()
		}
		var secrets record.Secrets
		secrets.Conceal(SecretsIn(command)...)
		if echo := secrets.Mask(command); slices.Contains(wire.SplitArgs(echo), password) {
			t.Errorf("%q is echoed as %q", command, echo)
		}
		if shown := secrets.Mask(password); shown != record.Masked {
			t.Errorf("%q is shown as %q", password, shown)
		}
	})
}

func FuzzSettingRows(f *testing.F) {
	for _, value := range []string{"s3cr3t", "sk-a****", "a: b", "a  [b"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		row := maskSetting("  WiFi Pass     : " + value + "  [NVS]")
		if !strings.HasPrefix(value, "(empty)") && strings.Replace(row, PaidKey, "", 1) != "  WiFi Pass     : "+record.Masked+"  [NVS]" {
			t.Errorf("%q is shown as %q", value, row)
		}
	})
}
