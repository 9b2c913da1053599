// Package words spells values the same way in every format, and makes whatever
// the firmware printed safe to show.
package words

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns text as one line in which every character is visible. Controls,
// direction overrides and bytes that are not UTF-8 become Go escapes, as `\x1b`.
func Line(text string) string {
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var visible strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		if hidden(r) {
			quoted := strconv.Quote(character)
			character = quoted[1 : len(quoted)-1]
		}
		visible.WriteString(character)
		text = text[size:]
	}
	return visible.String()
}

// Block is Line for text of several lines, whose breaks it keeps.
func Block(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, Line(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return strings.Join(lines, "\n")
}

func hidden(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }

// Clip cuts text to at most limit characters, marking the cut.
func Clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// Count joins a number to a noun that has a regular plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Capital gives a phrase its capital letter.
func Capital(phrase string) string {
	_, size := utf8.DecodeRuneInString(phrase)
	return strings.ToUpper(phrase[:size]) + phrase[size:]
}

// Sentence ends a phrase with a full stop, unless it is empty or has an end.
func Sentence(phrase string) string {
	if last, _ := utf8.DecodeLastRuneInString(phrase); phrase == "" || strings.ContainsRune(".!?…。", last) {
		return phrase
	}
	return phrase + "."
}

// Headline squeezes text of any length into one short line.
func Headline(text string) string { return Clip(strings.Join(strings.Fields(text), " "), 140) }
