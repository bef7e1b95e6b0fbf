package steps_test

import (
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

const newImage = "AKSUbuntu-2204gen2containerd-202601.07.0"

func (m *managed) releaseImage(image string) {
	m.Configure(func(s *emulator.Settings) { s.LatestNodeImage = image })
}

func (m *managed) rolls() (all []int) {
	for _, pool := range m.cluster().Pools {
		all = append(all, pool.NodeRolls)
	}
	return all
}

func TestEveryPoolGetsTheLatestImageWithOneRoll(t *testing.T) {
	bothWays(t, twoPools, func(s *emulator.Settings, on bool) { s.VersionSwitchesAtEnd = on },
		func(t *testing.T, m *managed, _ bool) {
			m.inPortal(http.MethodPut, "/agentPools/theirs", `{"properties":{"mode":"User"}}`)
			m.releaseImage(newImage)
			m.inPortal(http.MethodPut, "/agentPools/fresh", `{"properties":{"mode":"User"}}`)
			m.annotations[api.AnnotationNodeImage] = "1"
			m.spec.KubernetesVersion, m.want("work").OrchestratorVersion = "1.33.5", "1.33.5"
			m.settles("PutCluster", "PutPool work", "UpgradeNodeImage sys", "UpgradeNodeImage theirs")
			equal(t, m.rolls(), []int{1, 1, 1, 0})
			for _, pool := range m.cluster().Pools {
				equal(t, pool.NodeImage, newImage)
			}

			m.releaseImage("AKSUbuntu-2204gen2containerd-202602.07.0")
			m.want("work").Count = new(int64(3))
			m.settles("PutPool work") // The request has been met.
		})
}

func TestAzureJudgesAnImageThatItWillNotName(t *testing.T) {
	bothWays(t, twoPools, func(s *emulator.Settings, on bool) {
		s.AcceptNeedlessImageUpgrade = on
	}, func(t *testing.T, m *managed, _ bool) {
		m.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.GetUpgradeProfile, Status: http.StatusForbidden})
		m.annotations[api.AnnotationNodeImage] = "1"
		m.settles("UpgradeNodeImage sys", "UpgradeNodeImage work")
		equal(t, m.rolls(), []int{0, 0})
	})
}

func TestAFailedImageUpgradeWaitsForARetry(t *testing.T) {
	bothWays(t, twoPools, func(s *emulator.Settings, on bool) { s.VersionSwitchesAtEnd = on },
		func(t *testing.T, m *managed, _ bool) {
			m.releaseImage(newImage)
			m.Inject(emulator.Fault{
				Effect: emulator.FailOperation, Kind: emulator.UpgradeNodeImage, Times: 1, Code: "UpgradeFailed",
			})
			m.annotations[api.AnnotationNodeImage] = "1"
			for range 2 {
				fails(t, m.run(), api.OutcomeRefused, "UpgradeFailed")
			}
			m.wrote("UpgradeNodeImage sys")
			m.retry()
			m.settles("PutPool sys", "UpgradeNodeImage work")
			equal(t, m.rolls(), []int{1, 1})
		})
}

func TestAPreemptedImageUpgradeIsFinished(t *testing.T) {
	bothWays(t, twoPools, func(s *emulator.Settings, on bool) { s.VersionSwitchesAtEnd = on },
		func(t *testing.T, m *managed, _ bool) {
			m.releaseImage(newImage)
			m.Inject(emulator.Fault{Effect: emulator.PreemptOperation, Times: 1})
			m.annotations[api.AnnotationNodeImage] = "1"
			succeeds(t, m.run())
			equal(t, m.rolls(), []int{1, 1})
		})
}

func TestEditsWaitForAStoppedClusterAndPoolsComeBackAtTheirSize(t *testing.T) {
	bothWays(t, twoPools, func(s *emulator.Settings, on bool) {
		s.StoppedClusterShowsNoNodes = on
	}, func(t *testing.T, m *managed, _ bool) {
		m.annotations[api.AnnotationPower] = "stopped"
		m.settles("StopCluster")
		m.refresh()
		m.settles()
		m.drifts()

		m.spec.Tags["team"], m.want("work").NodeLabels = "b", map[string]string{"tier": "batch"}
		fails(t, m.run(), api.OutcomeWaiting,
			"to update tags and update node pool [work]: the cluster is stopped; run aksflow start")
		m.annotations[api.AnnotationPower] = "running"
		m.settles("StartCluster", "PatchTags", "PutPool work")
		equal(t, []int{m.pool("sys").Count, m.pool("work").Count}, []int{1, 2})
	})
}

