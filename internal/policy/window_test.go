package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

// In 2026 Berlin changes its clocks on 29 March and 25 October, and New York on
// 8 March and 1 November.
func TestAWindowFollowsTheWallClockOfItsZone(t *testing.T) {
	t.Parallel()
	const (
		weekly  = "0 2 * * SAT for 4h in Europe/Berlin"
		berlin  = "30 2 * * * for 20m in Europe/Berlin"
		newYork = " * * * for 20m in America/New_York"
		layout  = "Jan 2 15:04 -07"
	)
	for _, c := range []struct{ name, window, now, start, end string }{
		{"before it opens", weekly, "Jun 6 01:59 +02", "Jun 6 02:00 +02", "Jun 6 06:00 +02"},
		{"as it opens", weekly, "Jun 6 02:00 +02", "Jun 6 02:00 +02", "Jun 6 06:00 +02"},
		{"as it closes", weekly, "Jun 6 06:00 +02", "Jun 13 02:00 +02", "Jun 13 06:00 +02"},
		{"past midnight", "0 22 * * FRI for 6h in UTC", "Jun 6 03:00 +00", "Jun 5 22:00 +00", "Jun 6 04:00 +00"},
		{
			"of overlapping ones the longest counts",
			"0 * * * * for 3h in UTC", "Jun 6 12:59 +00", "Jun 6 12:00 +00", "Jun 6 15:00 +00",
		},

		{"Berlin, the week after spring's change", weekly, "Mar 28 12:00 +01", "Apr 4 02:00 +02", "Apr 4 06:00 +02"},
		{"Berlin, the week after autumn's change", weekly, "Oct 24 12:00 +02", "Oct 31 02:00 +01", "Oct 31 06:00 +01"},
		{"Berlin, a skipped start comes later", berlin, "Mar 29 00:00 +01", "Mar 29 03:30 +02", "Mar 29 03:50 +02"},
		{"Berlin, and is then open", berlin, "Mar 29 03:40 +02", "Mar 29 03:30 +02", "Mar 29 03:50 +02"},
		{
			"Berlin, a start just after the skip", "0 4 * * * for 1h in Europe/Berlin",
			"Mar 29 00:00 +01", "Mar 29 04:00 +02", "Mar 29 05:00 +02",
		},
		{
			"Berlin, a repeated start opens the first time",
			berlin, "Oct 25 00:00 +02", "Oct 25 02:30 +02", "Oct 25 02:50 +02",
		},
		{"Berlin, and not the second", berlin, "Oct 25 02:40 +01", "Oct 26 02:30 +01", "Oct 26 02:50 +01"},
		{
			"Berlin, the length is real time", "0 1 * * * for 4h in Europe/Berlin", "Oct 25 03:30 +01",
			"Oct 25 01:00 +02", "Oct 25 04:00 +01",
		},

		{
			"New York, a skipped start comes later", "30 2" + newYork, "Mar 8 00:00 -05",
			"Mar 8 03:30 -04", "Mar 8 03:50 -04",
		},
		{"New York, the day after", "30 2" + newYork, "Mar 8 04:00 -04", "Mar 9 02:30 -04", "Mar 9 02:50 -04"},
		{
			"New York, a repeated start opens the first time",
			"30 1" + newYork, "Nov 1 00:00 -04", "Nov 1 01:30 -04", "Nov 1 01:50 -04",
		},
		{"New York, and not the second", "30 1" + newYork, "Nov 1 01:40 -05", "Nov 2 01:30 -05", "Nov 2 01:50 -05"},
		{
			"New York, a start just after the repeat",
			"30 2" + newYork, "Nov 1 00:00 -04", "Nov 1 02:30 -05", "Nov 1 02:50 -05",
		},
		{
			"New York, the length is real time", "0 1 * * * for 4h in America/New_York",
			"Mar 8 05:30 -04", "Mar 8 01:00 -05", "Mar 8 06:00 -04",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p, err := policy.Parse(annotations{api.AnnotationWindow: c.window}, nil)
			if err != nil {
				t.Fatal(err)
			}
			now, err := time.Parse("2006 "+layout, "2026 "+c.now)
			if err != nil {
				t.Fatal(err)
			}
			start, end := p.Window.Next(now)
			if start.Format(layout) != c.start || end.Format(layout) != c.end {
				t.Errorf("it is open from %s to %s, want %s to %s", start.Format(layout), end.Format(layout), c.start, c.end)
			}
		})
	}
}

func TestAWindowCanBeWrittenAsPeopleSayIt(t *testing.T) {
	t.Parallel()
	wednesday := time.Date(2026, time.June, 10, 12, 0, 0, 0, time.UTC)
	for window, want := range map[string]string{
		"Sat 22:00-04:00 Europe/Berlin":                   "Sat Jun 13 22:00 for 6h0m0s, Sat Jun 20 22:00 for 6h0m0s",
		"first Saturday 22:00-04:00 Europe/Berlin":        "Sat Jul 4 22:00 for 6h0m0s, Sat Aug 1 22:00 for 6h0m0s",
		"the last Friday of the month 9:30 for 2h in UTC": "Fri Jun 26 09:30 for 2h0m0s, Fri Jul 31 09:30 for 2h0m0s",
		"0 22 * * SAT#1 for 6h in UTC":                    "Sat Jul 4 22:00 for 6h0m0s, Sat Aug 1 22:00 for 6h0m0s",
		"weekdays from 7 to 20 in UTC":                    "Wed Jun 10 07:00 for 13h0m0s, Thu Jun 11 07:00 for 13h0m0s",
		"Fri-Mon 00:00-24:00 UTC":                         "Fri Jun 12 00:00 for 24h0m0s, Sat Jun 13 00:00 for 24h0m0s",
		"Sat 25:00-04:00 UTC":                             `"25:00" is not a time of day`,
		"Sut 22:00-04:00 UTC":                             `"Sut" is not a day`,
		"Sat 22:00-04:00":                                 "DAYS FROM-TO ZONE",
		"0 22 * * SAT#9 for 1h in UTC":                    "# takes a week from 1 to 4",
		"0 22 1-7 1 SAT for 1h in UTC":                    "opens on day 1-7 of the month and also on every SAT",
	} {
		var got []string
		if p, err := policy.Parse(annotations{api.AnnotationWindow: window}, nil); err != nil {
			got = []string{err.Error()}
		} else if p.Window.Warning != "" {
			got = []string{p.Window.Warning}
		} else {
			for _, opening := range p.Openings(wednesday, 2) {
				got = append(got, opening.Start.Format("Mon Jan 2 15:04 for ")+opening.End.Sub(opening.Start).String())
			}
		}
		if all := strings.Join(got, ", "); !strings.Contains(all, want) || strings.Contains(all, "strconv") {
			t.Errorf("%q gives %s, want %s", window, all, want)
		}
	}
}
