package commands

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// atTheGate returns a rollout whose stage dev is done, and whose stage prod waits for its approval.
func atTheGate(t *testing.T, change ...string) (s *staged, dev, prod *rig.Cluster) {
	t.Helper()
	s = newStaged(t, rig.Plain, 2)
	for _, c := range s.clusters {
		publishImage(c)
	}
	s.rollout(0, "start", append(change, "--stage", "env=dev", "--stage", "env=prod", "--approval", "--yes")...)
	s.reaches(v1alpha1.Waiting, "Stage prod needs approval")
	return s, s.clusters[0], s.clusters[1]
}

func TestAStageDoesNotPassWithAMemberThatAzureHasLostOrFailed(t *testing.T) {
	t.Parallel()
	for want, harm := range map[string]func(*rig.Cluster) error{
		"node pool [np2] has failed in Azure": func(c *rig.Cluster) error {
			failDrain(c, "The scaling failed.")
			c.ScaleInPortal("np2", 4)
			return nil
		},
		"no longer exists in Azure": func(c *rig.Cluster) error {
			return c.Sub.RemoveCluster(c.Spec.ResourceGroup, c.Spec.ClusterName)
		},
		"exists in Azure": func(c *rig.Cluster) error { // It was made anew.
			return c.Sub.ReplaceCluster(c.Spec.ResourceGroup, c.Spec.ClusterName)
		},
	} {
		t.Run(want, func(t *testing.T) {
			s, dev, prod := atTheGate(t, "--tag", "quarter=1")
			rig.Must(t, harm(dev))

			s.rollout(0, "approve")

			s.reaches(v1alpha1.Halted, want)
			s.run(0, "status", dev.Name).has(want)
			prod.ExpectWrites()
		})
	}
}

func TestAStageDoesNotPassWithAChangeThatWasTakenBackInAzure(t *testing.T) {
	s, dev, prod := atTheGate(t, "--tag", "quarter=1")
	dev.InPortal(http.MethodPatch, "", `{"tags":{}}`)

	s.rollout(0, "approve")

	s.reaches(v1alpha1.Halted, "tags[quarter]")
	prod.ExpectWrites()
	s.rollout(0, "retry")
	s.reaches(v1alpha1.Completed, "2 of 2")
	rig.ExpectText(t, inAzure(dev), `"quarter":"1"`)
}

func TestAMemberThatIsReplacedByAnOlderFileIsNoLongerDone(t *testing.T) {
	s, dev, prod := atTheGate(t, "--tag", "quarter=1")

	dev.Overwrite(func(config *api.AKSClusterConfig) {
		config.Annotations = nil
		delete(config.Spec.Tags, "quarter")
	})
	dev.WaitSettled()
	s.rollout(0, "approve")

	s.reaches(v1alpha1.Halted, "replaced by an older copy")
	prod.ExpectWrites()
}

func TestTheStageAfterOneWithNoClusterDoneWaitsForAnApproval(t *testing.T) {
	s := newStaged(t, rig.Plain, 2)
	dev, prod := s.clusters[0], s.clusters[1]
	dev.Annotate(api.AnnotationPaused, "true")
	s.rollout(0, "start", "--tag", "quarter=1", "--stage", "env=dev", "--stage", "env=prod", "--yes")
	s.reaches(v1alpha1.Waiting, "it is paused")

	s.rollout(0, "skip", dev.Name)

	s.reaches(v1alpha1.Waiting, "Stage prod needs approval, because no cluster of stage dev is done")
	prod.ExpectWrites()
	s.rollout(0, "approve")
	s.reaches(v1alpha1.Completed, "1 of 2")
}

const newerImage = "AKSUbuntu-2204gen2containerd-202612.15.0"

func TestAnImageThatNoEarlierStageRunsNeedsAnApprovalOfItsOwn(t *testing.T) {
	s, _, prod := atTheGate(t, "--node-image")
	prod.Sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = newerImage })

	s.rollout(0, "approve")

	s.reaches(v1alpha1.Waiting, "Stage prod needs approval, because no earlier stage runs "+newerImage)
	prod.ExpectWrites()
	s.rollout(0, "approve").has(newerImage)
	s.reaches(v1alpha1.Completed, "2 of 2")
	prod.ExpectWrites("UpgradeNodeImage np1", "UpgradeNodeImage np2")
}

func TestAnUntriedImageCanBeAllowedInAdvance(t *testing.T) {
	s, _, prod := atTheGate(t, "--node-image", "--untried", "allow")
	prod.Sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = newerImage })

	s.rollout(0, "approve")

	s.reaches(v1alpha1.Completed, "2 of 2")
	s.rollout(0, "status").has("Stage prod runs " + newerImage + ", which no earlier stage does")
}

func TestALaterStageGetsThePatchThatTheEarlierOneRuns(t *testing.T) {
	s, dev, prod := atTheGate(t, "--kubernetes", "1.30")
	prod.Sub.Configure(func(s *emulator.Settings) {
		s.Versions = emulator.DefaultVersions()
		s.Versions[1].Patches = append(s.Versions[1].Patches, "1.30.15")
	})

	s.rollout(0, "approve")

	s.reaches(v1alpha1.Completed, "2 of 2")
	if got, want := prod.AzurePool("np2").CurrentVersion, dev.AzurePool("np2").CurrentVersion; got != want {
		t.Errorf("prod runs %s, and dev %s", got, want)
	}
}

func TestAScheduledStopNeitherHaltsASoakNorCountsTowardsIt(t *testing.T) {
	s := newStaged(t, rig.Rancher215, 2)
	dev := s.clusters[0]
	s.rollout(0, "start", "--tag", "quarter=1", "--stage", "env=dev", "--soak", "24h", "--stage", "env=prod", "--yes")
	began := s.reaches(v1alpha1.Waiting, "must stay healthy").Status.Stages[0].HealthySince
	stopping := dev.Hold(emulator.StopCluster, "")

	dev.Annotate(api.AnnotationPower,
		fmt.Sprintf("daily %02d:00 for 1h in UTC", time.Now().UTC().Add(12*time.Hour).Hour()))
	rig.Eventually(t, func() error {
		ready := dev.Management().Conditions.Get("Ready")
		return rig.Unless(ready.Status == "False", "Rancher shows %+v", ready)
	})
	s.rollout(0, "pause") // This has the rollout look at its members now.
	s.reaches(v1alpha1.Paused, "")
	s.rollout(0, "resume")
	stopping.Remove()

	s.reaches(v1alpha1.Waiting, "goes on when "+dev.Spec.ClusterName)
	s.run(0, "start", dev.Name, "--yes")
	stage := s.reaches(v1alpha1.Waiting, "must stay healthy").Status.Stages[0]
	if !stage.HealthySince.Equal(began) || !slices.Contains(stage.Done, dev.Name) {
		t.Errorf("the soak began at %s, and the stage is now %+v", began, stage)
	}
}
