package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

func at(t *testing.T, utc string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04", utc)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestNothingOpensDuringAFreeze(t *testing.T) {
	t.Parallel()
	const holidays = "2026-12-20..2027-01-03 in Europe/Berlin"
	for _, c := range []struct{ name, freeze, window, now, want string }{
		{"before it", holidays, "always", "2026-12-19 12:00", "Dec 19 12:00 to Dec 19 23:00"},
		{"through its last day", holidays, "always", "2027-01-03 22:59", "Jan 3 23:00 to Jan 1 00:00"},
		{
			"one after another",
			"2026-12-24, 2026-12-25 to 2026-12-26 UTC; 2026-12-27 in Europe/Berlin",
			"always", "2026-12-24 00:00", "Dec 27 23:00 to Jan 1 00:00",
		},
		{"it cuts a window short", holidays, "Sat 22:00-04:00 UTC", "2026-12-19 12:00", "Dec 19 22:00 to Dec 19 23:00"},
		{"the first window after it", holidays, "Sat 22:00-04:00 UTC", "2026-12-19 23:30", "Jan 9 22:00 to Jan 10 04:00"},
		{"the rest of a window", holidays, "Sun 22:00-04:00 UTC", "2026-12-25 12:00", "Jan 3 23:00 to Jan 4 04:00"},
	} {
		p, err := policy.Parse(annotations{api.AnnotationFreeze: c.freeze, api.AnnotationWindow: c.window}, nil)
		open := p.Next(at(t, c.now))
		if got := open.Start.UTC().Format("Jan 2 15:04 to ") + open.End.UTC().Format("Jan 2 15:04"); err != nil ||
			got != c.want {
			t.Errorf("%s: it is open from %s (%v), want %s", c.name, got, err, c.want)
		}
	}
}

func TestAnOwnerCanAddAFreezeAndLiftNone(t *testing.T) {
	t.Parallel()
	for _, inRancher := range []string{"none", "2027-03-01 UTC"} {
		p, err := policy.Sources{
			Defaults: policy.Defaults{api.AnnotationFreeze: "2026-12-24 UTC"},
			Rancher:  annotations{api.AnnotationFreeze: inRancher, api.AnnotationPreflight: "off"},
		}.Policy()
		if err != nil || p.NoChecks || !p.Frozen(at(t, "2026-12-24 12:00")) ||
			p.Frozen(at(t, "2027-03-01 12:00")) == (inRancher == "none") {
			t.Errorf("with %s in Rancher, the policy is %+v (%v)", inRancher, p, err)
		}
	}
}

func TestAMistakeInAFreezeOrAScheduleIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{api.AnnotationFreeze, "2026-12-20..2027-01-03", "is not none or DATES in ZONE"},
		{api.AnnotationFreeze, "2027-01-03..2026-12-20 in UTC", "ends before it begins"},
		{api.AnnotationFreeze, "2026-02-30 in UTC", `"2026-02-30" is not a date`},
		{api.AnnotationPower, "off", `"off" is not running, stopped, or the hours to run`},
		{api.AnnotationPower, "always", `"always" is not running`},
		{api.AnnotationPower, "gpu=stopped; GPU=running", "two entries for gpu"},
		{api.AnnotationPower, "weekdays 7-20 Berlin", `"Berlin" is not a time zone`},
	} {
		if _, err := policy.Parse(annotations{c[0]: c[1]}, nil); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gives %v, want %s", c[1], err, c[2])
		}
	}
}

func TestACommandOverridesAScheduleUntilThatAgrees(t *testing.T) {
	t.Parallel()
	office, err := policy.ParsePower("weekdays 07:00-20:00 UTC")
	if err != nil {
		t.Fatal(err)
	}
	saturday := at(t, "2026-06-06 12:00")
	written := policy.Powers{
		"": office.Override(policy.Running, saturday), "gpu": office.Override(policy.Stopped, saturday),
	}.String()
	want := "running until 2026-06-08T07:00:00Z, then weekdays 07:00-20:00 UTC; gpu=weekdays 07:00-20:00 UTC"
	if written != want {
		t.Fatalf("the annotation is %q, want %q", written, want)
	}
	p, err := policy.Parse(annotations{api.AnnotationPower: written}, nil)
	for now, stopped := range map[string]bool{
		"2026-06-07 23:00": false, "2026-06-08 19:59": false, "2026-06-08 20:00": true,
	} {
		if wish := p.Power[""].At(at(t, now)); err != nil || wish.Stopped != stopped {
			t.Errorf("at %s the wish is %+v (%v)", now, wish, err)
		}
	}
}

// A value that can be read must also give an answer for any time.
func FuzzAnnotations(f *testing.F) {
	for _, seed := range []string{
		"first Saturday 22:00-04:00 Europe/Berlin", "0 22 * * SAT#1 for 6h in UTC",
		"2026-12-20..2027-01-03, 2027-04-01 in Europe/Berlin",
		"stopped until 2027-01-04T07:00:00Z, then weekdays from 7 to 20 in UTC; gpu=running @1", "work=1.32.7@2",
		"* * * * * for 1000h in UTC",
	} {
		f.Add(seed)
	}
	now := time.Date(2026, time.December, 24, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, value string) {
		for _, name := range []string{
			api.AnnotationWindow, api.AnnotationFreeze, api.AnnotationPower, api.AnnotationRollback,
		} {
			p, err := policy.Parse(annotations{name: value}, nil)
			if err != nil {
				continue
			}
			if open, change := p.Next(now), p.Power.NextChange(now); !open.End.IsZero() && !open.End.After(now) ||
				!change.IsZero() && !change.After(now) {
				t.Errorf("%s=%q is open %+v, and changes at %s", name, value, open, change)
			}
			if again, err := policy.Parse(annotations{api.AnnotationPower: p.Power.String()}, nil); err != nil ||
				again.Power.String() != p.Power.String() {
				t.Errorf("%q is written as %q, which reads as %q (%v)", value, p.Power, again.Power, err)
			}
		}
	})
}
