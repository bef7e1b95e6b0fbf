package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// approve does what aksflow approve would, and lets a run record it.
func (s *scene) approve(suffix string) {
	s.Policy.Approvals = []string{s.claim().Hold.Hash + suffix}
	s.claim()
}

func (s *scene) dropWorkWithApproval() {
	s.Policy.NeedsApproval = true
	s.drop("work")
	s.approve("")
}

func TestDisruptiveStepsWaitForApproval(t *testing.T) {
	tell(t, []story{
		{
			name: "harmless steps go ahead",
			given: func(s *scene) {
				s.Policy.NeedsApproval = true
				s.drop("work")
				s.want("sys").Count, s.Spec.KubernetesVersion = new(int64(3)), "1.33.5"
				s.add("old", api.ModeUser)
			},
			stages: []string{"add old at 1.32.7", "update sys (count: 2 → 3)"},
			held:   []string{"upgrade the control plane to 1.33.5", "delete work"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "the message", p.Hold.Progress("c-1").Message("c-1"),
					"Waiting for cluster [c-1] to upgrade the control plane to 1.33.5 and delete node pool [work]: this needs "+
						"approval; run aksflow approve c-1")
			},
		},
		{
			name: "a pool at the new version waits with the upgrade, and so does the demotion that needs it",
			given: func(s *scene) {
				s.Policy.NeedsApproval, s.Spec.KubernetesVersion, s.want("sys").Mode = true, "1.33.5", api.ModeUser
				s.add("x", api.ModeSystem).OrchestratorVersion = "1.33.5"
			},
			held: []string{"upgrade the control plane to 1.33.5", "add x at 1.33.5", "update sys (mode: System → User)"},
		},
		{
			name: "a demotion that does not need it goes ahead",
			given: func(s *scene) {
				s.Policy.NeedsApproval, s.Spec.KubernetesVersion = true, "1.33.5"
				s.want("sys").Mode, s.want("work").Mode = api.ModeUser, api.ModeSystem
				s.add("x", api.ModeUser).OrchestratorVersion = "1.33.5"
			},
			stages: []string{"update work (mode: User → System)", "update sys (mode: System → User)"},
			held:   []string{"upgrade the control plane to 1.33.5", "add x at 1.33.5"},
		},
		{
			name: "an older pool waits for an upgrade that would take it along",
			given: func(s *scene) {
				s.Policy.NeedsApproval, s.Observed.AutoUpgrade = true, true
				s.versions("1.33.5")
				s.add("old", api.ModeUser)
			},
			held: []string{"upgrade the control plane and its node pools to 1.33.5", "add old at 1.32.7"},
		},
		{
			name: "a pool that waits to be rotated is scaled meanwhile",
			given: func(s *scene) {
				s.Policy.NeedsApproval, s.want("work").Count = true, new(int64(5))
				s.rotate(0)
			},
			stages: []string{"update work (count: 2 → 5)"},
			held:   []string{addStandIn, "delete work", addAgain, "delete worktmp"},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "the rotations", record.Rotations, nil)
			},
		},
		{
			name: "a change that may resume somebody else's failed upgrade waits",
			given: func(s *scene) {
				s.Policy.NeedsApproval, s.live("work").State, s.want("work").Count = true, aks.Failed, new(int64(3))
			},
			held: []string{"update work (count: 2 → 3)"},
			report: drift("node pool [work] is Failed after an operation that aksflow did not start; a retry or an edit of " +
				"the pool sends it again"),
		},
		{
			name: "a pause holds everything, approved or not",
			given: func(s *scene) {
				s.Policy.NeedsApproval = true
				s.drop("work")
				s.approve(policy.NowSuffix)
				s.Policy.Paused, s.want("sys").Count = true, new(int64(3))
			},
			held: []string{"update sys (count: 2 → 3)", "delete work"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "the message", p.Hold.Progress("c-1").Message("c-1"),
					"Waiting for cluster [c-1] to update node pool [sys] and delete node pool [work]: it is paused; run "+
						"aksflow resume c-1")
			},
		},
		{
			name:  "a pause with nothing to hold settles",
			given: func(s *scene) { s.Policy.Paused = true },
		},
	})
}

