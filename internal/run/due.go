package run

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/record"
)

// Due is why a config needs a run, in the words of the run's trigger.
type Due string

// The reasons for a run.
const (
	NotDue Due = ""
	// DueChanged is a change to the spec, the annotations or the record, or a deletion. [Trigger] says which.
	DueChanged    Due = "the config changed"
	DueLost       Due = "the last run was lost"
	DueSuperseded Due = "the last run was superseded"
	DueStatusLost Due = "the status was lost"
	DueWindow     Due = "the maintenance window opened"
	DueSoak       Due = "a replaced pool's soak ended"
	DueBackOff    Due = "another try after a failure"
	DueCredential Due = "the credential changed"
	DuePower      Due = "the power schedule"
	DueEndpoint   Due = "the CA Secret was changed or deleted"
	DueDefaults   Due = "the default policies changed"
)

// Surroundings has what can end a wait without a change to the config.
type Surroundings interface {
	// CredentialVersion returns "" if it cannot tell.
	CredentialVersion(ctx context.Context, name string) (string, error)
	// Published returns nil if the namespace's defaults are not known.
	Published(ctx context.Context, namespace string) (*configs.Published, error)
}

// WhyDue says why the config needs a run, given that none is open.
// It asks only about a config that waits or has failed.
func WhyDue(ctx context.Context, around Surroundings, c *configs.Config, now time.Time) (Due, error) {
	a := &c.Record.Attempt
	waits := a.Outcome == api.OutcomeBlocked || a.Outcome == api.OutcomeWaiting
	reached := func(t time.Time) bool { return !t.IsZero() && !now.Before(t) }
	switch {
	case !c.Current():
		return DueChanged, nil
	case a.Outcome == api.OutcomeRunning:
		return DueLost, nil
	case a.Outcome == api.OutcomeSuperseded:
		return DueSuperseded, nil
	case a.Outcome == api.OutcomeSettled && (c.Status.Phase != api.PhaseActive || c.Deleting()):
		return DueStatusLost, nil
	case reached(a.PowerChange):
		return DuePower, nil
	case !waits && a.Outcome != api.OutcomeRefused:
		return NotDue, nil
	}

	published, defaultsErr := around.Published(ctx, c.Namespace)
	if published != nil && !maps.Equal(published.Policies, a.Defaults) {
		return DueDefaults, nil
	} else if !waits {
		return NotDue, defaultsErr
	}
	secret, secretErr := around.CredentialVersion(ctx, c.Spec.AzureCredentialSecret)
	switch {
	// If only one of two processes may read the Secret, their versions would differ for ever.
	case secret != a.SecretVersion && secret != "" && a.SecretVersion != "":
		return DueCredential, nil
	case !reached(a.NotBefore):
		return NotDue, errors.Join(defaultsErr, secretErr)
	case a.Outcome == api.OutcomeWaiting && record.SoakEndsAt(&c.Record, a.NotBefore):
		return DueSoak, nil
	case a.Outcome == api.OutcomeWaiting:
		return DueWindow, nil
	}
	return DueBackOff, nil
}

// TryNow ends the back-off of a config whose last run was blocked.
func TryNow(c *configs.Config, now time.Time) {
	if a := &c.Record.Attempt; a.Outcome == api.OutcomeBlocked {
		a.NotBefore = now.UTC()
	}
}
