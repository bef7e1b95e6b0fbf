package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

func nextOpening(t *testing.T, name, value, now string) policy.Opening {
	t.Helper()
	p, err := policy.Parse(annotations{name: value}, nil)
	if err != nil {
		t.Errorf("%.80q: %v", value, err)
		return policy.Opening{}
	}
	open := p.Next(at(t, now))
	return policy.Opening{Start: open.Start.UTC(), End: open.End.UTC()}
}

func TestWhatPeopleTypeMeansTheSameAsTheCleanForm(t *testing.T) {
	t.Parallel()
	const dates = "2026-12-20..2026-12-21, 2026-12-22 in Europe/Berlin"
	for name, forms := range map[string]map[string]string{
		api.AnnotationWindow: {
			"Sat 22:00-04:00 utc":                    "Sat 22:00-04:00 UTC",
			"Sat 22:00-04:00 europe/berlin":          "Sat 22:00-04:00 Europe/Berlin",
			"Sat 22:00-04:00 AMERICA/NEW_YORK":       "Sat 22:00-04:00 America/New_York",
			"Sat 22:00-04:00 america/port-au-prince": "Sat 22:00-04:00 America/Port-au-Prince",
			"Sat 22:00-04:00 etc/gmt-1":              "Sat 22:00-04:00 Etc/GMT-1",
			"Sat/Sun 22-4 UTC":                       "Sat, Sun 22:00-04:00 UTC",
			"Sat 10pm-4am UTC":                       "Sat 22:00-04:00 UTC",
			"Sat 12 AM to 12:30 PM UTC":              "Sat 00:00-12:30 UTC",
			"Sat 10pm for 2h in UTC":                 "Sat 22:00-24:00 UTC",
			"Sat 09:00-05:00 UTC":                    "Sat 09:00 for 20h in UTC",
		},
		api.AnnotationFreeze: {
			"2026-12-20 - 2026-12-22 in europe/berlin":                       dates,
			"2026-12-20–2026-12-22 Europe/Berlin":                            dates,
			"2026-12-20\r\n2026-12-21\r\n\r\n2026-12-22\r\nin Europe/Berlin": dates,
			"- 2026-12-22,\n- 2026-12-21,\n- 2026-12-20\nEurope/Berlin\n":    dates,
			"2026-12-20 in Europe/Berlin\n2026-12-21 to 2026-12-22 in CET":   dates,
		},
	} {
		for typed, clean := range forms {
			const now = "2026-12-20 12:00"
			if got, want := nextOpening(t, name, typed, now), nextOpening(t, name, clean, now); got != want {
				t.Errorf("%q opens %v, want %v", typed, got, want)
			}
		}
	}
}

func TestAnUnclearWindowIsRefusedWithWhatToWrite(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"Sat 22:00-04:00 CEST":      "Europe/Berlin",
		"Sat 22:00-04:00 pdt":       "America/Los_Angeles",
		"Sat 22:00-04:00 UTC+1":     "Etc/GMT-1",
		"Sat 22:00-04:00 GMT-05:00": "Etc/GMT+5",
		"weekdays 9-5 UTC":          "9am-5pm",
		"weekdays 9:30-5:00 UTC":    "9:30am-5:00pm",
		"weekdays 9-5pm UTC":        "am or pm",
		"Sat 13pm-4am UTC":          "is not a time of day",
	} {
		p, err := policy.Parse(annotations{api.AnnotationWindow: typed}, nil)
		if err == nil || !strings.Contains(err.Error(), want) || p.Window != nil {
			t.Errorf("%q gives the window %v and the error %v, want only an error with %q", typed, p.Window, err, want)
		}
	}
}

func TestAWindowInTheHourThatSummerTimeSkipsKeepsItsLength(t *testing.T) {
	t.Parallel()
	open := nextOpening(t, api.AnnotationWindow, "Sun 02:00-03:00 Europe/Berlin", "2026-03-28 12:00")
	if want := at(t, "2026-03-29 01:00"); !open.Start.Equal(want) || open.End.Sub(open.Start) != time.Hour {
		t.Errorf("it opens %v, want an hour from %v", open, want)
	}
}

func manyDates(n int) string {
	var dates []string
	for day := range n {
		dates = append(dates, time.Date(2026, time.January, n-day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	return strings.Join(dates, ",") + " in UTC"
}

func TestDatesThatFollowEachOtherAreOneFreeze(t *testing.T) {
	t.Parallel()
	open := nextOpening(t, api.AnnotationFreeze, manyDates(20_000), "2026-01-01 12:00")
	if want := at(t, "2026-01-01 00:00").AddDate(0, 0, 20_000); !open.Start.Equal(want) {
		t.Errorf("it ends %v, want %v", open.Start, want)
	}
}

func BenchmarkFreeze(b *testing.B) {
	for name, n := range map[string]int{"2,000 dates": 2000, "20,000 dates": 20_000} {
		b.Run(name, func(b *testing.B) {
			freeze := annotations{api.AnnotationFreeze: manyDates(n)}
			for b.Loop() {
				p, _ := policy.Parse(freeze, nil)
				p.Next(time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC))
			}
		})
	}
}
