package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/aksflow/aksflow/internal/collect"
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
	// entryPattern matches any text, and parts it into a pool, if there is one, and the rest.
	entryPattern    = regexp.MustCompile(`(?s)^(?:([a-zA-Z0-9]+)\s*=\s*)?(.*)$`)
	overridePattern = regexp.MustCompile(`(?is)^(running|stopped)\s+until\s+(\S+?),?\s+then\s+(.+)$`)
)

func (p *Policy) setPower(value string) error {
	powers := Powers{}
	value, _, _ = strings.Cut(value, "@") // What follows only makes the value a new one.
	for entry := range strings.SplitSeq(value, ";") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		parts := entryPattern.FindStringSubmatch(strings.TrimSpace(entry))
		pool := strings.ToLower(parts[1])
		power, err := ParsePower(parts[2])
		if err != nil {
			return err
		}
		if _, twice := powers[pool]; twice {
			return fmt.Errorf("it has two entries for %s", cmp.Or(pool, "the cluster"))
		}
		powers[pool] = power
	}
	p.Power = powers
	return nil
}

// ParsePower reads one entry, without its pool.
func ParsePower(entry string) (p Power, err error) {
	if state := strings.ToLower(entry); state == Running || state == Stopped {
		return Power{State: state}, nil
	}
	p.Schedule = entry
	if parts := overridePattern.FindStringSubmatch(entry); parts != nil {
		p = Power{State: strings.ToLower(parts[1]), Schedule: parts[3]}
		p.Until, err = time.Parse(time.RFC3339, parts[2])
		if err != nil {
			return p, fmt.Errorf("%q is not a time such as 2027-01-04T07:00:00Z", parts[2])
		}
	}
	p.hours, err = parseWindow(p.Schedule)
	if errors.Is(err, errNoWindow) || strings.EqualFold(p.Schedule, always) || strings.ContainsAny(p.Schedule, ";@") {
		err = fmt.Errorf(`%q is not running, stopped, or the hours to run, such as "weekdays 07:00-20:00 Europe/Berlin"`,
			p.Schedule)
	}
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
	entries := collect.Map(collect.Keys(all), func(pool string) string {
		return strings.TrimPrefix(pool+"="+all[pool].String(), "=")
	})
	return strings.Join(entries, "; ")
}

// DesiredPower is what an entry asks for at one time.
type DesiredPower struct {
	Stopped bool
	// Scheduled says that a schedule asks for it, not a person.
	Scheduled bool
	// Until is when that may next change, or zero for never.
	Until time.Time
}

// maxAdjoining bounds the search for the end of a schedule's openings that follow each other without a gap.
const maxAdjoining = 200

// At returns what is asked for at that time.
func (p Power) At(now time.Time) DesiredPower {
	if p.hours == nil || now.Before(p.Until) {
		return DesiredPower{Stopped: p.State == Stopped, Until: p.Until}
	}
	start, end := p.hours.Next(now)
	if start.After(now) {
		return DesiredPower{Stopped: true, Scheduled: true, Until: start}
	}
	for range maxAdjoining {
		nextStart, nextEnd := p.hours.Next(end)
		if nextStart.After(end) {
			break
		}
		end = nextEnd
	}
	return DesiredPower{Scheduled: true, Until: end}
}

// Override returns the entry with that state from now on. A schedule takes over again when it next asks for the same.
func (p Power) Override(state string, now time.Time) Power {
	if p.hours == nil {
		return Power{State: state}
	}
	entry := Power{Schedule: p.Schedule, hours: p.hours}
	if scheduled := entry.At(now); scheduled.Stopped != (state == Stopped) {
		entry.State = state
		entry.Until = scheduled.Until
	}
	return entry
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
