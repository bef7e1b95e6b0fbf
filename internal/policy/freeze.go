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

// parseFreeze reads dates and ranges, separated by commas, and their zone. Semicolons part those of different zones.
func parseFreeze(value string) (spans []span, _ error) {
	if strings.EqualFold(value, NoFreeze) {
		return nil, nil
	}
	for group := range strings.SplitSeq(value, ";") {
		parts := freezePattern.FindStringSubmatch(strings.TrimSpace(group))
		if parts == nil {
			return nil, fmt.Errorf("%q is not %s or %s (such as %q)", group, NoFreeze, freezeForm, freezeExample)
		}
		zone, err := parseZone(parts[2])
		if err != nil {
			return nil, err
		}
		for dates := range strings.SplitSeq(parts[1], ",") {
			ends := datesMark.Split(strings.TrimSpace(dates), 2)
			first, firstErr := time.Parse(time.DateOnly, ends[0])
			last, lastErr := time.Parse(time.DateOnly, ends[len(ends)-1])
			if firstErr != nil || lastErr != nil {
				return nil, fmt.Errorf("%q is not a date such as 2026-12-24, or a range such as 2026-12-20..2027-01-03",
					strings.TrimSpace(dates))
			} else if last.Before(first) {
				return nil, fmt.Errorf("%q ends before it begins", strings.TrimSpace(dates))
			}
			spans = append(spans, span{place(first, zone), place(last.AddDate(0, 0, 1), zone)})
		}
	}
	return spans, nil
}

// AddFreeze returns the freeze that has the dates of both. Each may be none.
func AddFreeze(dates, more string) string {
	none := func(value string) bool { return strings.EqualFold(strings.TrimSpace(value), NoFreeze) }
	switch {
	case dates == "" || none(dates):
		return more
	case none(more) || slices.Contains(strings.Split(dates, "; "), more):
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
	for from := now; ; {
		open := Opening{Start: from}
		if p.Window != nil {
			if open.Start, open.End = p.Window.Next(from); open.Start.Before(from) && (from.After(now) || p.Frozen(now)) {
				open.Start = from
			}
		}
		earliest := slices.MaxFunc([]time.Time{open.Start, from}, time.Time.Compare)
		if from = p.thaw(earliest); from.After(earliest) {
			continue
		}
		for _, frozen := range p.freezes {
			if frozen.start.After(earliest) && (open.End.IsZero() || frozen.start.Before(open.End)) {
				open.End = frozen.start
			}
		}
		return open
	}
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
