package configs

import (
	"context"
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
)

// Due says why the config needs a run, given that none is open.
func (s *Store) Due(ctx context.Context, c *Config) (Due, error) {
	attempt := &c.Record.Attempt
	switch {
	case !c.Current():
		return DueChanged, nil
	case attempt.Outcome == api.OutcomeRunning:
		return DueLost, nil
	case attempt.Outcome == api.OutcomeSuperseded:
		return DueSuperseded, nil
	case attempt.Outcome == api.OutcomeSettled && (c.Status.Phase != api.PhaseActive || c.Deleting()):
		return DueStatusLost, nil
	case attempt.Outcome != api.OutcomeBlocked && attempt.Outcome != api.OutcomeWaiting:
		return NotDue, nil
	}
	version, err := s.CredentialVersion(ctx, c.Spec.AzureCredentialSecret)
	switch {
	// If only one of two processes may read it, their versions would differ for ever.
	case version != attempt.SecretVersion && version != "" && attempt.SecretVersion != "":
		return DueCredential, nil
	case attempt.NotBefore.IsZero() || time.Now().Before(attempt.NotBefore):
		return NotDue, err
	case attempt.Outcome == api.OutcomeWaiting:
		return DueWindow, nil
	}
	return DueBackOff, nil
}
