package lifecycle_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
	"github.com/aksflow/aksflow/workflows"
)

// hash returns that of the steps that wait for approval.
func (c *cluster) hash() string {
	c.t.Helper()
	c.WaitMessage("needs approval")
	var progress workflows.Progress
	rig.Eventually(c.t, func() error {
		return errors.Join(c.Query(workflows.QueryProgress, &progress), rig.Unless(progress.Hold != nil, "no step is held"))
	})
	return progress.Hold.Hash
}

func TestAnApprovalPolicySavedInRancherWithAnUpgradeHoldsItAndItsOwnerCannotApprove(t *testing.T) {
	c := oneAzure(t, rig.Rancher214)
	c.start()
	c.SaveInRancher(map[string]string{api.AnnotationApproval: "required"}, controlPlaneAt("1.30.0"))
	c.WaitOutcome(api.OutcomeWaiting)

	c.SaveInRancher(map[string]string{api.AnnotationApprove: c.hash(), api.AnnotationTrustRancher: "approvals"})
	rig.ExpectText(t, strings.Join(c.WaitOutcome(api.OutcomeWaiting).Record.Report.Notes, "; "),
		"an approval counts there only if aksflow.io/trust-rancher is approvals", "only the config or the worker's default can say that")
	c.ExpectWrites()

	c.Annotate(api.AnnotationTrustRancher, "approvals")
	c.WaitSettled()
	c.ExpectWrites("PutCluster")
}

func TestProtectionSetInRancherOutlastsRanchersCluster(t *testing.T) {
	c := oneAzure(t, rig.Rancher215)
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
}

func TestAnOwnerPausesRetriesAndIsToldWhatWorksFromTheForm(t *testing.T) {
	c := oneAzure(t, rig.Rancher215)
	c.start()
	c.then(t, "a misspelt name stops the edit", func(*testing.T) {
		c.SaveInRancher(map[string]string{"aksflow.io/approvals": "required"}, scale("np2", 3))
		c.waitError(api.OutcomeRefused, "annotation aksflow.io/approvals on the cluster in Rancher: unknown name")
		c.ExpectWrites()
	})
	c.then(t, "a pause holds it", func(*testing.T) {
		c.SaveInRancher(map[string]string{"aksflow.io/approvals": "", api.AnnotationPaused: "true"})
		c.WaitOutcome(api.OutcomeWaiting)
		c.ExpectWrites()
	})
	c.then(t, "a long failure is short in the dashboard", func(t *testing.T) {
		c.failOnce(emulator.PutPool, "np2", "ScaleFailed", strings.Repeat("Azure has much to say. ", 60))
		c.SaveInRancher(map[string]string{api.AnnotationPaused: ""})
		shown := c.waitError(api.OutcomeRefused, "could not update node pool [np2]: Azure answered ScaleFailed", "Fix the cause",
			"set the annotation aksflow.io/retry to a new value on the cluster in Rancher")
		if len(shown.Message) > 700 || strings.Contains(shown.Message, "kubectl") {
			t.Errorf("the dashboard shows %d characters: %s", len(shown.Message), shown.Message)
		}
		c.WaitFailure(api.OutcomeRefused, "kubectl patch")
	})
	c.then(t, "a retry sends it again", func(*testing.T) {
		c.SaveInRancher(map[string]string{api.AnnotationRetry: "1"})
		c.WaitSettled()
		c.ExpectWrites("PutPool np2")
	})
}
