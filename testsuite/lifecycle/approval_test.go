package lifecycle_test

import (
	"slices"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// waitHeld waits until exactly these steps are held, and returns the hash that approves them.
func (c *cluster) waitHeld(actions ...string) (hash string) {
	c.t.Helper()
	hold := c.WaitHeld()
	var held []string
	for _, step := range hold.Steps {
		held = append(held, step.Action)
	}
	if !slices.Equal(held, actions) {
		c.t.Fatalf("the held steps are %q, want %q", held, actions)
	}
	return hold.Hash
}

func (c *cluster) startNeedingApproval() {
	c.t.Helper()
	c.start()
	c.Annotate(api.AnnotationApproval, "required")
}

func TestHarmlessStepsGoAheadAndTheRestOutlastsTheRefresherUntilApproved(t *testing.T) {
	eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		c.startNeedingApproval()
		newer := editPool("np3", func(p *api.NodePool) { p.OrchestratorVersion = "1.30.6" })
		c.save(together(controlPlaneAt("1.30.6"), addPool("np3"), newer, dropPool("np2"), scale("np1", 3),
			setTags(map[string]string{"team": "web"})))
		hash := c.waitHeld("upgrade the control plane to 1.30.6", "add node pool [np3]", "delete node pool [np2]")
		c.waitUpdating(c.WaitMessage("this needs approval; run aksflow approve " + c.Name))
		c.expectEditOutlastsRefresher()
		c.ExpectWrites("PatchTags", "PutPool np1")
		c.ExpectPhases(api.PhaseActive, api.PhaseUpdating)

		c.Forget()
		c.Annotate(api.AnnotationApprove, hash)
		c.WaitSettled()
		c.ExpectWrites("PutCluster", "PutPool np3", "DeletePool np2")
	})
}

func TestAnApprovalLapsesWhenTheStepsChange(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher214, func(_ *testing.T, c *cluster) {
		c.startNeedingApproval()
		c.save(controlPlaneAt("1.30.0"))
		seen := c.waitHeld("upgrade the control plane to 1.30.0")
		c.save(controlPlaneAt("1.30.6"))
		c.WaitDelivered()
		c.Annotate(api.AnnotationApprove, seen)
		hash := c.waitHeld("upgrade the control plane to 1.30.6")
		c.ExpectWrites()

		// A step that is added to an approved plan under way is not covered either.
		upgrading := c.Hold(emulator.PutCluster, "")
		c.Annotate(api.AnnotationApprove, hash)
		c.WaitHit(upgrading)
		c.save(dropPool("np2"))
		c.WaitDelivered()
		upgrading.Remove()
		c.waitHeld("delete node pool [np2]")
		c.ExpectWrites("PutCluster")
	})
}

func TestAnApprovalHoldsAcrossARetry(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.startNeedingApproval()
		c.failOnce(emulator.PutPool, "np1", "UpgradeFailed", "A node could not be drained.")
		c.save(everythingAt("1.30.6"))
		c.Annotate(api.AnnotationApprove,
			c.waitHeld("upgrade the control plane to 1.30.6", "upgrade node pool [np1]", "upgrade node pool [np2]"))
		c.waitError(api.OutcomeRefused, "UpgradeFailed")
		c.retry()
		c.WaitSettled()
		c.ExpectWrites("PutCluster", "PutPool np1", "PutPool np1", "PutPool np2")
	})
}

func TestOneApprovalCoversARotationAcrossARetry(t *testing.T) {
	eachAzure(t, rig.InProcess, func(_ *testing.T, c *cluster) {
		c.startRotatable("np2")
		c.Annotate(api.AnnotationApproval, "required")
		c.failOnce(emulator.DeletePool, "np2", "PodDrainFailure", "A node could not be drained.")
		c.save(resize("np2", secondSize))
		hash := c.waitHeld("add node pool [np2tmp] to stand in for [np2]", "delete node pool [np2]", "add node pool [np2]",
			"delete node pool [np2tmp]")
		c.ExpectWrites()
		c.Annotate(api.AnnotationApprove, hash)
		c.waitError(api.OutcomeRefused, "PodDrainFailure")
		c.retry()
		c.waitRotated("np2", "PutPool np2tmp", "DeletePool np2", "DeletePool np2", "PutPool np2", "DeletePool np2tmp")
	})
}

func TestAnApprovalDoesNotCoverTheSameStepsOfALaterEdit(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.startNeedingApproval()
		c.save(dropPool("np2"))
		c.Annotate(api.AnnotationApprove, c.waitHeld("delete node pool [np2]"))
		c.WaitSettled()
		c.ExpectWrites("DeletePool np2")

		c.apply(addPool("np2"), "PutPool np2")
		c.Forget()
		c.save(dropPool("np2"))
		c.waitHeld("delete node pool [np2]")
		c.ExpectWrites()
	})
}

func TestAnImportIsNeverUpgradedUnaskedBeforeItIsFirstActive(t *testing.T) {
	eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		c.seed(c.Spec.ClusterName, `{}`)
		c.Spec = reference(c.Spec)
		c.Spec.KubernetesVersion = "1.30.6" // As Rancher's form saves an import that it has yet to read.
		c.Create()
		hash := c.waitHeld("upgrade the control plane to 1.30.6")
		c.waitProvisioning(api.PhaseImporting,
			"upgrade the control plane to 1.30.6: this needs approval; run aksflow approve "+c.Name+
				". It waits because the import is new, and Rancher's form may have filled in defaults that nobody chose. "+
				"To approve without the command, "+policy.HowToSetInRancher(api.AnnotationApprove, hash))
		c.Annotate(api.AnnotationApproval, "none")
		c.waitHeld("upgrade the control plane to 1.30.6")
		c.ExpectWrites()

		c.Annotate(api.AnnotationApprove, hash)
		c.WaitSettled()
		c.ExpectWrites("PutCluster")
		c.ExpectPhases(api.PhaseNew, api.PhaseImporting, api.PhaseActive)
	})
}
