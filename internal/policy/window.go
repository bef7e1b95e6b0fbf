package policy

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"
)

const (
	always        = "always"
	windowForm    = "CRON for LENGTH in ZONE"
	windowExample = "0 2 * * SAT for 4h in Europe/Berlin"

	// clockShift is more than any daylight-saving change moves the clock.
	clockShift = 3 * time.Hour
)

var windowPattern = regexp.MustCompile(`(?i)^((?:[^\s=]+\s+){5})for\s+(\S+)\s+in\s+(\S+)$`)

// Window is a recurring time in which disruptive steps may start.
type Window struct {
	schedule cron.Schedule
	length   time.Duration
	zone     *time.Location
	// outer, if set, is a window that must be open too.
	outer *Window
}

func parseWindow(value string) (*Window, error) {
	if strings.EqualFold(value, always) {
		return nil, nil
	}
	parts := windowPattern.FindStringSubmatch(value)
	if parts == nil {
		return nil, fmt.Errorf("%q is neither %s nor of the form %s, such as %q", value, always, windowForm, windowExample)
	}
	schedule, err := cron.ParseStandard("CRON_TZ=UTC " + parts[1])
	if err != nil {
		return nil, fmt.Errorf("schedule %q: %w", strings.TrimSpace(parts[1]), err)
	}
	if schedule.Next(time.Unix(0, 0)).IsZero() {
		return nil, fmt.Errorf("schedule %q names no date", strings.TrimSpace(parts[1]))
	}
	length, err := time.ParseDuration(parts[2])
	if err != nil || length < time.Minute {
		return nil, fmt.Errorf("length %q is not a minute or more, written like 4h or 90m", parts[2])
	}
	zone, err := time.LoadLocation(parts[3])
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("%q is not a time zone such as UTC or Europe/Berlin", parts[3])
	}
	return &Window{schedule: schedule, length: length, zone: zone}, nil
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
		if outerStart.After(start) {
			start = outerStart.In(w.zone)
		}
		if outerEnd.Before(end) {
			end = outerEnd
		}
		if start.Before(end) {
			return start, end, true
		}
		from = start // One of the two has closed by then.
	}
	return start, end, false
}

// nextAlone leaves the outer window aside.
//
// The schedule is walked on the wall clock and placed in the zone afterwards.
// Walking it in the zone would drop a window whose start the clocks skip, and
// open one twice when they go back.
func (w *Window) nextAlone(now time.Time) (start, end time.Time) {
	wall := wallClock(now.Add(-w.length).In(w.zone)).Add(-clockShift)
	for {
		wall = w.schedule.Next(wall)
		next := w.place(wall)
		if next.After(now) && end.After(now) {
			return start, end
		}
		start, end = next, next.Add(w.length)
	}
}

// place returns when the zone's clocks first show wall, or would have if they skip it.
func (w *Window) place(wall time.Time) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, w.zone)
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
