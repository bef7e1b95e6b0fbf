package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// today returns a freeze that is in force.
func today() string {
	const day = 24 * time.Hour
	now := time.Now().UTC()
	return now.Add(-day).Format(time.DateOnly) + ".." + now.Add(day).Format(time.DateOnly) + " in UTC"
}

// deleteAndWait deletes the config, and returns the message or the failure with which the deletion stops.
func (c *cluster) deleteAndWait(outcome api.Outcome) string {
	c.t.Helper()
	c.Delete()
	rig.Eventually(c.t, func() error {
		config := c.Config()
		if config == nil {
			c.t.Fatalf("the config is gone; the writes are %q", c.Writes())
		}
		return rig.Unless(config.DeletionTimestamp != nil, "the watch is behind")
	})
	rig.Eventually(c.t, func() error {
		if !c.Exists() {
			c.t.Fatal("the cluster has been deleted")
		}
		return rig.Unless(c.Attempt().Outcome == outcome, "the deletion is not %s", outcome)
	})
	attempt := c.WaitEnd(outcome).Record.Attempt
	return attempt.Message + attempt.Failure
}

func TestApprovalsAndFreezesHoldTheDeletionOfACluster(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(t *testing.T, c *cluster) {
		c.startNeedingApproval()
		c.Annotate(api.AnnotationFreeze, today())
		c.WaitSettled()

		rig.ExpectText(t, c.deleteAndWait(api.OutcomeWaiting), "to be deleted: this needs approval")
		c.Annotate(api.AnnotationApprove, c.WaitHeld().Hash)
		rig.ExpectText(t, c.WaitEnd(api.OutcomeWaiting).Record.Attempt.Message, "there is a freeze")
		c.ExpectWrites()

		c.Annotate(api.AnnotationFreeze, "")
		c.waitDeleted()
	})
}

func TestProtectionThatASaveLeftOutStillGuardsTheCluster(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.start()
		c.SaveInRancher(map[string]string{api.AnnotationDeletion: "protect"})
		c.WaitSettled()
		c.SaveInRancher(map[string]string{api.AnnotationDeletion: ""})
		c.WaitSettled()
		rig.Eventually(t, func() error {
			shown := c.Management().Message
			return rig.Unless(strings.Contains(shown, "set the annotation aksflow.io/deletion to delete"),
				"the dashboard shows %q", shown)
		})

		rig.ExpectText(t, c.deleteAndWait(api.OutcomeWaiting), "this needs approval", "was protected")
		c.Annotate(api.AnnotationDeletion, "delete")
		c.waitDeleted()
	})
}

func TestProtectionThatIsLeftOutOfAConfigStillGuardsTheCluster(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		for _, value := range []string{"protect", ""} {
			c.Annotate(api.AnnotationDeletion, value)
			c.WaitSettled()
		}

		c.deleteAndWait(api.OutcomeWaiting)
		c.Annotate(api.AnnotationApprove, c.WaitHeld().Hash)
		c.waitDeleted()
	})
}

func TestAConfigThatIsDeletedWhileRanchersClusterLivesLeavesAzureAlone(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.start()
		first := c.Config()
		rig.Must(t, c.Env.Kube.Delete(t.Context(), first.DeepCopy()))
		rig.Eventually(t, func() error {
			return rig.Unless(c.Config() == nil || c.Config().UID != first.UID, "the config is still there")
		})
		c.ExpectWrites()

		c.SaveInRancher(map[string]string{"example.com/note": "Rancher looks only when its cluster changes"})
		c.WaitFailure(api.OutcomeBlocked, "already exists in AKS", api.AnnotationAcceptCluster+" to "+c.Azure().UID)
		c.Annotate(api.AnnotationAcceptCluster, c.Azure().UID)
		c.WaitSettled()
		c.ExpectWrites()
	})
}

func TestAProtectedClusterStillStartsAfterItsConfigIsDeleted(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(t *testing.T, c *cluster) {
		c.start()
		c.Annotate(api.AnnotationDeletion, "protect")
		c.Annotate(api.AnnotationPower, "stopped")
		c.WaitEnd(api.OutcomeSettled)
		c.deleteAndWait(api.OutcomeRefused)

		c.Annotate(api.AnnotationPower, "running")
		c.WaitFailure(api.OutcomeRefused, "is protected from deletion")
		expectEqual(t, "whether the cluster is stopped", c.Azure().Stopped, false)
	})
}

func TestLosingTheRecordGainsNoRightToDelete(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
		c.seed(c.Spec.ClusterName, `{}`)
		c.Spec = reference(c.Spec)
		c.Create()
		c.WaitSettled()
		c.Edit(func(s *api.Spec) { s.Imported = false })
		c.WaitSettled()
		c.Annotate(api.AnnotationRecord, "")
		c.WaitSettled()

		rig.ExpectText(t, c.deleteAndWait(api.OutcomeWaiting), "this needs approval", "does not know whether it created")
		c.orphan()
	})
}

func TestARestoredCopyOfARefusedConfigGainsNoRightToDelete(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(t *testing.T, c *cluster) {
		rig.Must(t, rig.SeedExample(c.Sub, c.Spec))
		c.Create()
		saved := c.WaitEnd(api.OutcomeBlocked).DeepCopy()
		c.Delete()
		c.WaitGone()

		// Nothing may plan the copy before it has its status, which a restore writes second.
		reading := c.Sub.Inject(emulator.Fault{Effect: emulator.BlockRequest, Kind: emulator.GetCluster})
		c.Create()
		c.WaitHit(reading)
		saved.Status.Phase = api.PhaseActive
		rig.Must(t, c.Env.Kube.Status().Patch(t.Context(), c.Config().DeepCopy(),
			client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":%s}`, c.encode(saved.Status)))))
		c.Annotate(api.AnnotationRecord, "")
		reading.Remove()
		c.WaitOutcome(api.OutcomeSettled)

		c.deleteAndWait(api.OutcomeWaiting)
		c.orphan()
	})
}

func TestAfterARecordIsLostStepsWaitForAPerson(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		c.ScaleInPortal("np2", 10)

		c.Annotate(api.AnnotationRecord, "")
		hash := c.waitForPerson("record was lost", "update node pool [np2]")
		c.ExpectWrites()
		c.Annotate(api.AnnotationApprove, hash)
		c.WaitSettled()
	})
}

func TestARestoreUndoesNothingThatWasDoneAfterItsBackup(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		backup := c.Config().DeepCopy()
		c.apply(together(addPool("np3"), scale("np2", 5)), "PutPool np3", "PutPool np2")
		c.Forget()

		c.Restore(backup)
		c.WaitEnd(api.OutcomeSettled)
		c.ExpectWrites()
		c.ExpectCount("np2", 5)
	})
}
