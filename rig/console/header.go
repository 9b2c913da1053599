package console

import (
	"strconv"
	"strings"

	"meshbench/rig/event"
)

const (
	// driverTag is the Wi-Fi driver's, which alone has no space after it.
	driverTag = "wifi:"
	maxHeader = 96
	maxTags   = 256
)

// headers finds where log lines begin: "<level> (<stamp>) <tag>: ", or
// "<level> <tag>: " in a build that has no stamps. It is written out because it
// runs on every line, and a regular expression is ten times slower.
type headers struct {
	// bareTags holds the tags that have begun a line with no stamp. It is nil until
	// a boot shows that the build logs so, since prose can look the same.
	bareTags map[string]bool
}

// header is a log line, and where in a text it begins.
type header struct {
	event.Line
	at int
	// driver is set for the Wi-Fi driver, which always writes a line in pieces.
	driver bool
}

// find returns the first log line in text.
func (h *headers) find(text string) (log header, found bool) {
	mark := " ("
	if h.bareTags != nil {
		mark = " "
	}
	for from := 1; from < len(text); {
		gap := strings.Index(text[from:], mark)
		if gap < 0 {
			break
		}
		start := from + gap - 1
		if log, found = parseStamped(text[start:]); !found && h.bareTags != nil {
			log, found = parseBare(text[start:])
			found = found && h.bareTags[log.Tag]
		}
		if log.at = start; found {
			return log, true
		}
		from += gap + 1
	}
	return header{}, false
}

// learn notes what a whole line shows of the build's way to log.
func (h *headers) learn(line string) {
	line = strings.TrimLeft(line, " ")
	if log, bare := parseBare(line); bare {
		if h.bareTags == nil && isBootTag(log.Tag) {
			h.bareTags = map[string]bool{}
		}
		if h.bareTags != nil && len(h.bareTags) < maxTags {
			h.bareTags[strings.Clone(log.Tag)] = true
		}
	} else if h.bareTags != nil {
		if log, stamped := parseStamped(line); stamped && isBootTag(log.Tag) {
			h.bareTags = nil // another build has been flashed
		}
	}
}

func isBootTag(tag string) bool { return tag == "app_init" || tag == "ESPAgent" }

// parseStamped reads a header whose stamp is an uptime or a time of day.
func parseStamped(text string) (header, bool) {
	if !hasLevel(text) || text[2] != '(' {
		return header{}, false
	}
	stamp, _, closed := strings.Cut(text[len("I ("):min(len(text), maxHeader)], ") ")
	if !closed || stamp == "" || strings.ContainsFunc(stamp, func(r rune) bool { return (r < '0' || r > '9') && !strings.ContainsRune(":.- ", r) }) {
		return header{}, false
	}
	log, ok := parseTag(text[:1], text[len("I () ")+len(stamp):])
	if strings.Contains(stamp, ":") {
		return log, ok
	}
	uptime, err := strconv.ParseUint(stamp, 10, 63)
	log.UptimeMS = int64(uptime)
	return log, ok && err == nil
}

func parseBare(text string) (header, bool) {
	if !hasLevel(text) || text[2] == '(' {
		return header{}, false
	}
	return parseTag(text[:1], text[len("I "):])
}

func hasLevel(text string) bool {
	return len(text) > len("I (") && text[1] == ' ' && strings.IndexByte("EWIDV", text[0]) >= 0
}

func parseTag(level, text string) (header, bool) {
	separator, driver := ": ", strings.HasPrefix(text, driverTag) && !strings.HasPrefix(text, driverTag+" ")
	if driver {
		separator = ":"
	}
	tag, _, found := strings.Cut(text[:min(len(text), maxHeader)], separator)
	if !found || tag == "" || strings.ContainsFunc(tag, func(r rune) bool { return r <= ' ' || r > '~' || r == '>' }) {
		return header{}, false
	}
	return header{Line: event.Line{Kind: event.Log, Level: level, Tag: tag, Text: text[len(tag)+len(separator):]}, driver: driver}, true
}
