package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

func (s *scene) policy(name, value string) {
	s.Policy = must(policy.Parse(map[string]string{name: value}, nil))
}

func TestThePoolOrderPutsAStatefulPoolLast(t *testing.T) {
	given := func(order string) func(*scene) {
		return func(s *scene) {
			s.add("db", api.ModeUser)
			s.settle()
			s.versions("1.32.9")
			s.policy(api.AnnotationPoolOrder, order)
		}
	}
	const controlPlane = "upgrade the control plane to 1.32.9"
	tell(t, []story{{
		name: "named pools go first and last", given: given("work,*,db"),
		stages: []string{controlPlane, "upgrade work to 1.32.9", "upgrade sys to 1.32.9", "upgrade db to 1.32.9"},
	}, {
		name: "a mistyped name is reported", given: given("*,dbb"),
		stages: []string{controlPlane, "upgrade db to 1.32.9", "upgrade sys to 1.32.9", "upgrade work to 1.32.9"},
		report: api.Report{Notes: []string{
			"the annotation aksflow.io/pool-order names node pool [dbb], which the cluster does not have",
		}},
	}})
}

func TestAPlanSaysHowBigItIsAndThatItOutlastsTheWindow(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.want("work").Count, s.want("work").MaxSurge = new(int64(30)), "10%"
	s.settle()
	s.Record.BatchSeconds = map[string]int64{"work": 1800, "sys": 60}
	s.window("daily 11:00-12:03 UTC")
	s.versions("1.32.9")
	p := s.claim()
	equal(t, "the size", p.Size,
		api.Size{Rolled: 32, AtOnce: 3, Estimate: api.Estimate{Seconds: 10*1800 + 2*60, Measured: true}})
	if notes := strings.Join(p.Report.Notes, "\n"); !strings.Contains(notes, "about 5h2m, and so outlast the window") {
		t.Errorf("the notes are %s", notes)
	}
}

func TestACheckThatWasSkippedDoesNotLookPassed(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.want("work").Count = new(int64(5))
	s.Facts = aks.Facts{
		Sizes:  map[string]aks.Size{strings.ToLower(small): {VCPUs: 2}},
		Quotas: map[string]aks.Quota{"cores": {Name: "all sizes", Free: 10}},
	}
	p := s.claim()
	const unknown = "Azure has not told, or the credential may not ask"
	equal(t, "the size", p.Size, api.Size{Nodes: 3, VCPUs: 6})
	equal(t, "the checks", p.Checks, []api.Check{
		{
			Name: "quota", Result: api.CheckPassed,
			Detail: "the update needs 6 more vCPUs of all sizes in eastus; 10 are free",
		},
		{Name: "permissions", Result: api.CheckNotMade, Detail: unknown},
		{Name: "locks", Result: api.CheckNotMade, Detail: unknown},
	})
}

func TestAnUpgradeWarnsOfTheAPIsThatItRemoves(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.Spec.KubernetesVersion = "1.33.5"
	s.Workloads.Deprecated = []aks.DeprecatedAPI{{Name: "old", RemovedIn: "1.33"}, {Name: "later", RemovedIn: "1.34"}}
	equal(t, "the notes", s.claim().Report.Notes,
		[]string{"Azure may refuse the upgrade, since these APIs are in use and Kubernetes 1.33.5 lacks them: old"})
}

func TestOnlyWhatTakesNothingAwayStartsBesideAnUpgrade(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.add("batch", api.ModeUser)
	s.settle()
	s.sent("work", api.RiskRolls, aks.Upgrading)
	s.want("sys").Count, s.want("batch").Count, s.want("work").Count = new(int64(3)), new(int64(1)), new(int64(3))
	p := s.claim()
	now, later := p.Beside([]string{"work"})
	equal(t, "what starts", plan.Actions(now), []string{"update node pool [sys]"})
	equal(t, "what waits", plan.Actions(later), []string{"update node pool [batch]", "update node pool [work]"})
	now, _ = p.Beside([]string{""})
	equal(t, "what starts beside a step of the cluster", now, nil)
}

// replacing has the copy "next" in Azure, and has set work aside an hour ago for a soak of two.
func (s *scene) replacing() {
	s.add("next", api.ModeUser).Count = nil
	s.claim()
	s.inAzure(pool("next", api.ModeUser))
	s.drop("work")
	s.live("work").NodeTaints = []string{"aksflow.io/replaced=true:NoSchedule"}
	s.Record.Replacements = []api.Replacement{{
		Pool: "work", With: "next", Mode: api.ModeUser, SoakSeconds: new(int64(7200)), Since: s.Now.Add(-time.Hour),
	}}
}

