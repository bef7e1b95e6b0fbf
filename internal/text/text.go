// Package text keeps what users and Azure wrote from being run or rendered.
package text

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Plain returns s on one line, with terminal escapes and other invisible
// controls spelled out.
func Plain(s string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case unicode.IsSpace(r):
			b.WriteByte(' ')
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

var backticks = regexp.MustCompile("`+")

// Markdown returns s as a code span. Backslash escapes would not do: renderers
// find bare links after they have removed the backslashes.
func Markdown(s string) string {
	fence := fenceFor(s, "`")
	return fence + " " + Plain(s) + " " + fence
}

func fenceFor(s, fence string) string {
	for _, run := range backticks.FindAllString(s, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence
}

// MarkdownCommand returns a command whose quoting is [Shell]'s as a code block. It is broken
// into short lines that a shell joins again, since a browser does not wrap a long word.
func MarkdownCommand(command string) string {
	const width = 72
	var b strings.Builder
	var quoted, escaped bool
	var column int
	for _, r := range Plain(command) {
		column++
		if column > width && !escaped {
			b.WriteString(map[bool]string{false: "\\\n", true: "'\\\n'"}[quoted])
			column = 1
		}
		b.WriteRune(r)
		quoted, escaped = quoted != (r == '\'' && !escaped), r == '\\' && !quoted && !escaped
	}
	fence := fenceFor(command, "```")
	return fence + "\n" + b.String() + "\n" + fence
}

// formula matches where a spreadsheet would take what follows for one.
// In many countries it also ends a cell at a semicolon.
var formula = regexp.MustCompile(`(^|;)([ "]*[-=+@＝＋－＠])`)

// Cell returns s for a CSV file, with an apostrophe before anything that would start a formula.
func Cell(s string) string { return formula.ReplaceAllString(Plain(s), "$1'$2") }

// Shell returns s as one word of a POSIX shell command.
func Shell(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Clip cuts s to at most limit characters, and marks the cut.
func Clip(s string, limit int) string {
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	return string(runes[:limit-1]) + "…"
}

// List joins items as a sentence would, naming at most limit of them.
func List(items []string, limit int) string {
	if len(items) > limit {
		return strings.Join(items[:limit], ", ") + " and " + strconv.Itoa(len(items)-limit) + " more"
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Count returns "1 step" or "2 steps".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Elapsed gives the time from start to end, or to now if there is no end, as kubectl gives ages.
func Elapsed(start, end time.Time) string {
	return duration.HumanDuration(max(cmp.Or(end, time.Now()).Sub(start), 0)) // Clocks differ.
}