func TestAnApprovalCoversItsOwnPlanAndNoOther(t *testing.T) {
	failedAfterApproval := func(s *scene) {
		s.Policy.NeedsApproval, s.Policy.Strict = true, true
		s.Spec.KubernetesVersion, s.Observed.KubernetesVersion, s.want("work").OrchestratorVersion = "1.33.5",
			"1.33.5", "1.33.5"
		s.approve("")
		s.drainFailed()
		record.Release(&s.Record, "work")
	}
	tell(t, []story{
		{
			name:   "it starts the steps",
			given:  (*scene).dropWorkWithApproval,
			stages: []string{"delete work"},
		},
		{
			name: "a harmless edit does not void it",
			given: func(s *scene) {
				s.dropWorkWithApproval()
				s.want("sys").Count = new(int64(3))
			},
			stages: []string{"update sys (count: 2 → 3)", "delete work"},
		},
		{
			name: "it holds for the rest of an upgrade",
			given: func(s *scene) {
				s.Policy.NeedsApproval, s.Spec.KubernetesVersion = true, "1.34.2"
				s.approve("")
				s.Observed.KubernetesVersion = "1.33.5"
			},
			stages: []string{"upgrade the control plane to 1.34.2"},
		},
		{
			name: "also if a pool stopped between two versions",
			given: func(s *scene) {
				s.drop("work")
				s.at("1.29.7")
				s.versions("1.34.2")
				s.Policy.NeedsApproval = true
				s.approve("")
				s.Observed.KubernetesVersion, s.live("sys").OrchestratorVersion = "1.32.9", "1.30.14"
			},
			stages: []string{
				"upgrade the control plane to 1.33.5",
				"upgrade sys to 1.33.5",
				"upgrade the control plane to 1.34.2",
				"upgrade sys to 1.34.2",
			},
		},
		{
			name: "it holds for the rest of a rotation",
			given: func(s *scene) {
				s.Policy.NeedsApproval = true
				s.rotate(0)
				s.approve("")
				s.rotate(1)
			},
			stages: []string{"delete work", addAgain, "delete worktmp"},
		},
		{
			name:   "it holds for a failed step that is sent again",
			given:  failedAfterApproval,
			stages: []string{drainAgain},
		},
		{
			name: "but not for a disruptive edit that would go with that",
			given: func(s *scene) {
				failedAfterApproval(s)
				s.want("work").Count = new(int64(0))
			},
			held: []string{
				"drain and upgrade work again (count: 2 → 0) (the last operation is Failed: drain and upgrade again)",
			},
		},
		{
			name: "it lapses when a step is added",
			given: func(s *scene) {
				s.dropWorkWithApproval()
				s.Spec.KubernetesVersion = "1.33.5"
			},
			held: []string{"upgrade the control plane to 1.33.5", "delete work"},
		},
		{
			name: "it lapses when a step changes",
			given: func(s *scene) {
				s.Policy.NeedsApproval, s.Spec.KubernetesVersion = true, "1.33.2"
				s.approve("")
				s.Spec.KubernetesVersion = "1.33.5"
			},
			held: []string{"upgrade the control plane to 1.33.5"},
		},
		{
			name: "it lapses when it is withdrawn",
			given: func(s *scene) {
				s.dropWorkWithApproval()
				s.Policy.Approvals = nil
			},
			held: []string{"delete work"},
		},
		{
			name: "leave to replace a pool is no leave to drop it",
			given: func(s *scene) {
				s.Policy.NeedsApproval = true
				s.rotate(0)
				s.approve("")
				s.drop("work")
			},
			held: []string{"delete work"},
		},
		{
			name: "it cannot authorise the same steps in a later plan",
			given: func(s *scene) {
				s.dropWorkWithApproval()
				record.Settle(&s.Record, *s.Record.Settled, plan.Listed(*s.Record.Settled), "")
			},
			held: []string{"delete work"},
		},
		{
			name: "nor another cluster's",
			given: func(s *scene) {
				s.Policy.NeedsApproval = true
				s.drop("work")
				s.Policy.Approvals = []string{s.claim().Hold.Hash}
				s.ID.Subscription = "other"
				s.Record.Cluster = s.ID.String()
			},
			held: []string{"delete work"},
		},
	})
}

func TestAnApprovalOfAScaleDownEndsWhenThePoolHasGrown(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.Policy.NeedsApproval, s.Policy.Strict, s.want("work").Count = true, true, new(int64(1))
	s.Policy.Approvals = []string{s.claim().Hold.Hash}
	equal(t, "the approved steps", len(s.claim().Stages), 1)

	s.live("work").Count = new(int64(30))
	equal(t, "the held steps", held(s.claim()), []string{"update work (count: 30 → 1)"})
}
