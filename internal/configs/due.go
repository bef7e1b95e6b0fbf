package configs

import (
	"context"
	"time"

	"github.com/aksflow/aksflow/internal/record"
)

// Due says why the config needs a run, given that none is open.
func (s *Store) Due(ctx context.Context, c *Config) (record.Due, error) {
	now := record.Present{Fingerprint: c.Fingerprint, Phase: c.Status.Phase, Deleting: c.Deleting(), Time: time.Now()}
	var err error
	if c.Current() && record.Waits(&c.Record) {
		now.SecretVersion, err = s.CredentialVersion(ctx, c.Spec.AzureCredentialSecret)
	}
	if err == nil && c.Current() && record.Stalled(&c.Record) {
		var published *Published
		if published, err = s.Published(ctx, c.Namespace); published != nil {
			now.Defaults = published.Policies
		}
	}
	if due := record.WhyDue(&c.Record, now); due != record.NotDue {
		return due, nil // Whatever the Secret holds.
	}
	return record.NotDue, err
}
