package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

const upgradeAll = "upgrade the control plane and its node pools to 1.33.5"

func TestADeletionThatHasBegunEndsBeforeAnUpgradeOfEveryPool(t *testing.T) {
	tell(t, []story{
		{
			name: "in a rotation",
			given: func(s *scene) {
				s.rotate(1)
				s.sent("work", api.RiskDeletes, aks.Failed)
				s.versions("1.33.5")
				s.Observed.AutoUpgrade = true
			},
			stages: []string{"delete work", upgradeAll, addAgain, "delete worktmp"},
		},
		{
			name: "of a dropped pool",
			given: func(s *scene) {
				s.drop("work")
				s.sent("work", api.RiskDeletes, aks.Failed)
				s.versions("1.33.5")
				s.Observed.AutoUpgrade = true
			},
			stages: []string{"delete work", upgradeAll},
		},
		{
			name: "unless the pool's successor needs the upgrade",
			given: func(s *scene) {
				s.drop("sys")
				s.add("next", api.ModeSystem)
				s.sent("sys", api.RiskDeletes, aks.Failed)
				s.versions("1.33.5")
				s.Observed.AutoUpgrade = true
			},
			stages: []string{upgradeAll, "add next at 1.33.5", "delete sys"},
		},
	})
}

func TestAStepWaitsWithTheStepsThatItNeedsAndWithNoOthers(t *testing.T) {
	tell(t, []story{
		{
			name: "a rotation does not stop half-way for a wait on another pool",
			given: func(s *scene) {
				s.sent("sys", api.RiskRolls, aks.Failed)
				s.Record.Pending[0].Sends = 2
				s.Policy.Rotate, s.want("work").VMSize = true, large
			},
			stages: []string{addStandIn, "delete work", addAgain, "delete worktmp"},
			held:   []string{"drain and upgrade sys again (the last operation is Failed: drain and upgrade again)"},
		},
		{
			name: "a demotion goes with a promotion that nothing holds",
			given: func(s *scene) {
				s.Policy.NeedsApproval, s.Spec.KubernetesVersion = true, "1.33.5"
				s.want("sys").Mode = api.ModeUser
				s.want("work").Mode, s.want("work").Count = api.ModeSystem, new(int64(1))
			},
			stages: []string{"update work (mode: User → System) (count: 2 → 1)", "update sys (mode: System → User)"},
			held:   []string{"upgrade the control plane to 1.33.5"},
		},
		{
			name: "a rotation waits for the start of the pool that is stopped",
			given: func(s *scene) {
				s.Policy = must(policy.Parse(map[string]string{api.AnnotationPower: "work=stopped"}, nil))
				s.live("work").Stopped = true
				s.Policy.Rotate, s.want("work").VMSize = true, large
			},
			held: []string{addStandIn, "delete work", addAgain, "delete worktmp"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "the cause", p.Hold.Stopped, "node pool [work] is stopped; run aksflow start c-1 --pool work")
			},
		},
	})
}

// regionCounter counts how often a plan asks for the region.
type regionCounter struct {
	plan.Readings
	reads int
}

func (r *regionCounter) ReadRegion() aks.Region {
	r.reads++
	return r.Region
}

func TestOnlyAnEditThatNeedsTheRegionReadsIt(t *testing.T) {
	t.Parallel()
	s := newScene()
	azure := &regionCounter{Readings: s.Readings}
	reads := func() bool {
		if _, _, err := plan.MakeReading(s.Input, azure); err != nil {
			t.Fatal(err)
		}
		return azure.reads > 0
	}
	s.want("work").Count = new(int64(3))
	equal(t, "whether scaling reads it", reads(), false)
	s.versions("1.33.5")
	equal(t, "whether an upgrade reads it", reads(), true)
}

func TestARefusalHasARemedyOnlyIfThatIsAllThereIsToDo(t *testing.T) {
	t.Parallel()
	s := newScene()
	remedy := func() string {
		_, _, err := plan.Make(s.Input)
		return failure.Of(err).Remedy
	}
	s.want("work").OrchestratorVersion = "1.33.5"
	equal(t, "the remedy of one problem", remedy(), "Raise kubernetesVersion too")
	s.Spec.DNSPrefix = "other"
	equal(t, "the remedy of two", remedy(), "")
}
