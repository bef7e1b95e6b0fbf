package run

import (
	"context"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

// around has a credential of that version, and no published defaults.
type around string

func (a around) CredentialVersion(context.Context, string) (string, error) {
	return string(a), nil
}

func (around) Published(context.Context, string) (*configs.Published, error) { return nil, nil }

func TestWhenARunIsDue(t *testing.T) {
	t.Parallel()
	past, future := noon.Add(-time.Second), noon.Add(time.Second)
	const blocked, waiting = api.OutcomeBlocked, api.OutcomeWaiting
	for name, test := range map[string]struct {
		last  api.Attempt
		phase api.Phase
		want  Due
	}{
		"settled":                      {last: api.Attempt{Outcome: api.OutcomeSettled}, phase: api.PhaseActive},
		"edited":                       {last: api.Attempt{Fingerprint: "old"}, want: DueChanged},
		"settled without a status":     {last: api.Attempt{Outcome: api.OutcomeSettled}, want: DueStatusLost},
		"open in the record alone":     {last: api.Attempt{Outcome: api.OutcomeRunning}, want: DueLost},
		"superseded":                   {last: api.Attempt{Outcome: api.OutcomeSuperseded}, want: DueSuperseded},
		"refused, whatever the Secret": {last: api.Attempt{Outcome: api.OutcomeRefused, SecretVersion: "1"}},
		"ended by a newer release":     {last: api.Attempt{Outcome: "unknown", NotBefore: past}},
		"blocked, before its time":     {last: api.Attempt{Outcome: blocked, NotBefore: future}},
		"blocked, after its time":      {last: api.Attempt{Outcome: blocked, NotBefore: past}, want: DueBackOff},
		"blocked, with a new Secret": {
			last: api.Attempt{Outcome: blocked, SecretVersion: "1"}, want: DueCredential,
		},
		"a Secret that the worker may not read": {last: api.Attempt{Outcome: blocked}},
		"waiting for a person":                  {last: api.Attempt{Outcome: waiting}},
		"waiting for a window":                  {last: api.Attempt{Outcome: waiting, NotBefore: past}, want: DueWindow},
	} {
		c := &configs.Config{AKSClusterConfig: &api.AKSClusterConfig{Status: api.Status{Phase: test.phase}}}
		c.Record.Attempt = test.last
		if got, err := WhyDue(t.Context(), around("2"), c, noon); got != test.want || err != nil {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, test.want)
		}
	}
}
