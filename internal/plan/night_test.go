package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

const (
	drainFailure = "could not upgrade node pool [work]: a disruption budget forbids the drain"
	untilRetry   = ". Nothing rolls nodes or deletes until you run aksflow retry c-1"
	drainAgain   = "drain and upgrade work again (the last operation is Failed: drain and upgrade again)"
)

// upgrading has the control plane at 1.33.5, and the upgrade of work running.
func (s *scene) upgrading() {
	s.Spec.KubernetesVersion, s.Observed.KubernetesVersion, s.want("work").OrchestratorVersion = "1.33.5",
		"1.33.5", "1.33.5"
	p := s.claim()
	record.Intend(&s.Record, p.Steps()[0].Write(s.Spec, &s.Record, time.Time{}))
	s.live("work").OrchestratorVersion, s.live("work").Running, s.live("work").State = "1.33.5", "1.32.7", aks.Upgrading
	s.Earlier = map[string][]aks.EarlierVersion{
		"work": {{Version: "1.32.7", NodeImage: "old", Until: s.Now.Add(-time.Hour)}},
	}
}

// drainFailed is upgrading, a while later.
func (s *scene) drainFailed() {
	s.upgrading()
	s.live("work").State = aks.Failed
	record.Fail(&s.Record, api.Pending{
		Pool: "work", Failure: drainFailure, Fields: "orchestratorVersion",
	}, api.OutcomeRefused)
}

// aborted is upgrading, once Azure has carried out an abort.
func (s *scene) aborted() {
	s.upgrading()
	s.Policy.Abort = "1"
	s.claim()
	s.live("work").State = aks.Canceled
}

func (s *scene) rollBack() {
	s.want("work").OrchestratorVersion, s.Policy.Rollbacks = "1.32.7",
		[]policy.Rollback{{Pool: "work", Version: "1.32.7"}}
}

func endsAs(outcome api.Outcome, failure string) func(*testing.T, plan.Plan, api.Record) {
	return func(t *testing.T, p plan.Plan, _ api.Record) {
		equal(t, "how the run ends", [2]string{string(p.Hold.Outcome), p.Hold.Failure}, [2]string{string(outcome), failure})
	}
}

// after returns a scene that begins with one of the above.
func after(begin, change func(*scene)) func(*scene) {
	return func(s *scene) {
		begin(s)
		change(s)
	}
}

func TestOnlyAPersonHasAFailedDrainRepeated(t *testing.T) {
	failed := (*scene).drainFailed
	tell(t, []story{
		{
			name:   "another pool is scaled without it",
			given:  after(failed, func(s *scene) { s.want("sys").Count = new(int64(3)) }),
			stages: []string{"update sys (count: 2 → 3)"}, held: []string{drainAgain},
			then: endsAs(api.OutcomeRefused, drainFailure+untilRetry),
		},
		{
			name: "the failure outlasts a tag edit outside the window",
			given: after(failed, func(s *scene) {
				s.window("Sat 22:00-04:00 UTC")
				s.Spec.Tags["team"] = "b"
			}),
			stages: []string{`update tags (tags[team]: "a" → "b")`}, held: []string{drainAgain},
			then: endsAs(api.OutcomeRefused, drainFailure+untilRetry),
		},
		{
			name:  "and a pause",
			given: after(failed, func(s *scene) { s.Policy.Paused = true }),
			held:  []string{drainAgain}, then: endsAs(api.OutcomeRefused, drainFailure+untilRetry),
		},
		{
			name:  "the next pool's upgrade waits too",
			given: after(failed, func(s *scene) { s.want("sys").OrchestratorVersion = "1.33.5" }),
			held:  []string{drainAgain, "upgrade sys to 1.33.5"},
		},
		{
			name:   "a retry sends it",
			given:  after(failed, func(s *scene) { s.Policy.Retry = "1" }),
			stages: []string{drainAgain},
		},
		{
			name:  "so does an edit of that pool",
			given: after(failed, func(s *scene) { s.want("work").MaxSurge = "50%" }),
			stages: []string{
				"drain and upgrade work again (maxSurge: 50%) (the last operation is Failed: drain and upgrade again)",
			},
		},
		{
			name: "unless that edit was held and is undone",
			given: after(failed, func(s *scene) {
				s.want("work").MaxSurge, s.Policy.Paused = "50%", true
				s.claim()
				s.want("work").MaxSurge, s.Policy.Paused = "", false
			}),
			held: []string{drainAgain},
		},
		{
			name:  "an approval policy that came after the failure holds the retry",
			given: after(failed, func(s *scene) { s.Policy.Retry, s.Policy.NeedsApproval = "1", true }),
			held:  []string{drainAgain},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "whether it needs approval", p.Hold.Unapproved, true)
			},
		},
		{
			name:  "a pool that somebody has repaired in Azure is left at that",
			given: after(failed, func(s *scene) { s.live("work").State = aks.Succeeded }),
			then:  func(t *testing.T, _ plan.Plan, r api.Record) { equal(t, "the pending writes", r.Pending, nil) },
		},
	})
}

