package record

import (
	"maps"
	"time"

	"github.com/aksflow/aksflow/api"
)

// Due is why a config needs a run.
type Due int

// The reasons for a run.
const (
	NotDue Due = iota
	// DueChanged is a change to the spec, the annotations or the record, or a deletion.
	DueChanged
	DueLost
	DueSuperseded
	DueStatusLost
	DueWindow
	DueBackOff
	DueCredential
	DuePower
	DueDefaults
)

// Present is what is true of a config now.
type Present struct {
	Fingerprint string
	Phase       api.Phase
	Deleting    bool
	// SecretVersion is that of the credential, or "" if it is not known. It matters only while the update [Waits].
	SecretVersion string
	// Defaults are the published ones, or nil if they are not known. They matter only to a [Stalled] update.
	Defaults map[string]string
	Time     time.Time
}

// Waits reports whether time or a corrected credential can make a run due.
func Waits(r *api.Record) bool {
	return r.Attempt.Outcome == api.OutcomeBlocked || r.Attempt.Outcome == api.OutcomeWaiting
}

// Stalled reports whether other default policies could let the update go on.
func Stalled(r *api.Record) bool { return Waits(r) || r.Attempt.Outcome == api.OutcomeRefused }

// WhyDue says why the config needs a run, given that none is open.
func WhyDue(r *api.Record, now Present) Due {
	a := &r.Attempt
	switch {
	case a.Fingerprint != now.Fingerprint:
		return DueChanged
	case a.Outcome == api.OutcomeRunning:
		return DueLost
	case a.Outcome == api.OutcomeSuperseded:
		return DueSuperseded
	case a.Outcome == api.OutcomeSettled && (now.Phase != api.PhaseActive || now.Deleting):
		return DueStatusLost
	case !a.PowerChange.IsZero() && !now.Time.Before(a.PowerChange):
		return DuePower
	case Stalled(r) && now.Defaults != nil && !maps.Equal(now.Defaults, a.Defaults):
		return DueDefaults
	case !Waits(r):
		return NotDue
	// If only one of two processes may read the Secret, their versions would differ for ever.
	case now.SecretVersion != a.SecretVersion && now.SecretVersion != "" && a.SecretVersion != "":
		return DueCredential
	case a.NotBefore.IsZero() || now.Time.Before(a.NotBefore):
		return NotDue
	case a.Outcome == api.OutcomeWaiting:
		return DueWindow
	}
	return DueBackOff
}
