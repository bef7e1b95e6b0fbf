package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// NoFreeze on the config is the one value that lifts the freezes from elsewhere.
const NoFreeze = "none"

const (
	freezeForm    = "DATES in ZONE"
	freezeExample = "2026-12-20..2027-01-03 in Europe/Berlin"
)

// span is a time from its start up to its end.
type span struct{ start, end time.Time }

var (
	freezePattern = regexp.MustCompile(`(?is)^(.*?\d)\s+(?:in\s+)?([a-z]\S*)$`)
	datesMark     = regexp.MustCompile(`(?i)\s*\.\.\s*|\s+to\s+`)
)

func isNoFreeze(value string) bool { return strings.EqualFold(strings.TrimSpace(value), NoFreeze) }

// addFreezes reads dates and ranges, separated by commas, and their zone. Semicolons part those of different zones.
func (p *Policy) addFreezes(value string) error {
	if isNoFreeze(value) {
		return nil
	}
	for group := range strings.SplitSeq(value, ";") {
		parts := freezePattern.FindStringSubmatch(strings.TrimSpace(group))
		if parts == nil {
			return fmt.Errorf("%q is not %s or %s (such as %q)", group, NoFreeze, freezeForm, freezeExample)
		}
		zone, err := parseZone(parts[2])
		if err != nil {
			return err
		}
		for dates := range strings.SplitSeq(parts[1], ",") {
			dates = strings.TrimSpace(dates)
			ends := datesMark.Split(dates, 2)
			first, firstErr := time.Parse(time.DateOnly, ends[0])
			last, lastErr := time.Parse(time.DateOnly, ends[len(ends)-1])
			if firstErr != nil || lastErr != nil {
				return fmt.Errorf("%q is not a date such as 2026-12-24, or a range such as 2026-12-20..2027-01-03", dates)
			}
			if last.Before(first) {
				return fmt.Errorf("%q ends before it begins", dates)
			}
			p.freezes = append(p.freezes, span{place(first, zone), place(last.AddDate(0, 0, 1), zone)})
		}
	}
	return nil
}

// AddFreeze returns the freeze that has the dates of both. Each may be none.
func AddFreeze(dates, more string) string {
	switch {
	case dates == "" || isNoFreeze(dates):
		return more
	case isNoFreeze(more) || slices.Contains(strings.Split(dates, "; "), more):
		return dates
	}
	return dates + "; " + more
}

// Frozen reports whether a freeze is in force.
func (p *Policy) Frozen(now time.Time) bool { return p.thaw(now).After(now) }

// thaw returns the end of the freeze that t is in, or else t.
func (p *Policy) thaw(t time.Time) time.Time {
	for _, frozen := range p.freezes {
		if !t.Before(frozen.start) && t.Before(frozen.end) {
			return frozen.end
		}
	}
	return t
}

// Next returns the time in which the window is open and there is no freeze: the one
// that has begun, or else the next. Its end is zero if nothing ends it.
func (p *Policy) Next(now time.Time) Opening {
	open := Opening{Start: now}
	if p.Window != nil {
		open.Start, open.End = p.Window.Next(now)
	}
	earliest := later(open.Start, now)
	if p.Frozen(earliest) {
		thaw := p.thaw(earliest)
		open = p.Next(thaw)
		open.Start = later(open.Start, thaw)
		return open
	}
	for _, frozen := range p.freezes {
		if frozen.start.After(earliest) && (open.End.IsZero() || frozen.start.Before(open.End)) {
			open.End = frozen.start
		}
	}
	return open
}

// Openings returns the window's next n, beginning with one that is open now.
func (p *Policy) Openings(now time.Time, n int) []Opening {
	openings := make([]Opening, n)
	for i := range openings {
		openings[i] = p.Next(now)
		now = openings[i].End
	}
	return openings
}
