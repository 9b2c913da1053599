package build

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// generatedSDKConfig is what menuconfig saves. Some projects check it in.
const generatedSDKConfig = "sdkconfig"

// sdkconfigFiles are in the order in which ESP-IDF reads them: the last value wins.
func sdkconfigFiles() []string {
	return []string{"sdkconfig.defaults", "sdkconfig.defaults.esp32s3", generatedSDKConfig}
}

// sdkconfig has each option's value as Kconfig writes it: y, n, a number or a quoted string.
type sdkconfig map[string]string

var (
	optionSet   = regexp.MustCompile(`^(CONFIG_\w+)\s*=\s*(|y|n|-?\d+|0[xX][[:xdigit:]]+|-?\d+\.\d+|"(?:[^"\\]|\\.)*")\s*(?:#.*)?$`)
	optionUnset = regexp.MustCompile(`^#\s*(CONFIG_\w+) is not set`)
)

func readSDKConfig(s *source) (sdkconfig, error) {
	config := sdkconfig{}
	for _, name := range sdkconfigFiles() {
		for i, line := range strings.Split(string(bytes.TrimPrefix(s.files[name], []byte("\ufeff"))), "\n") {
			line = strings.TrimSpace(line)
			if match := optionSet.FindStringSubmatch(line); match != nil {
				config[match[1]] = match[2]
			} else if match := optionUnset.FindStringSubmatch(line); match != nil {
				config[match[1]] = "n"
			} else if line != "" && line[0] != '#' {
				return nil, fmt.Errorf(`%s/%s:%d: expected CONFIG_NAME= and then y, n, a number or a "string"`, s.dir, name, i+1)
			}
		}
	}
	return config, nil
}

// render has a line for each option that is on.
func (c sdkconfig) render(format, yes string) []byte {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(c)) {
		switch value := c[name]; value {
		case "n", "":
		case "y":
			text = fmt.Appendf(text, format, name, yes)
		default:
			text = fmt.Appendf(text, format, name, value)
		}
	}
	return text
}

func (c sdkconfig) header() []byte { return c.render("#define %s %s\n", "1") }
func (c sdkconfig) cmake() []byte  { return c.render("set(%s %s)\n", "y") }
