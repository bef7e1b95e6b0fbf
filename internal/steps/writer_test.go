package steps_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestAWriteWhoseAnswerIsLostIsAwaitedAndNotRepeated(t *testing.T) {
	t.Parallel()
	for write, step := range map[string]plan.Step{
		"PutPool work": scale("work", 5), "PutPool new": addition("new"), "DeletePool work": deleteWork,
		"PutCluster": upgradeTo("1.33.5"), "PatchTags": tag("k", "v"),
	} {
		t.Run(write, func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				c.Configure(func(s *emulator.Settings) { s.ClusterViewLag = 20 * time.Second })
				c.Inject(emulator.Fault{Effect: emulator.LoseAnswer, Kind: emulator.AnyWrite})
				c.applied(step)
				equal(t, c.writes(), []string{write})
				equal(t, c.cluster().Busy, false)
			})
		})
	}
}

func TestAWriteThatWasDroppedOrPreemptedIsSentAgain(t *testing.T) {
	t.Parallel()
	for effect, first := range map[emulator.Effect]string{
		emulator.Drop: "PutPool work (0)", emulator.PreemptOperation: "PutPool work",
	} {
		t.Run(string(effect), func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				c.Inject(emulator.Fault{Effect: effect, Kind: emulator.PutPool, Times: 1})
				c.applied(scale("work", 5))
				equal(t, c.writes(), []string{first, "PutPool work"})
				equal(t, c.pool("work").State, "Succeeded")
			})
		})
	}
}

func TestAFailedOperationIsSentOnceHoweverLittleAzureTells(t *testing.T) {
	t.Parallel()
	for what, want := range map[string]struct {
		pollStatus int
		lag        time.Duration
		text       string
	}{
		"the operation gives its reason": {text: "UpgradeFailed: Drain failed: Too Many Requests"},
		"the view lags":                  {lag: 5 * time.Minute, text: "UpgradeFailed"},
		"the operation is forgotten":     {pollStatus: http.StatusNotFound, text: "ended as Failed"},
		"it may not be read, and it lags": {
			pollStatus: http.StatusForbidden, lag: 20 * time.Second, text: "ended as Failed",
		},
	} {
		t.Run(what, func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				c.Configure(func(s *emulator.Settings) { s.ClusterViewLag = want.lag })
				c.Inject(emulator.Fault{
					Effect: emulator.FailOperation, Code: "UpgradeFailed", Message: "Drain failed: Too Many Requests",
				})
				if want.pollStatus != 0 {
					c.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.GetOperation, Status: want.pollStatus})
				}
				_, err := c.apply(scale("work", 5))
				fails(t, err, api.OutcomeRefused, want.text)
				equal(t, c.writes(), []string{"PutPool work"})
			})
		})
	}
}

func TestAnOperationCancelledForNoKnownReasonIsLeftForTheNextRun(t *testing.T) {
	t.Parallel()
	for write, step := range map[string]plan.Step{
		"PutPool work": scale("work", 5), "PutPool new": addition("new"), "DeletePool work": deleteWork,
		"PutCluster": upgradeTo("1.33.5"),
	} {
		t.Run(write, func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				c.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.GetOperation, Status: http.StatusNotFound})
				c.Inject(emulator.Fault{Effect: emulator.PreemptOperation, Kind: emulator.AnyWrite, Times: 1})
				_, err := c.apply(step)
				fails(t, err, api.OutcomeBlocked, "was cancelled in Azure", "aksflow pause")
				equal(t, c.writes(), []string{write})

				c.applied(step)
				equal(t, c.writes(), []string{write, write})
			})
		})
	}
}

func TestACancelledOperationThatMayNotBeReadWaitsForAPerson(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.GetOperation, Status: http.StatusForbidden})
		c.Inject(emulator.Fault{Effect: emulator.PreemptOperation, Kind: emulator.PutCluster})
		_, err := c.apply(upgradeTo("1.33.5"))
		fails(t, err, api.OutcomeRefused, "ended as Canceled", "may not read its reason")
		equal(t, c.writes(), []string{"PutCluster"})
	})
}

func TestAForgottenOperationIsJudgedByItsResource(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.ClusterViewLag = 20 * time.Second })
		c.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.GetOperation, Status: http.StatusNotFound})
		c.applied(scale("work", 5))
		equal(t, c.writes(), []string{"PutPool work"})
		equal(t, c.pool("work").State, "Succeeded")
	})
}

func TestAStepEndsOnlyOnceTheNextPlanWouldSeeIt(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.ClusterViewLag = 5 * time.Minute })
		c.applied(deleteWork)
		equal(t, must(c.client.Observe(t.Context(), c.id)).Pool("work"), nil)
		equal(t, c.writes(), []string{"DeletePool work"})
	})
}

func TestAPendingPoolIsSeenAsItIsAndStaysThatWay(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.ClusterViewLag, s.OperationTime = 20*time.Second, time.Second })
		c.outside(http.MethodDelete, "/agentPools/work", "")
		equal(t, must(c.client.Observe(t.Context(), c.id, "work")).Pool("work").State, aks.Deleting)
		pass(time.Second)
		equal(t, must(c.client.Observe(t.Context(), c.id, "work")).Pool("work"), nil)
		equal(t, must(c.client.Observe(t.Context(), c.id)).Pool("work"), nil)
	})
}

