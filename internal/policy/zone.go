package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.
)

// parseZone reads the name of a time zone, in any letter case.
func parseZone(name string) (*time.Location, error) {
	for _, spelling := range spellings(name) {
		if zone, err := time.LoadLocation(spelling); err == nil && zone != time.Local {
			return zone, nil
		}
	}
	if zone := abbreviations[strings.ToUpper(name)]; zone != "" {
		return nil, fmt.Errorf("%q is not the name of a time zone. Write one such as %s, which follows summer time",
			name, zone)
	}
	if parts := offsetPattern.FindStringSubmatch(name); parts != nil {
		opposite := map[string]string{"+": "-", "-": "+"}[parts[1]]
		return nil, fmt.Errorf("%q is not the name of a time zone. Write one such as Europe/Berlin, which follows "+
			"summer time, or Etc/GMT%s%s for that fixed offset (its sign is reversed)", name, opposite, parts[2])
	}
	return nil, fmt.Errorf("%q is not a time zone such as UTC or Europe/Berlin", name)
}

var (
	offsetPattern = regexp.MustCompile(`(?i)^(?:UTC|GMT)([-+])0?([1-9]|1[0-2])(?::?00)?$`)
	wordPattern   = regexp.MustCompile(`[a-z]+`)
)

// abbreviations has a zone for each common one that the time zone database does not take.
var abbreviations = map[string]string{
	"CEST": "Europe/Berlin", "MEZ": "Europe/Berlin", "MESZ": "Europe/Berlin", "BST": "Europe/London",
	"WEST": "Europe/Lisbon", "EEST": "Europe/Athens", "MSK": "Europe/Moscow",
	"ET": "America/New_York", "EDT": "America/New_York", "CT": "America/Chicago", "CST": "America/Chicago",
	"CDT": "America/Chicago", "MT": "America/Denver", "MDT": "America/Denver", "PT": "America/Los_Angeles",
	"PST": "America/Los_Angeles", "PDT": "America/Los_Angeles", "BRT": "America/Sao_Paulo",
	"IST": "Asia/Kolkata", "SGT": "Asia/Singapore", "JST": "Asia/Tokyo", "KST": "Asia/Seoul",
	"AEST": "Australia/Sydney", "AEDT": "Australia/Sydney", "NZST": "Pacific/Auckland", "NZDT": "Pacific/Auckland",
}

// spellings returns the ways in which the database may write a name.
// Go cannot list that, and looks up only exact names.
func spellings(name string) []string {
	capitalized := wordPattern.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string {
		switch {
		case slices.Contains([]string{"of", "au", "es"}, word):
			return word
		case slices.Contains([]string{"us", "utc", "gmt"}, word):
			return strings.ToUpper(word)
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
	return []string{name, capitalized, strings.ToUpper(name)}
}
