package lifecycle_test

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAnApprovalPolicySavedInRancherWithAnUpgradeHoldsItAndItsOwnerCannotApprove(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher214, func(t *testing.T, c *cluster) {
		c.start()
		c.SaveInRancher(map[string]string{api.AnnotationApproval: "required"}, controlPlaneAt("1.30.0"))
		c.WaitOutcome(api.OutcomeWaiting)

		c.SaveInRancher(map[string]string{
			api.AnnotationApprove: c.WaitHeld().Hash, api.AnnotationTrustRancher: "approvals",
		})
		rig.ExpectText(t, strings.Join(c.WaitOutcome(api.OutcomeWaiting).Record.Report.Notes, "; "),
			"one counts there only if aksflow.io/trust-rancher is approvals",
			"only the config or the worker's default can say that")
		c.ExpectWrites()

		c.Annotate(api.AnnotationTrustRancher, "approvals")
		c.WaitSettled()
		c.ExpectWrites("PutCluster")
	})
}

func TestProtectionSetInRancherOutlastsRanchersCluster(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.start()
		c.SaveInRancher(map[string]string{api.AnnotationDeletion: "protect"})
		c.Delete()
		rig.Eventually(t, func() error {
			return rig.Unless(c.Config() == nil || c.Config().DeletionTimestamp != nil, "the config is not deleted yet")
		})
		c.WaitFailure(api.OutcomeRefused, "is protected from deletion. On the config, set")
		c.ExpectWrites()
		c.Annotate(api.AnnotationDeletion, "delete")
		c.waitDeleted()
	})
}

func TestAnOwnerPausesRetriesAndIsToldWhatWorksFromTheForm(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.start()
		c.then("a misspelt name stops the edit", func() {
			c.SaveInRancher(map[string]string{"aksflow.io/approvals": "required"}, scale("np2", 3))
			c.waitError(api.OutcomeRefused, "annotation aksflow.io/approvals on the cluster in Rancher: unknown name")
			c.ExpectWrites()
		})
		c.then("a pause holds it", func() {
			c.SaveInRancher(map[string]string{"aksflow.io/approvals": "", api.AnnotationPaused: "true"})
			c.WaitOutcome(api.OutcomeWaiting)
			c.ExpectWrites()
		})
		c.then("a long failure is short in the dashboard", func() {
			c.failOnce(emulator.PutPool, "np2", "ScaleFailed", strings.Repeat("Azure has much to say. ", 60))
			c.SaveInRancher(map[string]string{api.AnnotationPaused: ""})
			shown := c.waitError(api.OutcomeRefused, "could not update node pool [np2]: Azure answered ScaleFailed",
				"Fix the cause",
				"set the annotation aksflow.io/retry to a new value on the cluster in Rancher")
			if len(shown.Message) > 700 || strings.Contains(shown.Message, "kubectl") {
				t.Errorf("the dashboard shows %d characters: %s", len(shown.Message), shown.Message)
			}
			c.WaitFailure(api.OutcomeRefused, "aksflow undo")
		})
		c.then("a retry sends it again", func() {
			c.SaveInRancher(map[string]string{api.AnnotationRetry: "1"})
			c.WaitSettled()
			c.ExpectWrites("PutPool np2")
		})
	})
}
