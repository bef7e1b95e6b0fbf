package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const (
	always      = "always"
	daysForm    = "DAYS FROM-TO ZONE"
	daysExample = "Sat 22:00-04:00 Europe/Berlin"
	cronForm    = "CRON for LENGTH in ZONE"
	cronExample = "0 2 * * SAT for 4h in Europe/Berlin"
)

// clock matches a time of day.
const clock = `(\d\d?(?::\d\d)?(?:\s*[ap]m\b)?)`

var (
	cronPattern = regexp.MustCompile(`(?i)^((?:[^\s=]+\s+){5})for\s+(\S+)\s+in\s+(\S+)$`)
	// daysPattern takes "Sat 22:00-04:00 UTC" as well as "weekdays from 7 to 20 in UTC".
	daysPattern = regexp.MustCompile(
		`(?i)^(?:on\s+|every\s+)?(?:the\s+)?([a-z1-5].*?)\s+(?:from\s+|at\s+)?` + clock +
			`(?:(?:\s*[-–]\s*|\s+to\s+)` + clock + `|\s+for\s+(\S+))\s+(?:in\s+)?([a-z]\S*)$`)
	nthPattern = regexp.MustCompile(
		`(?i)^(first|second|third|fourth|last|1st|2nd|3rd|4th)\s+(\w+)(?:\s+of\s+(?:the|each|every)\s+month)?$`)
	dayDivider = regexp.MustCompile(`(?i)\s*[,/&]\s*|\s+and\s+`)
	rangeMark  = regexp.MustCompile(`(?i)\s*[-–]\s*|\s+to\s+`)
)

var errNoWindow = fmt.Errorf("is not %s, %s (such as %q) or %s (such as %q)",
	always, daysForm, daysExample, cronForm, cronExample)

// lastWeek stands for the last of a month's weeks, whichever number that has.
const lastWeek = -1

var weeks = map[string]int{
	"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4, "last": lastWeek,
}

func parseWindow(value string) (w *Window, err error) {
	var length, zone string
	if strings.EqualFold(value, always) {
		return nil, nil
	} else if parts := cronPattern.FindStringSubmatch(value); parts != nil && !strings.Contains(parts[1], ":") {
		w, err = cronWindow(parts[1])
		length, zone = parts[2], parts[3]
	} else if parts := daysPattern.FindStringSubmatch(value); parts != nil {
		w, err = daysWindow(parts[1], parts[2], parts[3])
		length, zone = parts[4], parts[5]
	} else {
		err = fmt.Errorf("%q %w", value, errNoWindow)
	}
	if err != nil {
		return nil, err
	}
	if length != "" {
		w.length, err = time.ParseDuration(length)
		if err != nil || w.length < time.Minute {
			return nil, fmt.Errorf("length %q is not a minute or more, written like 4h or 90m", length)
		}
	}
	w.zone, err = parseZone(zone)
	if err != nil {
		return nil, err
	}
	return w, nil
}

// cronWindow reads the five fields of a schedule. The last may be DAY#N, for the Nth such day of the month.
func cronWindow(expression string) (*Window, error) {
	fields := strings.Fields(expression)
	written := strings.Join(fields, " ")
	weekday, nth, counted := strings.Cut(fields[4], "#")
	schedule, err := cron.ParseStandard("CRON_TZ=UTC " + strings.Join(fields[:4], " ") + " " + weekday)
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), ": strconv.")
		return nil, fmt.Errorf("schedule %q: %s",
			written, strings.Replace(reason, "failed to parse int from", "cron has no value", 1))
	}
	anyDay := func(field string) bool { return field == "*" || field == "?" }
	w := &Window{schedule: schedule}
	if counted {
		week, err := strconv.Atoi(nth)
		if err != nil || week < 1 || week > 4 || !anyDay(fields[2]) {
			return nil, fmt.Errorf(
				"schedule %q: # takes a week from 1 to 4, and * as the day of the month, as in \"0 22 * * SAT#1\"", written)
		}
		w.schedule = inWeek{schedule, week}
	} else if !anyDay(fields[2]) && !anyDay(weekday) {
		w.Warning = fmt.Sprintf(
			"the schedule %q opens on day %s of the month and also on every %s, because cron takes either one. "+
				"For the first Saturday of the month, write \"first Saturday 22:00-04:00 ZONE\"", written, fields[2], weekday)
	}
	if schedule.Next(time.Unix(0, 0)).IsZero() {
		return nil, fmt.Errorf("schedule %q names no date", written)
	}
	return w, nil
}

