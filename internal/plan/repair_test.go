package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestMatchingValuesProveNothing(t *testing.T) {
	tell(t, []story{
		{
			name: "a running write is awaited first",
			given: func(s *scene) {
				s.sent("", api.RiskRolls, "Upgrading")
				s.Spec.Tags["team"] = "b"
			},
			stages: []string{"finish its running operation", `update tags (tags[team]: "a" → "b")`},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "whether it only waits", p.Steps()[0].Awaits, true)
			},
		},
		{
			name: "a retry sends a failed write again before the next hop",
			given: func(s *scene) {
				s.sent("", api.RiskRolls, aks.Failed)
				s.Spec.KubernetesVersion = "1.33.5"
			},
			stages: []string{
				"repeat its failed operation (the last operation is Failed: upgrade again)",
				"upgrade the control plane to 1.33.5",
			},
		},
		{
			name: "a retry sends a pool's cancelled write again",
			given: func(s *scene) {
				s.sent("work", api.RiskRolls, aks.Canceled)
			},
			stages: []string{"drain and upgrade work again (the last operation is Canceled: drain and upgrade again)"},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "the pending writes", record.Pending, []api.Pending{
					{Pool: "work", Risk: api.RiskRolls, State: api.WriteRetryable},
				})
			},
		},
		{
			name: "a write that succeeded, or whose pool is gone, is forgotten",
			given: func(s *scene) {
				s.sent("", api.RiskRolls, aks.Succeeded)
				s.sent("work", api.RiskDeletes, aks.Deleting)
				s.drop("work")
				s.vanish("work")
			},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "the pending writes", record.Pending, nil)
			},
		},
		{
			name: "somebody else's failure is reported",
			given: func(s *scene) {
				s.Observed.State, s.live("work").State = aks.Failed, aks.Failed
				s.Policy.Retry, s.Record.Retried = "1", "1"
			},
			report: drift("the cluster is Failed after an operation that aksflow did not start; a retry sends it again",
				"node pool [work] is Failed after an operation that aksflow did not start; a retry or an edit of the pool "+
					"sends it again"),
		},
		{
			name: "and sent again on a retry",
			given: func(s *scene) {
				s.Observed.State, s.live("work").State = aks.Failed, aks.Failed
				s.Policy.Retry, s.Record.Retried = "2", "1"
			},
			stages: []string{
				"repeat its failed operation (the last operation is Failed: send it again, which may drain nodes)",
				"update work (the last operation is Failed: send it again, which may drain nodes)",
			},
		},
		{
			name: "a new pool that failed is sent again",
			given: func(s *scene) {
				s.buildX()
				s.sent("x", api.RiskHarmless, aks.Failed)
			},
			stages: []string{"update x (the last operation is Failed: send it again)"},
		},
		{
			name: "or built anew if its size is corrected",
			given: func(s *scene) {
				s.buildX().VMSize = large
				s.sent("x", api.RiskHarmless, aks.Failed)
				s.Record.Pending[0].New = true
			},
			stages: []string{"delete x", "add x at 1.32.7"},
		},
		{
			name: "a new pool that had nodes before it failed to grow is not just deleted",
			given: func(s *scene) {
				s.buildX().VMSize, s.Policy.Rotate = large, true
				s.sent("x", api.RiskHarmless, aks.Failed)
			},
			stages: []string{
				"add xtmp to stand in for x as Standard_DS2_v2", "delete x", "add x as Standard_DS2_v2", "delete xtmp",
			},
		},
		{
			name: "a new pool that had nodes before its upgrade failed is not just deleted",
			given: func(s *scene) {
				s.buildX().VMSize, s.Policy.Rotate = large, true
				s.sent("x", api.RiskRolls, aks.Failed)
			},
			stages: []string{
				"add xtmp to stand in for x as Standard_DS2_v2", "delete x", "add x as Standard_DS2_v2", "delete xtmp",
			},
		},
		{
			name:  "a pool whose deletion failed cannot be listed again",
			given: func(s *scene) { s.sent("work", api.RiskDeletes, aks.Failed) },
			problems: []string{"node pool [work] cannot be kept: its deletion began and failed, and Azure takes no other " +
				"request for it. " +
				"Drop it from the spec again, and list it once it is gone or under another name"},
		},
		{
			name:   "a pool that is listed again while it is being deleted comes back",
			given:  func(s *scene) { s.sent("work", api.RiskDeletes, aks.Deleting) },
			stages: []string{"add work at 1.32.7"},
		},
	})
}
