package policy

import (
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/aksflow/aksflow/internal/text"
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
	// freezeEntry matches any text, and parts it into its dates and the zone after them. Either may be missing.
	freezeEntry = regexp.MustCompile(`(?is)^(?:[-*]\s+)?(.*?)(?:(?:^|\s+)(?:in\s+)?([a-z]\S*))?$`)
	datesMark   = regexp.MustCompile(`(?i)\s*(?:\.\.|[–—])\s*|\s+(?:to|-)\s+`)
)

// lastDate stands for every later one, such as 9999-12-31. JSON cannot hold a time after that year.
var lastDate = time.Date(9900, time.December, 31, 0, 0, 0, 0, time.UTC)

// Never reports whether a time is the end of a freeze that is meant to have none.
func Never(t time.Time) bool { return !t.Before(lastDate) }

func isNoFreeze(value string) bool { return strings.EqualFold(strings.TrimSpace(value), NoFreeze) }

// addFreezes reads dates and ranges, separated by commas or line breaks, and the zone that follows them.
// Semicolons part those of different zones.
func (p *Policy) addFreezes(value string) error {
	if isNoFreeze(value) {
		return nil
	}
	spans := slices.Clone(p.freezes)
	for group := range strings.SplitSeq(value, ";") {
		more, err := parseFreezes(group)
		if err != nil {
			return err
		}
		spans = append(spans, more...)
	}
	p.freezes = merge(spans)
	return nil
}

func parseFreezes(group string) (spans []span, _ error) {
	var lackZone []string
	for entry := range strings.FieldsFuncSeq(group, func(r rune) bool { return r == ',' || r == '\n' }) {
		parts := freezeEntry.FindStringSubmatch(strings.TrimSpace(entry))
		if parts[1] != "" {
			lackZone = append(lackZone, parts[1])
		}
		if parts[2] == "" {
			continue
		} else if lackZone == nil { // It is a word where a date belongs.
			lackZone = parts[2:]
			break
		}
		zone, err := parseZone(parts[2])
		if err != nil {
			return nil, err
		}
		for _, dates := range lackZone {
			frozen, err := parseDates(dates, zone)
			if err != nil {
				return nil, err
			}
			spans = append(spans, frozen)
		}
		lackZone = nil
	}
	if lackZone != nil || spans == nil {
		return nil, fmt.Errorf("%q is not %s or %s (such as %q)",
			text.Clip(group, 200), NoFreeze, freezeForm, freezeExample)
	}
	return spans, nil
}

func parseDates(dates string, zone *time.Location) (span, error) {
	ends := datesMark.Split(dates, 2)
	first, firstErr := time.Parse(time.DateOnly, ends[0])
	last, lastErr := time.Parse(time.DateOnly, ends[len(ends)-1])
	if firstErr != nil || lastErr != nil {
		return span{}, fmt.Errorf("%q is not a date such as 2026-12-24, or a range such as 2026-12-20..2027-01-03", dates)
	}
	if last.Before(first) {
		return span{}, fmt.Errorf("%q ends before it begins", dates)
	}
	return span{place(earlier(first, lastDate), zone), place(earlier(last, lastDate).AddDate(0, 0, 1), zone)}, nil
}

// merge sorts the spans, and joins those that touch.
func merge(spans []span) (merged []span) {
	slices.SortFunc(spans, func(a, b span) int { return a.start.Compare(b.start) })
	for _, next := range spans {
		if last := len(merged) - 1; last >= 0 && !next.start.After(merged[last].end) {
			merged[last].end = later(merged[last].end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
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

// nextFreeze returns the freeze that t is in, or else the next, or false if none is left.
func (p *Policy) nextFreeze(t time.Time) (span, bool) {
	i := sort.Search(len(p.freezes), func(i int) bool { return p.freezes[i].end.After(t) })
	if i == len(p.freezes) {
		return span{}, false
	}
	return p.freezes[i], true
}

// thaw returns the end of the freeze that t is in, or else t.
func (p *Policy) thaw(t time.Time) time.Time {
	if frozen, found := p.nextFreeze(t); found && !t.Before(frozen.start) {
		return frozen.end
	}
	return t
}

// Next returns the time in which the window is open and there is no freeze: the one
// that has begun, or else the next. Its end is zero if nothing ends it.
func (p *Policy) Next(now time.Time) Opening {
	for thawed := (time.Time{}); ; now = thawed {
		open := Opening{Start: now}
		if p.Window != nil {
			open.Start, open.End = p.Window.Next(now)
		}
		earliest := later(open.Start, now)
		frozen, found := p.nextFreeze(earliest)
		if found && !earliest.Before(frozen.start) {
			thawed = frozen.end
			continue
		}
		open.Start = later(open.Start, thawed)
		if found && (open.End.IsZero() || frozen.start.Before(open.End)) {
			open.End = frozen.start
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
