package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The two states that the power annotation can ask for.
const (
	Running = "running"
	Stopped = "stopped"
)

// Power says when a cluster or a pool is to run.
type Power struct {
	// State is [Running] or [Stopped]. With a schedule, it is empty or counts only up to Until.
	State string
	Until time.Time
	// Schedule is as it was written.
	Schedule string
	hours    *Window
}

// Powers holds an entry for each pool whose power is managed, and for the cluster under "".
type Powers map[string]Power

var (
	poolPrefix      = regexp.MustCompile(`^([a-zA-Z0-9]+)\s*=\s*`)
	overridePattern = regexp.MustCompile(`(?is)^(running|stopped)\s+until\s+(\S+?),?\s+then\s+(.+)$`)
)

func parsePowers(value string) (Powers, error) {
	powers := Powers{}
	value, _, _ = strings.Cut(value, "@") // What follows only makes the value a new one.
	for entry := range strings.SplitSeq(value, ";") {
		var pool string
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		} else if prefix := poolPrefix.FindStringSubmatch(entry); prefix != nil {
			pool, entry = strings.ToLower(prefix[1]), entry[len(prefix[0]):]
		}
		power, err := ParsePower(entry)
		if err != nil {
			return nil, err
		} else if _, twice := powers[pool]; twice {
			return nil, fmt.Errorf("it has two entries for %s", cmp.Or(pool, "the cluster"))
		}
		powers[pool] = power
	}
	return powers, nil
}

// ParsePower reads one entry, without its pool.
func ParsePower(entry string) (p Power, err error) {
	if state := strings.ToLower(entry); state == Running || state == Stopped {
		return Power{State: state}, nil
	}
	if parts := overridePattern.FindStringSubmatch(entry); parts != nil {
		if p.Until, err = time.Parse(time.RFC3339, parts[2]); err != nil {
			return p, fmt.Errorf("%q is not a time such as 2027-01-04T07:00:00Z", parts[2])
		}
		p.State, entry = strings.ToLower(parts[1]), parts[3]
	}
	if p.hours, err = parseWindow(entry); errors.Is(err, errNoWindow) || err == nil && p.hours == nil ||
		strings.ContainsAny(entry, ";@") {
		err = fmt.Errorf("%q is not running, stopped, or the hours to run, such as \"weekdays 07:00-20:00 Europe/Berlin\"",
			entry)
	}
	p.Schedule = entry
	return p, err
}

func (p Power) String() string {
	if p.State == "" || p.Schedule == "" {
		return p.State + p.Schedule
	}
	return fmt.Sprintf("%s until %s, then %s", p.State, p.Until.Format(time.RFC3339), p.Schedule)
}

// String returns the annotation that has these entries.
func (all Powers) String() string {
	var entries []string
	for _, pool := range slices.Sorted(maps.Keys(all)) {
		entries = append(entries, strings.TrimPrefix(pool+"="+all[pool].String(), "="))
	}
	return strings.Join(entries, "; ")
}

// Wish is what an entry asks for at one time.
type Wish struct {
	Stopped bool
	// Scheduled says that a schedule asks for it, not a person.
	Scheduled bool
	// Until is when the wish may next change, or zero for never.
	Until time.Time
}

// maxAdjoining bounds the search for the end of a schedule's openings that follow each other without a gap.
const maxAdjoining = 200

// At returns what is asked for at that time.
func (p Power) At(now time.Time) Wish {
	if p.hours == nil || now.Before(p.Until) {
		return Wish{Stopped: p.State == Stopped, Until: p.Until}
	}
	start, end := p.hours.Next(now)
	if start.After(now) {
		return Wish{Stopped: true, Scheduled: true, Until: start}
	}
	for range maxAdjoining {
		start, later := p.hours.Next(end)
		if start.After(end) {
			break
		}
		end = later
	}
	return Wish{Scheduled: true, Until: end}
}

// Override returns the entry with that state from now on. A schedule takes over again when it next asks for the same.
func (p Power) Override(state string, now time.Time) Power {
	if p.State, p.Until = "", (time.Time{}); p.hours == nil {
		return Power{State: state}
	}
	if scheduled := p.At(now); scheduled.Stopped != (state == Stopped) {
		p.State, p.Until = state, scheduled.Until
	}
	return p
}

// NextChange returns when any entry next asks for something else, or zero for never.
func (all Powers) NextChange(now time.Time) (next time.Time) {
	for _, power := range all {
		if until := power.At(now).Until; !until.IsZero() && (next.IsZero() || until.Before(next)) {
			next = until
		}
	}
	return next.UTC()
}
