package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/aksflow/aksflow/internal/collect"
)

// clockShift is more than any daylight-saving change moves the clock.
const clockShift = 3 * time.Hour

// Window is a recurring time in which disruptive steps may start.
type Window struct {
	schedule cron.Schedule
	length   time.Duration
	// byClock says that the window ends at a time of day, however long that takes when the clocks change.
	byClock bool
	zone    *time.Location
	// outer, if set, is a window that must be open too.
	outer *Window

	// Warning says why the window may not mean what its author thinks, or is empty.
	Warning string
}

// Opening is one time at which a window is open.
type Opening struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// TimeLayout is how people are told of a time in a window's own zone.
const TimeLayout = "Mon 2 Jan 2006 15:04 MST"

// When tells people when steps may start.
func When(start time.Time) string {
	if Never(start) {
		return "only when the freeze is lifted"
	}
	return start.Format(TimeLayout)
}

// WindowWarning says why the window may not do what its author thinks, or is empty.
func (p *Policy) WindowWarning() string {
	if p.Window == nil {
		return ""
	}
	for _, pool := range collect.Keys(p.Power) {
		if power := p.Power[pool]; power.hours != nil && power.hours.within(p.Window) == nil {
			resource := "the cluster"
			if pool != "" {
				resource = "node pool [" + pool + "]"
			}
			return fmt.Sprintf("the maintenance window is never open while %s runs (%s), so the steps that it holds "+
				"would wait for ever. Move the window, or the hours to run", resource, power.Schedule)
		}
	}
	return p.Window.Warning
}

// maxMisses bounds the search for a time at which two windows are both open.
const maxMisses = 2000

// within returns the window that is open when both are, or nil if they never are.
func (w Window) within(outer *Window) *Window {
	w.outer = outer
	if _, _, ok := w.overlap(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)); !ok {
		return nil
	}
	return &w
}

// Next returns the window that is open at now, or else the next one. Of windows
// that overlap, it returns the one that stays open longest.
func (w *Window) Next(now time.Time) (start, end time.Time) {
	if w.outer == nil {
		return w.nextAlone(now)
	}
	if start, end, ok := w.overlap(now); ok {
		return start, end
	}
	return w.outer.Next(now)
}

func (w *Window) overlap(from time.Time) (start, end time.Time, ok bool) {
	for range maxMisses {
		start, end = w.nextAlone(from)
		outerStart, outerEnd := w.outer.Next(from)
		start, end = later(start, outerStart).In(w.zone), earlier(end, outerEnd)
		if start.Before(end) {
			return start, end, true
		}
		from = start // One of the two has closed by then.
	}
	return start, end, false
}

// nextAlone leaves the outer window aside. The opening that began last stays open longest, so it
// looks back only as far as it must: a long window may have begun anew in every minute.
func (w *Window) nextAlone(now time.Time) (start, end time.Time) {
	for back := time.Hour; back < w.length/2; back *= 2 {
		if start, end := w.nextSince(now, back); !start.After(now) {
			return start, end
		}
	}
	return w.nextSince(now, w.length)
}

// nextSince knows of no opening that began much longer ago than back.
//
// The schedule is walked on the wall clock and placed in the zone afterwards.
// Walking it in the zone would drop a window whose start the clocks skip, and
// open one twice when they go back.
func (w *Window) nextSince(now time.Time, back time.Duration) (start, end time.Time) {
	wall := wallClock(now.Add(-back).In(w.zone)).Add(-clockShift)
	for {
		wall = w.schedule.Next(wall)
		if wall.IsZero() { // Cron gives up after five years.
			if !end.After(now) {
				start, end = now.AddDate(5, 0, 0), now.AddDate(5, 0, 0).Add(w.length)
			}
			return start, end
		}
		next := place(wall, w.zone)
		if next.After(now) && end.After(now) {
			return start, end
		}
		start, end = next, next.Add(w.length)
		if byClock := place(wall.Add(w.length), w.zone); w.byClock && byClock.After(start) {
			end = byClock // A window that the clocks would skip keeps its length instead.
		}
	}
}

// place returns when the zone's clocks first show wall, or would have if they skip it.
func place(wall time.Time, zone *time.Location) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
	// Where the clocks change, time.Date may choose either offset.
	before := t.Add(-clockShift)
	if first := before.Add(wall.Sub(wallClock(before))); wallClock(first).Equal(wall) || !wallClock(t).Equal(wall) {
		return first
	}
	return t
}

// wallClock returns what a clock in t's zone shows, as a time in UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// later returns a unless b is after it.
func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// earlier returns a unless b is before it.
func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

// ParseWindow reads one as the annotation has it. It returns nil for always.
func ParseWindow(value string) (*Window, error) { return parseWindow(strings.TrimSpace(value)) }
