package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

func TestDeletingAConfigDeletesOnlyAClusterThatItCreated(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name        string
		given       func(*scene)
		steps, held []string
		failed      *failure.Failure
	}{
		{name: "it was created", given: func(*scene) {}, steps: []string{"be deleted"}},
		{name: "it was never created", given: (*scene).fresh},
		{name: "it was created and is now marked imported", given: func(s *scene) { s.Spec.Imported = true }},
		{name: "it was imported and is now marked created", given: func(s *scene) { s.Record.Created = false }},
		{name: "it is let go", given: func(s *scene) { s.Policy.Deletion = policy.DeletionOrphan }},
		{name: "it is paused", given: func(s *scene) { s.Policy.Paused = true }, held: []string{"be deleted"}},
		{
			name: "it is protected", given: func(s *scene) { s.Policy.Deletion = policy.DeletionProtect },
			failed: &failure.Failure{
				Outcome: api.OutcomeRefused,
				Reason: "cluster " + label + " is protected from deletion. On the config, set the annotation " +
					"aksflow.io/deletion to delete to delete it, or to orphan to leave it running",
			},
		},
		{name: "an import has nothing to protect", given: func(s *scene) {
			s.Spec.Imported, s.Policy.Deletion = true, policy.DeletionProtect
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newScene()
			c.given(s)
			p, _, err := plan.Deletion(s.Input, api.Departure{})
			equal(t, "the failure", asText(failure.Of(err)), c.failed)
			equal(t, "the steps", describe(p.Steps()), c.steps)
			equal(t, "the held steps", held(p), c.held)
		})
	}
}
