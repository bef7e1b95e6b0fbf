package record_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/record"
)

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
