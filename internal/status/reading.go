package status

import (
	"fmt"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
)

// Reading says how old what is shown of Azure may be.
type Reading struct {
	// Time is when the watch last read the cluster. It is zero if it never has.
	Time time.Time `json:"time,omitzero"`
	// Overdue is when the next readings should long have come.
	Overdue time.Time `json:"overdue"`
	// Failure is why the last try has failed.
	Failure string `json:"failure,omitempty"`
}

// Stale reports whether Azure may have changed unnoticed. Nil, for a cluster that is not watched, is not stale.
func (r *Reading) Stale() bool { return r != nil && (r.Failure != "" || time.Now().After(r.Overdue)) }

// Older returns the reading that was made first. Nil is none.
func Older(a, b *Reading) *Reading {
	if a == nil || b != nil && b.Time.Before(a.Time) {
		return b
	}
	return a
}

// String completes "Azure was".
func (r *Reading) String() string {
	switch {
	case r == nil:
		return ""
	case r.Time.IsZero():
		return "not read by the watch: " + r.Failure
	}
	age := "read " + text.Elapsed(r.Time, time.Time{}) + " ago"
	switch {
	case r.Failure != "":
		return "last " + age + ", so what is shown may be old: " + r.Failure
	case r.Stale():
		return "last " + age + ", so what is shown may be old: no worker is watching, or its update has not begun"
	}
	return age
}

// DescribeContest says that the drift policy has given up on a field.
func DescribeContest(field api.Field) string {
	return fmt.Sprintf("%s was changed in Azure again after aksflow had put it back %d times, so it is left as it is. "+
		"Find what changes it, and then run aksflow drift fix or aksflow drift accept", field, record.MaxFixes)
}

// DescribeSighting returns what has changed, and who may have done it.
func DescribeSighting(s api.Sighting) string {
	var changes []string
	for _, change := range s.Changes {
		changes = append(changes, change.String())
	}
	return text.List(changes, len(changes)) + ChangedBy(s)
}

// ChangedBy returns a sentence to add, or "" if Azure names nobody.
func ChangedBy(s api.Sighting) string {
	if s.By == "" {
		return ""
	}
	return ". Azure says that " + s.By + " last changed the cluster"
}