func TestAPoolIsStoppedAndStartedAlone(t *testing.T) {
	bothWays(t, twoPools, func(s *emulator.Settings, on bool) { s.RefuseStoppedPoolEdits = on },
		func(t *testing.T, m *managed, _ bool) {
			m.annotations[api.AnnotationPower] = "sys=stopped"
			fails(t, m.run(), api.OutcomeRefused, "Azure stops a System pool only with the whole cluster")
			m.annotations[api.AnnotationPower] = "work=stopped"
			m.settles("PutPool work")
			equal(t, m.pool("work").Stopped, true)

			m.spec.Tags["team"], m.want("work").MaxSurge = "b", "2"
			fails(t, m.run(), api.OutcomeWaiting, "node pool [work] is stopped; run aksflow start aks --pool work")
			m.wrote("PatchTags")

			// Rancher's copy of the stopped pool's count arrives only while it starts.
			m.annotations[api.AnnotationPower] = "work=running"
			m.intercept = func(r *http.Request) (*http.Response, error) {
				if r.Method == http.MethodPut {
					m.want("work").Count = new(int64(0))
				}
				return server.RoundTrip(r)
			}
			m.settles("PutPool work", "PutPool work")
			equal(t, m.pool("work").Count, 2)
		})
}

func TestAStopWaitsForARunningOperation(t *testing.T) {
	withImport(t, "{}", func(_ *testing.T, m *managed) {
		m.outside(http.MethodPut, "/agentPools/theirs", `{"properties":{"mode":"User"}}`)
		m.annotations[api.AnnotationPower] = "stopped"
		m.settles("StopCluster")
	})
}

func TestOnlyAStopThatAPersonAsksForIsHeld(t *testing.T) {
	withImport(t, "{}", func(t *testing.T, m *managed) {
		maps.Copy(m.annotations, map[string]string{
			api.AnnotationSafeguards: "strict", api.AnnotationApproval: "required",
			api.AnnotationFreeze: "2000-01-01..2000-12-31 UTC", api.AnnotationPower: "stopped",
		})
		fails(t, m.run(), api.OutcomeWaiting, "to stop: this needs approval")
		m.annotations[api.AnnotationPower], m.spec.KubernetesVersion = "Wed 07:00-20:00 UTC", "1.99.0"
		fails(t, m.run(), api.OutcomeRefused, "1.99.0 is not offered") // Not even a refused edit holds it.
		m.wrote("StopCluster")
	})
}

// The simulated clock begins in 2000, when Berlin went on summer time on 26 March.
func TestAScheduleKeepsItsHoursOverAClockChangeAndAnOutage(t *testing.T) {
	withImport(t, "{}", func(t *testing.T, m *managed) {
		until := func(utc string) { pass(time.Until(must(time.Parse(time.DateTime, "2000-03-"+utc+":00")))) }
		// follow does what the starter does: it starts a run whenever one is due.
		follow := func(runs int) (changes []string) {
			for range runs {
				pass(time.Until(m.record.Attempt.PowerChange))
				config := configOf(m.spec, m.record)
				config.Annotations = m.annotations
				config.Status.Phase = api.PhaseActive
				if due := must(run.WhyDue(t.Context(), nil, config, time.Now())); due != run.DuePower && len(changes) > 0 {
					t.Fatalf("a run is due because %q", due)
				}
				began := time.Now().UTC().Format("Mon 15:04 ")
				m.record.Attempt = api.Attempt{
					Outcome: api.OutcomeSettled, PowerChange: config.Policy().Power.NextChange(time.Now()),
				}
				succeeds(t, m.run())
				changes, m.checked = append(changes, began+strings.Join(m.writes()[m.checked:], "")), len(m.writes())
			}
			return changes
		}
		m.annotations[api.AnnotationPower] = "weekdays from 7 to 20 in Europe/Berlin"
		until("24 12:00")
		equal(t, follow(4), []string{
			"Fri 12:00 ", "Fri 19:00 StopCluster", "Mon 05:00 StartCluster", "Mon 18:00 StopCluster",
		})
		equal(t, follow(1), []string{"Tue 05:00 StartCluster"})
		until("29 09:00") // It has missed a stop and a start, and makes up for neither.
		equal(t, follow(2), []string{"Wed 09:00 ", "Wed 18:00 StopCluster"})
		until("30 10:00")
		equal(t, follow(1), []string{"Thu 10:00 StartCluster"})
	})
}