func TestAStepWaitsForSomebodyElsesUpgradeSaysSoAndDoesNotUndoIt(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.outside(http.MethodPut, "", `{"location":"eastus","properties":{"kubernetesVersion":"1.33.5"}}`)
		equal(t, c.applied(addition("new")).causes, []string{"the cluster is still Upgrading in Azure"})
		c.applied(upgradeTo("1.33.2"))
		equal(t, c.writes(), []string{"PutPool new"})
	})
}

func TestAClusterWriteWaitsForAPoolAndNamesIt(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.outside(http.MethodPut, "/agentPools/work", `{"properties":{"count":9}}`)
		equal(t, c.applied(upgradeTo("1.33.5")).causes, []string{"node pool [work] is still Scaling in Azure"})
		equal(t, c.writes(), []string{"PutCluster"})
	})
}

func TestAStepThatOnlyAwaitsAnUpgradeDoesNotResumeIt(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Inject(emulator.Fault{Effect: emulator.FailOperation, Times: 1})
		c.outside(http.MethodPut, "", `{"location":"eastus","properties":{"kubernetesVersion":"1.33.5"}}`)
		_, err := c.apply(plan.Step{Kind: plan.ReconcileCluster, Awaits: true})
		fails(t, err, api.OutcomeSuperseded)
		equal(t, c.writes(), nil)

		c.applied(plan.Step{Kind: plan.ReconcileCluster})
		equal(t, c.cluster().CurrentVersion, "1.33.5")
	})
}

func TestTagsOnAFailedClusterNeitherFailNorMakeItOursToRepair(t *testing.T) {
	t.Parallel()
	for what, async := range map[string]bool{"at once": false, "as an operation": true} {
		t.Run(what, func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				c.Configure(func(s *emulator.Settings) { s.AsyncTags = async })
				c.Inject(emulator.Fault{Effect: emulator.FailOperation, Times: 1})
				c.outside(http.MethodPut, "", `{"location":"eastus"}`)
				noted := c.applied(tag("k", "v")).record
				equal(t, noted.Pending, nil)
				equal(t, noted.LastWrite.IsZero(), false)
				equal(t, c.writes(), []string{"PatchTags"})
			})
		})
	}
}

func TestAWriteThatAzureOverridesIsLeftForTheNextPlan(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.PolicyTags = map[string]string{"team": "a"} })
		c.applied(tag("team", "b"))
		equal(t, c.writes(), []string{"PatchTags"})
	})
}

func TestNothingIsWrittenWithoutTheSupervisorsLeave(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		monitoring := aks.ClusterEdit{
			Monitoring: new(true), Workspace: aks.Workspace{Group: "ops", Name: "logs", Location: "eastus"},
		}
		for _, step := range []plan.Step{
			scale("work", 5), deleteWork, tag("k", "v"), {Kind: plan.UpdateMonitoring, Cluster: monitoring},
		} {
			fails(t, c.carryOut(t.Context(), &step, &witness{veto: failure.Superseded("edited")}),
				api.OutcomeSuperseded, "edited")
		}
		equal(t, c.writes(), nil)
	})
}

func TestWhatHasGoneIsNotBroughtBack(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		_, err := c.apply(scale("gone", 5))
		fails(t, err, api.OutcomeSuperseded, "node pool [gone] is gone")
		check(c.RemoveResourceGroup(group))
		_, err = c.apply(upgradeTo("1.33.5"))
		fails(t, err, api.OutcomeBlocked, "no longer exists")
		equal(t, c.writes(), nil)
	})
}

func TestAnOperationThatNeverEndsIsPolledRarelyUntilTheDeadline(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Inject(emulator.Fault{Effect: emulator.HoldOperation})
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
		defer cancel()
		fails(t, c.carryOut(ctx, new(scale("work", 5)), &witness{}), "", context.DeadlineExceeded.Error())
		reads := c.requests(emulator.GetCluster)
		equal(t, reads[len(reads)-1].Time.Sub(reads[len(reads)-2].Time).Round(time.Second), 29*time.Second)
		equal(t, c.requests(emulator.GetOperation), nil)
	})
}

func TestAnUnfinishedUpgradeIsObservedAtItsTarget(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.VersionSwitchesAtEnd = true })
		c.Inject(emulator.Fault{Effect: emulator.FailOperation})
		step := upgradeTo("1.33.5")
		step.Cluster.WithPools = true
		_, err := c.apply(step)
		fails(t, err, api.OutcomeBlocked, "InternalOperationError")
		observed := must(c.client.Observe(t.Context(), c.id))
		equal(t, []string{
			observed.KubernetesVersion, observed.Pool("work").OrchestratorVersion,
		}, []string{"1.33.5", "1.33.5"})
	})
}

func TestAHalfHourUpgradeTakesFewCallsAndItsEndIsSeenSoon(t *testing.T) {
	t.Parallel()
	for late := range 6 { // Wherever the end falls between two looks.
		length := 30*time.Minute - time.Duration(late)*5*time.Second
		t.Run(length.String(), func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				c.Configure(func(s *emulator.Settings) { s.OperationTime = length })
				began, before := time.Now(), len(c.Journal())
				c.applied(upgradeTo("1.33.5"))
				calls, delay := len(c.Journal())-before, time.Since(began)-length
				// Its run's plans take three more.
				t.Logf("%d calls, seen after %s", calls, delay)
				if calls > 97 || delay > 30*time.Second {
					t.Errorf("an operation of %s took %d calls, and its end was seen after %s", length, calls, delay)
				}
			})
		})
	}
}
