package build

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"meshbench/firmware/userfile"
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

// readSDKConfig gives the values that the project sets, and then the defaults of its own options.
func readSDKConfig(s *source) (sdkconfig, error) {
	config := sdkconfig{}
	for _, name := range sdkconfigFiles() {
		if err := s.eachLine(name, config.set); err != nil {
			return nil, err
		}
	}
	for _, name := range s.files.names() {
		if dir, file := path.Split(name); (file == "Kconfig" || file == "Kconfig.projbuild") && s.files.has(dir+cmakeLists) {
			menu := kconfig{config: config}
			if err := s.eachLine(name, menu.read); err != nil {
				return nil, err
			}
			menu.endEntry()
		}
	}
	return config, nil
}

func (s *source) eachLine(name string, read func(line string) error) error {
	file := filepath.Join(s.Dir, name)
	text, err := userfile.DecodeText(file, s.files[name])
	if err != nil {
		return err
	}
	for i, line := range strings.Split(text, "\n") {
		if err := read(line); err != nil {
			return fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
	}
	return nil
}

func (c sdkconfig) set(line string) error {
	line = strings.TrimSpace(line)
	if match := optionSet.FindStringSubmatch(line); match != nil {
		c[match[1]] = match[2]
	} else if match := optionUnset.FindStringSubmatch(line); match != nil {
		c[match[1]] = "n"
	} else if line != "" && line[0] != '#' {
		return errors.New(`expected CONFIG_NAME= and then y, n, a number or a "string"`)
	}
	return nil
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

func (c sdkconfig) cmake() []byte {
	return bytes.ReplaceAll(c.render("set(%s %s)\n", "y"), []byte("$"), []byte(`\$`))
}