func TestAnAbortEndsWhatRunsAndStartsNoDrain(t *testing.T) {
	const halfDone = "the update was aborted; node pool [work] is part of the way to Kubernetes 1.33.5: some nodes may " +
		"run it and others not, and extra or cordoned nodes may be left"
	again := strings.ReplaceAll(drainAgain, "Failed", "Canceled")
	tell(t, []story{
		{
			name: "nothing holds it, and nothing goes with it",
			given: after((*scene).upgrading, func(s *scene) {
				s.Policy.Abort, s.Policy.Paused, s.Policy.NeedsApproval, s.Mistake = "1", true, true, "a typo"
				s.Spec.Tags["team"] = "b"
			}),
			stages: []string{"abort the operation on work"},
		},
		{
			name: "harmless edits go through afterwards",
			given: after((*scene).aborted, func(s *scene) {
				s.Spec.AuthorizedIPRanges, s.want("sys").Count, s.want("sys").OrchestratorVersion = []string{"192.0.2.0/24"},
					new(int64(3)), "1.33.5"
			}),
			stages: []string{"update authorized IP ranges (authorizedIpRanges: 192.0.2.0/24)", "update sys (count: 2 → 3)"},
			held:   []string{again, "upgrade sys to 1.33.5"},
			then:   endsAs(api.OutcomeStopped, halfDone+untilRetry),
		},
		{
			name: "a retry goes on",
			given: after((*scene).aborted, func(s *scene) {
				s.claim()
				s.Policy.Retry = "1"
			}),
			stages: []string{again},
		},
		{
			name: "between two steps it keeps the next from starting",
			given: func(s *scene) {
				s.drop("work")
				s.Policy.Abort = "1"
			},
			held: []string{"delete work"}, then: endsAs(api.OutcomeStopped, "the update was aborted"+untilRetry),
		},
	})
}

func TestAPoolGoesBackOnlyByNameAndAsAzureAllows(t *testing.T) {
	const back = "roll back work (orchestratorVersion: 1.33.5 → 1.32.7) (nodeImageVersion: old)"
	const cannot = "node pool [work] cannot be rolled back: "
	rollingBack := after((*scene).drainFailed, (*scene).rollBack)
	stale := "orchestratorVersion of node pool [work] cannot be lowered from 1.33.5 to 1.32.7: Azure does not " +
		"downgrade, and the failed upgrade has already begun. " +
		"For a pool's last version, Azure may offer a rollback: see aksflow rollback c-1 --pool work"
	tell(t, []story{
		{name: "after a failure", given: rollingBack, stages: []string{back}},
		{name: "after an abort", given: after((*scene).aborted, (*scene).rollBack), stages: []string{back}},
		{
			name:  "under the approval policy",
			given: after(rollingBack, func(s *scene) { s.Policy.NeedsApproval = true }),
			held:  []string{back},
		},
		{
			name:   "without starting the same upgrade on the next pool",
			given:  after(rollingBack, func(s *scene) { s.want("sys").OrchestratorVersion = "1.33.5" }),
			stages: []string{back}, held: []string{"upgrade sys to 1.33.5"},
		},
		{
			name:     "a stale form is refused",
			given:    after(rollingBack, func(s *scene) { s.Policy.Rollbacks = nil }),
			problems: []string{stale},
		},
		{
			name:     "and so is an entry that has been used",
			given:    after(rollingBack, func(s *scene) { s.Record.RolledBack = []string{"work=1.32.7"} }),
			problems: []string{stale},
		},
		{
			name:     "not after 7 days",
			given:    after(rollingBack, func(s *scene) { s.Now = s.Now.AddDate(0, 0, 8) }),
			problems: []string{cannot + "it left 1.32.7 on 3 Jun 2026, and Azure goes back only within 7 days"},
		},
		{
			name:  "not on an upgrade channel",
			given: after(rollingBack, func(s *scene) { s.Observed.AutoUpgrade = true }),
			problems: []string{
				cannot + "Azure rolls no pool back while the cluster is on an auto-upgrade channel. Turn the channel off first",
			},
		},
		{
			name:     "not to a version that is out of support",
			given:    after(rollingBack, func(s *scene) { s.Region.Releases = releases("1.33.5", "1.34.2") }),
			problems: []string{cannot + "Azure no longer supports Kubernetes 1.32.7"},
		},
		{
			name:     "not to another version than Azure offers",
			given:    after(rollingBack, func(s *scene) { s.Earlier["work"][0].Version = "1.32.9" }),
			problems: []string{cannot + "Azure offers only 1.32.9, not 1.32.7"},
		},
	})
}

