package build

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// kconfig reads a component's Kconfig file for the defaults of its options. It goes
// from top to bottom, so a condition sees only what is set by then.
type kconfig struct {
	config sdkconfig
	// blocks are the open menus, ifs and choices.
	blocks []kconfigEntry
	// entry is the option whose attributes are being read. With none, they are the last block's.
	entry *kconfigEntry
	// helpIndent is that of the "help" whose text is being skipped, plus one.
	helpIndent int
}

type kconfigEntry struct {
	name, preset   string
	hidden, choice bool
	// selects are what an option turns on, or the options of a choice.
	selects []string
}

var (
	kconfigLine    = regexp.MustCompile(`^(\s*)([\w-]+)\s*((?:"(?:[^"\\]|\\.)*"|[^"#])*)`)
	kconfigValue   = regexp.MustCompile(`^("(?:[^"\\]|\\.)*"|\S+)(?:\s+if\s+(.*))?$`)
	kconfigLiteral = regexp.MustCompile(`^([yn]$|["\d-])`)
	kconfigTerm    = regexp.MustCompile(`^\s*(!?)\s*(\w+)\s*(?:(!?=)\s*("[^"]*"|\w+))?\s*$`)
)

func (k *kconfig) read(line string) error {
	text := strings.TrimLeft(line, " \t")
	indent := len(strings.ReplaceAll(line[:len(line)-len(text)], "\t", "        "))
	if text == "" || k.helpIndent > 0 && indent >= k.helpIndent {
		return nil
	}
	k.helpIndent = 0
	match := kconfigLine.FindStringSubmatch(line)
	if match == nil {
		return nil
	}
	switch keyword, rest := match[2], strings.TrimSpace(match[3]); keyword {
	case "help":
		k.helpIndent = indent + 1
	case "config", "menuconfig", "comment":
		k.endEntry()
		k.entry = &kconfigEntry{name: "CONFIG_" + rest, hidden: keyword == "comment"}
	case "menu", "choice", "if":
		k.endEntry()
		k.blocks = append(k.blocks, kconfigEntry{choice: keyword == "choice"})
		if keyword == "if" {
			return k.attribute("depends", rest)
		}
	case "endmenu", "endchoice", "endif":
		k.endEntry()
		k.endBlock()
	case "depends", "default", "def_bool", "select":
		return k.attribute(keyword, strings.TrimPrefix(rest, "on "))
	}
	return nil
}

func (k *kconfig) attribute(keyword, rest string) error {
	entry := k.entry
	if entry == nil && len(k.blocks) > 0 {
		entry = &k.blocks[len(k.blocks)-1]
	}
	value, condition := "", rest
	if keyword != "depends" {
		match := kconfigValue.FindStringSubmatch(rest)
		if match == nil {
			return fmt.Errorf("meshbench cannot work out %q", rest)
		}
		value, condition = match[1], cmp.Or(match[2], "y")
	}
	holds, err := k.holds(condition)
	switch {
	case err != nil || entry == nil:
	case keyword == "depends":
		entry.hidden = entry.hidden || !holds
	case holds && keyword == "select":
		entry.selects = append(entry.selects, "CONFIG_"+value)
	case holds && entry.choice:
		entry.preset = cmp.Or(entry.preset, "CONFIG_"+value)
	case holds:
		entry.preset = cmp.Or(entry.preset, k.value(value))
	}
	return err
}

func (k *kconfig) value(word string) string {
	if word == "IDF_TARGET_ESP32S3" {
		return "y"
	}
	if kconfigLiteral.MatchString(word) {
		return word
	}
	return cmp.Or(k.config["CONFIG_"+word], "n")
}

// holds works out a condition that has no parentheses.
func (k *kconfig) holds(condition string) (some bool, _ error) {
	for alternative := range strings.SplitSeq(condition, "||") {
		all := true
		for term := range strings.SplitSeq(alternative, "&&") {
			match := kconfigTerm.FindStringSubmatch(term)
			if match == nil {
				return false, fmt.Errorf("meshbench cannot work out %q; it knows !, &&, ||, = and !=, with no parentheses", condition)
			}
			negated := (match[1] == "!") != (match[3] == "!=")
			all = all && (k.value(match[2]) == k.value(cmp.Or(match[4], "y"))) != negated
		}
		some = some || all
	}
	return some, nil
}

func (k *kconfig) endEntry() {
	entry := k.entry
	k.entry = nil
	if entry == nil || entry.hidden || slices.ContainsFunc(k.blocks, func(block kconfigEntry) bool { return block.hidden }) {
		return
	}
	if last := len(k.blocks) - 1; last >= 0 && k.blocks[last].choice {
		k.blocks[last].selects = append(k.blocks[last].selects, entry.name)
	}
	if k.config[entry.name] = cmp.Or(k.config[entry.name], entry.preset); k.config[entry.name] == "y" {
		for _, name := range entry.selects {
			k.config[name] = "y"
		}
	}
}

// endBlock makes a choice that the project has not made.
func (k *kconfig) endBlock() {
	if len(k.blocks) == 0 {
		return
	}
	block := k.blocks[len(k.blocks)-1]
	k.blocks = k.blocks[:len(k.blocks)-1]
	if len(block.selects) > 0 && !slices.ContainsFunc(block.selects, func(name string) bool { return k.config[name] == "y" }) {
		k.config[cmp.Or(block.preset, block.selects[0])] = "y"
	}
}
