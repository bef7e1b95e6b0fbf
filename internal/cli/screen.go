package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/internal/text"
)

// screen draws each frame over the last on a terminal.
type screen struct {
	*printer
	// drawn is how many rows the last frame took.
	drawn int
}

// draw shows as much of a frame as fits, with a progress bar below it.
func (s *screen) draw(frame func(*printer), done, total int, noun string) {
	var b strings.Builder
	buffered := *s.printer
	buffered.out = &b
	frame(&buffered)
	lines := slices.Collect(strings.Lines(b.String()))

	// The cursor cannot go back to rows that scrolled away, nor count those that wrapped.
	const noWrap, wrap = "\x1b[?7l", "\x1b[?7h"
	if _, rows := s.size(); len(lines) > rows-3 {
		lines = append(lines[:max(rows-4, 0)], "…\n")
	}
	if total > 0 {
		const width = 30
		filled := width * done / total
		bar := s.paint(strings.Repeat("█", filled), green) + s.paint(strings.Repeat("░", width-filled), faint)
		lines = append(lines, "\n", fmt.Sprintf("%s %d of %s\n", bar, done, text.Count(total, noun)))
	}
	fmt.Fprint(s.out, s.rewind()+noWrap+strings.Join(lines, "")+wrap)
	s.drawn = len(lines)
}

// erase removes the last frame, to make way for one that stays.
func (s *screen) erase() {
	fmt.Fprint(s.out, s.rewind())
	s.drawn = 0
}

func (s *screen) rewind() string {
	if s.drawn == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", s.drawn)
}