// daysWindow opens on those days. Without an end, the caller gives it a length.
func daysWindow(days, from, to string) (*Window, error) {
	var week int
	if parts := nthPattern.FindStringSubmatch(days); parts != nil {
		week = weeks[strings.ToLower(parts[1])]
		days = parts[2]
	}
	weekdays, daysErr := parseDays(days)
	start, startErr := timeOfDay(from)
	end, endErr := timeOfDay(cmp.Or(to, from))
	if err := cmp.Or(daysErr, startErr, endErr, checkHalfOfDay(from, to)); err != nil {
		return nil, err
	}
	if start == day || start == end && to != "" {
		return nil, fmt.Errorf("%s-%s has no length. A whole day is 00:00-24:00", from, to)
	}
	w, err := cronWindow(fmt.Sprintf("%d %d * * %s", start%time.Hour/time.Minute, start/time.Hour, weekdays))
	if err != nil {
		return nil, err
	}
	if week != 0 {
		w.schedule = inWeek{w.schedule, week}
	}
	if end < start {
		end += day // It ends after midnight.
	}
	w.length = end - start
	w.byClock = to != ""
	return w, nil
}

const day = 24 * time.Hour

// timeOfDay reads the 24-hour clock, or am and pm.
func timeOfDay(written string) (time.Duration, error) {
	digits, half := cutHalfOfDay(written)
	hours, minutes, _ := strings.Cut(digits, ":")
	since, err := time.ParseDuration(hours + "h" + cmp.Or(minutes, "0") + "m")
	if err != nil || since > day || minutes > "59" || half != "" && (since < time.Hour || since >= 13*time.Hour) {
		return 0, fmt.Errorf("%q is not a time of day from 00:00 to 24:00, or such as 10pm", written)
	}
	if half != "" {
		since %= day / 2
	}
	if half == "pm" {
		since += day / 2
	}
	return since, nil
}

func cutHalfOfDay(written string) (digits, half string) {
	digits = strings.TrimRight(strings.ToLower(written), " \tapm")
	return digits, strings.TrimSpace(strings.ToLower(written[len(digits):]))
}

// checkHalfOfDay refuses such hours as 9-5, which to a person are office hours, and on the 24-hour clock last 20 hours.
func checkHalfOfDay(from, to string) error {
	_, fromHalf := cutHalfOfDay(from)
	_, toHalf := cutHalfOfDay(to)
	start, _ := timeOfDay(from)
	end, _ := timeOfDay(to)
	switch {
	case to == "" || fromHalf != "" && toHalf != "":
	case fromHalf+toHalf != "":
		return fmt.Errorf("%s-%s is ambiguous: give both times am or pm, or neither", from, to)
	case end < start && start < 13*time.Hour && from[0] != '0' && to[0] != '0':
		return fmt.Errorf("%s-%s is ambiguous: write %[1]sam-%[2]spm, or use the 24-hour clock, as in 09:00-17:00",
			from, to)
	}
	return nil
}

// parseDays returns cron's list for such days as "Sat", "Mon-Fri", "Sat, Sun" or "weekdays".
func parseDays(days string) (string, error) {
	sets := map[string]string{"day": "Sun-Sat", "daily": "Sun-Sat", "weekday": "Mon-Fri", "weekend": "Sat-Sun"}
	var numbers []string
	for _, part := range dayDivider.Split(days, -1) {
		ends := rangeMark.Split(cmp.Or(sets[strings.TrimSuffix(strings.ToLower(part), "s")], part), 2)
		first, last := weekdayOf(ends[0]), weekdayOf(ends[len(ends)-1])
		if first < 0 || last < 0 {
			return "", fmt.Errorf("%q is not a day such as Sat, Mon-Fri, weekdays, daily or first Saturday", part)
		}
		for n := range (last-first+7)%7 + 1 {
			numbers = append(numbers, strconv.Itoa((first+n)%7))
		}
	}
	return strings.Join(numbers, ","), nil
}

// weekdayOf takes three letters or more of a day's name, and returns -1 for anything else.
func weekdayOf(name string) int {
	return slices.IndexFunc(strings.Fields("sundays mondays tuesdays wednesdays thursdays fridays saturdays"),
		func(full string) bool {
			return len(name) >= 3 && strings.HasPrefix(full, strings.ToLower(name))
		})
}

// inWeek keeps the times of a schedule that fall in one week of the month.
type inWeek struct {
	cron.Schedule
	week int
}

func (s inWeek) Next(t time.Time) time.Time {
	for {
		t = s.Schedule.Next(t)
		if t.IsZero() || (t.Day()+6)/7 == s.week || s.week == lastWeek && t.AddDate(0, 0, 7).Month() != t.Month() {
			return t
		}
	}
}
