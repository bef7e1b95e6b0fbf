package status_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/status"
)

func TestTheStatusFollowsTheRecord(t *testing.T) {
	t.Parallel()
	settled := &api.Spec{}
	working := api.Attempt{Outcome: api.OutcomeRunning, Steps: []string{"1"}}
	for name, tc := range map[string]struct {
		from      api.Phase
		record    api.Record
		edited    bool
		want      api.Phase
		condition string
	}{
		"a run that has not planned yet stays active": {api.PhaseActive, api.Record{
			ClusterRecord: api.ClusterRecord{Settled: settled},
			RunRecord:     api.RunRecord{Attempt: api.Attempt{Outcome: api.OutcomeRunning}},
		}, false, api.PhaseActive, ""},
		"a run with steps is updating": {api.PhaseActive, api.Record{
			ClusterRecord: api.ClusterRecord{Settled: settled},
			RunRecord:     api.RunRecord{Attempt: working},
		}, false, api.PhaseUpdating, api.ConditionReconciling},
		"a wait is not active": {api.PhaseActive, api.Record{
			ClusterRecord: api.ClusterRecord{Settled: settled},
			RunRecord:     api.RunRecord{Attempt: api.Attempt{Outcome: api.OutcomeWaiting}},
		}, false, api.PhaseUpdating, api.ConditionReconciling},
		"a refusal is not active": {api.PhaseActive, api.Record{
			ClusterRecord: api.ClusterRecord{Settled: settled},
			RunRecord:     api.RunRecord{Attempt: api.Attempt{Outcome: api.OutcomeRefused}},
		}, false, api.PhaseUpdating, api.ConditionStalled},
		"a settled spec is active": {api.PhaseUpdating, api.Record{
			ClusterRecord: api.ClusterRecord{Settled: settled},
			RunRecord:     api.RunRecord{Attempt: api.Attempt{Outcome: api.OutcomeSettled}},
		}, false, api.PhaseActive, api.ConditionReady},
		"an older settled spec is not": {api.PhaseUpdating, api.Record{
			ClusterRecord: api.ClusterRecord{Settled: settled},
			RunRecord:     api.RunRecord{Attempt: api.Attempt{Outcome: api.OutcomeSettled}},
		}, true, api.PhaseUpdating, api.ConditionReconciling},
		"an unanswered create has no phase yet": {api.PhaseNew, api.Record{
			ClusterRecord: api.ClusterRecord{Created: true, CreateSent: time.Unix(1, 0)},
			RunRecord:     api.RunRecord{Attempt: working},
		}, false, api.PhaseNew, api.ConditionReconciling},
		"an accepted create is creating": {api.PhaseNew, api.Record{
			ClusterRecord: api.ClusterRecord{Created: true},
			RunRecord:     api.RunRecord{Attempt: working},
		}, false, api.PhaseCreating, api.ConditionReconciling},
	} {
		config := &api.AKSClusterConfig{Status: api.Status{Phase: tc.from}}
		stored := status.ForConfig(status.Input{Config: config, Record: &tc.record, Current: !tc.edited})
		var holds string
		for _, condition := range stored.Conditions {
			if condition.Status == metav1.ConditionTrue {
				holds += condition.Type
			}
		}
		if stored.Phase != tc.want || holds != tc.condition {
			t.Errorf("%s: got phase %q and condition %q, want %q and %q", name, stored.Phase, holds, tc.want, tc.condition)
		}
	}
}