func TestStrictSafeguardsHoldWhatDisrupts(t *testing.T) {
	var stories []story
	for step, edit := range map[string]func(*scene){
		"update work (count: 2 → 0)": func(s *scene) { s.want("work").Count = new(int64(0)) },
		"update work (nodeTaints: gpu=1:NoExecute)": func(s *scene) {
			s.want("work").NodeTaints = []string{"gpu=1:NoExecute"}
		},
		"update work (count: 2 → 1)": func(s *scene) { s.want("work").Count = new(int64(1)) },
	} {
		stories = append(stories, story{
			name: step + " goes ahead by default", given: after(edit, func(s *scene) { s.Policy.NeedsApproval = true }),
			stages: []string{step},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "the mark", p.Steps()[0].Risk, api.RiskDisrupts)
			},
		}, story{
			name: step + " is held", given: after(edit, func(s *scene) {
				s.Policy.NeedsApproval, s.Policy.Strict = true, true
			}), held: []string{step},
		})
	}
	tell(t, append(stories, story{
		name: "one node more and a NoSchedule taint are harmless",
		given: func(s *scene) {
			s.Policy.NeedsApproval, s.Policy.Strict = true, true
			s.want("work").Count, s.want("work").NodeTaints = new(int64(3)), []string{"gpu=1:NoSchedule"}
		},
		stages: []string{"update work (count: 2 → 3) (nodeTaints: gpu=1:NoSchedule)"},
	}))
}

func TestAnUndoTakesBackTheCauseAndNothingElse(t *testing.T) {
	t.Parallel()
	innocent := func(s *scene) { s.Spec.Tags["team"], s.want("work").Count = "b", new(int64(5)) }
	for name, cause := range map[string]func(*scene){
		"a fixed field":        func(s *scene) { s.Spec.DNSPrefix = "other" },
		"a size":               func(s *scene) { s.want("work").VMSize = large },
		"a bad tag":            func(s *scene) { s.Spec.Tags["a/b"] = "c" },
		"a bad new pool":       func(s *scene) { s.add("Wrong", api.ModeUser) },
		"the last System pool": func(s *scene) { s.drop("sys") },
		"two causes": func(s *scene) {
			s.Spec.KubernetesVersion, s.want("sys").MaxPods = "1.99.0", new(int64(3))
		},
	} {
		want, s := newScene(), newScene()
		innocent(want)
		after(innocent, cause)(s)
		got, ok := plan.Undo(s.Input)
		equal(t, "whether there is an undo of "+name, ok, true)
		equal(t, "the spec without "+name, aks.Normalize(got), aks.Normalize(want.Spec))
	}

	s := newScene()
	s.drainFailed()
	if spec, ok := plan.Undo(s.Input); ok {
		t.Errorf("a half-done upgrade is to be undone by the spec %+v", spec)
	}
}
