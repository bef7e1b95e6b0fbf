package record_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/record"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestSettlingForgetsWhatOnlyTheUpdateNeeded(t *testing.T) {
	t.Parallel()
	spec, owned := api.Spec{ClusterName: "aks"}, api.Names{Tags: []string{"team"}}
	r := api.Record{
		ClusterRecord: api.ClusterRecord{Serial: 4, Created: true, Owned: owned},
		UpdateRecord: api.UpdateRecord{
			Origin: &spec, Shown: &owned, Pending: []api.Pending{{}}, Rotations: []api.Rotation{{}},
			Approval: api.Approval{Value: "x"},
		},
	}
	record.Settle(&r, spec, api.Names{}, "again")
	equal(t, r, api.Record{
		ClusterRecord: api.ClusterRecord{Serial: 5, Created: true, Owned: owned, Settled: &spec, Retried: "again"},
	})
}

func TestTheWaitAfterABlockDoublesUntilTheConfigChanges(t *testing.T) {
	t.Parallel()
	var r api.Record
	block := func(fingerprint string) time.Duration {
		record.Begin(&r, api.Attempt{Fingerprint: fingerprint})
		record.End(&r, record.Ending{Outcome: api.OutcomeBlocked, Message: "no quota"}, noon)
		return r.Attempt.NotBefore.Sub(noon)
	}
	equal(t, []time.Duration{block("a"), block("a"), block("a")},
		[]time.Duration{10 * time.Second, 20 * time.Second, 40 * time.Second})
	for range 100 {
		block("a")
	}
	equal(t, []time.Duration{block("a"), block("b")}, []time.Duration{30 * time.Minute, 10 * time.Second})
}

func TestAFailureStaysOnDisplayUntilThereIsAStepToTake(t *testing.T) {
	t.Parallel()
	var r api.Record
	record.End(&r, record.Ending{Outcome: api.OutcomeRefused, Message: "no"}, noon)
	record.Begin(&r, api.Attempt{ID: "second"})
	record.Learn(&r, api.Record{ClusterRecord: api.ClusterRecord{Serial: 3}})
	record.Permit(&r, nil, time.Time{})
	equal(t, r, api.Record{
		ClusterRecord: api.ClusterRecord{Serial: 3},
		RunRecord: api.RunRecord{
			Attempt: api.Attempt{ID: "second", Outcome: api.OutcomeRunning, Failure: "no", Since: noon},
		},
	})
	record.Permit(&r, []string{"step"}, time.Time{})
	equal(t, r.Attempt.Failure, "")
}

func TestOnlyTheRunThatPlannedOrItsResetMayGoOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		outcome                   api.Outcome
		attempt, run, fingerprint string
		want                      error
	}{
		"the open run":                      {api.OutcomeRunning, "a", "a", "f", nil},
		"the open run, after an edit":       {api.OutcomeRunning, "a", "a", "edited", nil},
		"an earlier run":                    {api.OutcomeRunning, "earlier", "earlier", "f", record.ErrOvertaken},
		"a run that has ended":              {api.OutcomeRefused, "a", "a", "f", record.ErrEnded},
		"a reset of a failed run":           {api.OutcomeRefused, "a", "reset", "f", nil},
		"a reset after an edit":             {api.OutcomeRefused, "a", "reset", "edited", record.ErrEnded},
		"a reset of a run that has settled": {api.OutcomeSettled, "a", "reset", "f", record.ErrEnded},
	} {
		r := api.Record{
			RunRecord: api.RunRecord{Attempt: api.Attempt{ID: "a", RunID: "a", Fingerprint: "f", Outcome: c.outcome}},
		}
		err := record.Continue(&r, c.attempt, c.run, c.fingerprint)
		if open := r.Attempt.Outcome == api.OutcomeRunning && r.Attempt.RunID == c.run; !errors.Is(err, c.want) ||
			open != (c.want == nil) {
			t.Errorf("%s: got %v and %+v, want %v", name, err, r.Attempt, c.want)
		}
	}
}

func TestWhenARunIsDue(t *testing.T) {
	t.Parallel()
	past, future := noon.Add(-time.Second), noon.Add(time.Second)
	for name, c := range map[string]struct {
		last api.Attempt
		now  record.Present
		want record.Due
	}{
		"settled": {
			api.Attempt{Outcome: api.OutcomeSettled}, record.Present{Phase: api.PhaseActive}, record.NotDue,
		},
		"edited": {
			api.Attempt{Outcome: api.OutcomeRefused}, record.Present{Fingerprint: "edited"}, record.DueChanged,
		},
		"settled without a status": {
			api.Attempt{Outcome: api.OutcomeSettled}, record.Present{}, record.DueStatusLost,
		},
		"open in the record alone": {
			api.Attempt{Outcome: api.OutcomeRunning}, record.Present{}, record.DueLost,
		},
		"superseded": {
			api.Attempt{Outcome: api.OutcomeSuperseded}, record.Present{}, record.DueSuperseded,
		},
		"refused, whatever the Secret": {
			api.Attempt{Outcome: api.OutcomeRefused, SecretVersion: "1"}, record.Present{SecretVersion: "2"}, record.NotDue,
		},
		"ended by a newer release": {
			api.Attempt{Outcome: "unknown", NotBefore: past}, record.Present{}, record.NotDue,
		},
		"blocked, before its time": {
			api.Attempt{Outcome: api.OutcomeBlocked, NotBefore: future}, record.Present{}, record.NotDue,
		},
		"blocked, after its time": {
			api.Attempt{Outcome: api.OutcomeBlocked, NotBefore: past}, record.Present{}, record.DueBackOff,
		},
		"blocked, with a new Secret": {
			api.Attempt{Outcome: api.OutcomeBlocked, SecretVersion: "1"},
			record.Present{SecretVersion: "2"},
			record.DueCredential,
		},
		"a Secret that the worker may not read": {
			api.Attempt{Outcome: api.OutcomeBlocked}, record.Present{SecretVersion: "2"}, record.NotDue,
		},
		"waiting for a person": {
			api.Attempt{Outcome: api.OutcomeWaiting}, record.Present{}, record.NotDue,
		},
		"waiting for a window": {
			api.Attempt{Outcome: api.OutcomeWaiting, NotBefore: past}, record.Present{}, record.DueWindow,
		},
	} {
		c.now.Time = noon
		if got := record.WhyDue(&api.Record{RunRecord: api.RunRecord{Attempt: c.last}}, c.now); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
