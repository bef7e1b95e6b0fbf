package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

// color is the parameter of a terminal's escape sequence for graphics.
type color string

const (
	uncolored color = ""
	bold      color = "1"
	faint     color = "2"
	red       color = "31"
	green     color = "32"
	yellow    color = "33"
	cyan      color = "36"
)

// painted is text that has a colour where colours are shown.
type painted struct {
	text  string
	color color
}

func unpainted(s string) painted { return painted{text: s} }

func cells(c color, texts ...string) []painted {
	return collect.Map(texts, func(s string) painted { return painted{s, c} })
}

// printer writes what people read. It makes every value plain text, so the only
// escape sequences that reach a terminal are its own.
type printer struct {
	out io.Writer
	// terminal is nil unless the output goes to one that can move its cursor.
	terminal *os.File
	colored  bool
}

func newPrinter(out io.Writer) *printer {
	p := &printer{out: out}
	if isTerminal(out) && os.Getenv("TERM") != "dumb" {
		p.terminal, p.colored = out.(*os.File), os.Getenv("NO_COLOR") == ""
	}
	return p
}

// size returns the terminal's size as it is now, or a customary one if it does not tell.
func (p *printer) size() (columns, rows int) {
	if columns, rows, err := term.GetSize(int(p.terminal.Fd())); err == nil && columns > 0 && rows > 0 {
		return columns, rows
	}
	return 80, 24
}

// line prints one line. Every verb of the format is %s.
func (p *printer) line(format string, values ...any) {
	safe := make([]any, len(values))
	for i, value := range values {
		cell, ok := value.(painted)
		if !ok {
			cell.text = fmt.Sprint(value)
		}
		safe[i] = p.paint(text.Plain(cell.text), cell.color)
	}
	fmt.Fprintln(p.out, fmt.Sprintf(format, safe...))
}

// lines prints a line for each value that is not empty. The format has one %s.
func (p *printer) lines(format string, values ...string) {
	for _, value := range values {
		if value != "" {
			p.line(format, value)
		}
	}
}

func (p *printer) warnings(warnings ...string) {
	p.lines("  "+p.paint("Warning", yellow)+": %s", warnings...)
}

func (p *printer) paint(s string, c color) string {
	if !p.colored || c == uncolored {
		return s
	}
	return "\x1b[" + string(c) + "m" + s + "\x1b[0m"
}

// The bounds of a table's last column. A failure can run to thousands of characters.
const (
	minLastColumn = 10
	maxLastColumn = 200
)

// columnWidths returns what each column takes, with the gap after it.
func columnWidths(rows [][]painted) []int {
	const gap = 2
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], utf8.RuneCountInString(text.Plain(row[i].text))+gap)
		}
	}
	return widths
}

// table prints rows in columns, and cuts the last column to fit.
// A tabwriter would count colours as text, and cuts nothing.
func (p *printer) table(rows [][]painted) {
	room := maxLastColumn
	if p.terminal != nil {
		room, _ = p.size()
		for _, width := range columnWidths(rows)[:len(rows[0])-1] {
			room -= width
		}
	}
	p.columns(rows, room)
}

// wideTable is [printer.table] for a last column that people must have whole.
func (p *printer) wideTable(rows [][]painted) { p.columns(rows, math.MaxInt) }

func (p *printer) columns(rows [][]painted, room int) {
	widths := columnWidths(rows)[:len(rows[0])-1]
	for _, row := range rows {
		var b strings.Builder
		for i, width := range widths {
			cell := text.Plain(row[i].text)
			b.WriteString(p.paint(cell, row[i].color) + strings.Repeat(" ", width-utf8.RuneCountInString(cell)))
		}
		last := row[len(widths)]
		b.WriteString(p.paint(text.Clip(text.Plain(last.text), max(room, minLastColumn)), last.color))
		fmt.Fprintln(p.out, strings.TrimRight(b.String(), " "))
	}
}
