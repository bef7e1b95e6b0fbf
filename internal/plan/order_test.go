package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestStepsComeInASafeOrder(t *testing.T) {
	tell(t, []story{
		{
			name: "one edit changes everything",
			given: func(s *scene) {
				s.Spec.Tags["team"], s.Spec.HTTPApplicationRouting, s.Spec.Monitoring = "b", new(true), new(true)
				s.Spec.AuthorizedIPRanges = []string{"192.0.2.0/24"}
				s.drop("work")
				s.add("x", api.ModeUser)
				s.add("y", api.ModeUser)
				s.versions("1.33.5")
				s.want("sys").Count, s.NeedsEndpoint = new(int64(3)), true
			},
			stages: []string{
				`update tags (tags[team]: "a" → "b")`,
				"update routing (httpApplicationRouting: false → true)",
				"update monitoring (monitoring: false → true) (logAnalyticsWorkspaceGroup: rg) " +
					"(logAnalyticsWorkspaceName: rg-eastus)",
				"update authorized IP ranges (authorizedIpRanges: 192.0.2.0/24)",
				"upgrade the control plane to 1.33.5",
				"add x at 1.33.5 + add y at 1.33.5",
				"update sys (count: 2 → 3)",
				"upgrade sys to 1.33.5",
				"delete work",
				"save its endpoint and CA certificate",
			},
		},
		{
			name:   "two pools swap modes",
			given:  func(s *scene) { s.want("sys").Mode, s.want("work").Mode = api.ModeUser, api.ModeSystem },
			stages: []string{"update work (mode: User → System)", "update sys (mode: System → User)"},
		},
		{
			name: "the only System pool makes way for a new one",
			given: func(s *scene) {
				s.drop("sys")
				s.add("next", api.ModeSystem)
			},
			stages: []string{"add next at 1.32.7", "delete sys"},
		},
		{
			name: "two pools change side by side",
			given: func(s *scene) {
				s.want("work").EnableAutoScaling, s.want("work").MinCount, s.want("work").MaxCount = new(true), new(int64(1)),
					new(int64(5))
				s.want("sys").MaxSurge = "33%"
			},
			stages: []string{
				"update sys (maxSurge: 33%) + update work (enableAutoScaling: false → true) (minCount: 1) (maxCount: 5)",
			},
		},
		{
			name:   "a User pool goes to no nodes",
			given:  func(s *scene) { s.want("work").Count = new(int64(0)) },
			stages: []string{"update work (count: 2 → 0)"},
		},
		{
			name: "a new pool joins the subnets of the System pool",
			given: func(s *scene) {
				s.live("sys").VnetSubnetID, s.live("sys").PodSubnetID = "/nodes", "/pods"
				s.add("x", api.ModeUser).OrchestratorVersion = ""
			},
			stages: []string{"add x at 1.32.7"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "the subnets", []string{
					p.Steps()[0].Pool.VnetSubnetID, p.Steps()[0].Pool.PodSubnetID,
				}, []string{"/nodes", "/pods"})
			},
		},
		{
			name:  "a stopped cluster takes no step",
			given: func(s *scene) { s.Observed.Stopped, s.want("work").Count = true, new(int64(3)) },
			blocked: "cluster " + label + " is stopped, and Azure takes no changes until it runs. " +
				"Start it with az aks start, or with aksflow start c-1",
		},
	})
}