func TestAReplacedPoolGoesOnlyAfterItsSoakAndOntoEnoughNodes(t *testing.T) {
	tell(t, []story{{
		name: "during the soak", held: []string{"add nodes to next (count: 1 → 2)", "delete work"},
		given: func(s *scene) {
			s.replacing()
			s.live("next").Count = new(int64(1))
		},
		then: func(t *testing.T, p plan.Plan, _ api.Record) {
			equal(t, "the end of the soak", p.Hold.SoakEnds, newScene().Now.Add(time.Hour))
		},
	}, {
		name: "after it", stages: []string{"add nodes to next (count: 1 → 2)", "delete work"},
		given: func(s *scene) {
			s.replacing()
			s.live("next").Count, s.Now = new(int64(1)), s.Now.Add(time.Hour)
		},
	}, {
		name: "not if its copy was deleted in Azure",
		given: func(s *scene) {
			s.replacing()
			s.claim()
			s.vanish("next")
			s.Now = s.Now.Add(time.Hour)
		},
		stages: []string{"update work (nodeTaints: aksflow.io/replaced=true:NoSchedule → none)"},
		report: api.Report{
			Drift: []string{"node pool [next] is in the spec, but was deleted in Azure"},
			Notes: []string{"node pool [work] stays, since [next] no longer replaces it. " +
				"To manage it again, run aksflow adopt c-1 work"},
		},
	}})
}

func TestASoakSurvivesChangesInThePortal(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.replacing()
	s.Record.Replacements[0].Mode, s.live("work").NodeTaints = api.ModeSystem, nil
	s.claim()
	equal(t, "the mode to restore, once the taint is gone", s.Record.Replacements[0].Mode, api.ModeSystem)
	s.vanish("next")
	s.claim()
	equal(t, "the start of the soak, once the copy is gone", s.Record.Replacements[0].Since, time.Time{})
}

func TestAReplacementIsNoPlainDeletionWhileRancherHasALaterEdit(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.add("next", api.ModeUser)
	s.drop("work")
	s.Policy.Requests = []api.Request{{ID: "1", Replace: []api.Replacement{{Pool: "work", With: "next"}}}}
	s.Provenance = &api.Provenance{Saved: *s.Spec.DeepCopy()}
	s.Provenance.Saved.Tags = map[string]string{"later": "yes"}
	p := s.claim()
	equal(t, "the first step", p.Steps()[0].Action, "add node pool [next] as a copy of [work]")
}

func TestAnEarlierApprovalDoesNotCoverForcing(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.policy(api.AnnotationApproval, "required")
	s.Spec.KubernetesVersion = "1.32.9"
	s.approve("")
	s.claim()
	s.Observed.KubernetesVersion = "1.32.9"
	s.sent("", api.RiskRolls, aks.Failed)
	s.Policy.Requests = []api.Request{{ID: "1", Task: api.TaskForce}}
	p := s.claim()
	equal(t, "what starts", plan.Actions(p.Steps()), nil)
}

func TestAWithdrawnTaskStaysWithdrawnWhenItsEditComesBack(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.Policy.Requests = []api.Request{
		{ID: "1", Task: api.TaskForce, Apply: map[api.Field]string{"kubernetesVersion": `"1.32.9"`}},
		{ID: "2", WithdrawTasks: true},
	}
	s.claim()
	s.Spec.KubernetesVersion = "1.32.9"
	s.claim()
	equal(t, "the tasks", s.Record.Tasks, nil)
}

func TestARotationOfCertificatesThatGotNoAnswer(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.Record.Tasks = []api.Task{api.TaskRotateCertificates}
	s.Record.Pending = []api.Pending{{Step: string(plan.RotateCertificates), Risk: api.RiskRolls}}
	s.claim()
	s.Record.Pending[0].Edit = "of an earlier spec"
	p := s.claim()
	equal(t, "what starts after an edit", plan.Actions(p.Steps()), nil)
	s.Policy.Requests = []api.Request{{ID: "1", WithdrawTasks: true}}
	p = s.claim()
	equal(t, "what starts after an undo", plan.Actions(p.Steps()), []string{"save its new CA certificate"})
}

func TestUndoLeavesEarlierEditsThatAzureHas(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.want("sys").Count = new(int64(3))
	s.claim()
	s.live("sys").Count = new(int64(3))
	s.sent("sys", api.RiskHarmless, aks.Upgrading)
	s.want("work").Count = new(int64(8))
	back := plan.Retract(s.Input, func(api.Field) bool { return true })
	equal(t, "what goes back", len(plan.DescribeChanges(s.Spec, back.Spec)), 1)
}
