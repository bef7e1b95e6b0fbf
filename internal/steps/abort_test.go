package steps_test

import (
	"context"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

var abortWork = plan.Step{Kind: plan.AbortOperation, Pool: aks.PoolEdit{NodePool: api.NodePool{Name: "work"}}}

func upgradeWork(version string) plan.Step {
	return plan.Step{
		Kind: plan.UpgradePool, Risk: api.RiskRolls,
		Pool: aks.PoolEdit{NodePool: api.NodePool{Name: "work", OrchestratorVersion: version}},
	}
}

// abandon starts a step whose operation does not end, and returns the record as its worker left it.
func (c *cloud) abandon(step plan.Step) (*witness, *emulator.Injection) {
	w, hold := &witness{}, c.Inject(emulator.Fault{Effect: emulator.HoldOperation, Kind: emulator.AnyWrite, Times: 1})
	ctx, cancel := context.WithTimeout(c.t.Context(), 5*time.Minute)
	defer cancel()
	fails(c.t, c.carryOut(ctx, &step, w), "")
	return w, hold
}

func TestAnAbortCancelsTheOperationThatAksflowStarted(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.StrayPollError = true })
		c.applied(upgradeTo("1.33.5"))
		w, _ := c.abandon(upgradeWork("1.33.5"))
		for range 2 { // The second time there is nothing left to abort.
			succeeds(t, c.carryOut(t.Context(), &abortWork, w))
		}
		equal(t, c.writes(), []string{"PutCluster", "PutPool work", "Abort work"})
		equal(t, c.pool("work").State, "Canceled")
		equal(t, w.record.Pending[0].State, api.WriteAborted)
	})
}

func TestAnAbortSparesSomebodyElsesOperation(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.applied(upgradeTo("1.33.5"))
		w, hold := c.abandon(upgradeWork("1.33.2"))
		hold.Remove()
		c.outside(http.MethodPut, "/agentPools/work", `{"properties":{"orchestratorVersion":"1.33.5"}}`)
		succeeds(t, c.carryOut(t.Context(), &abortWork, w))
		equal(t, c.writes(), []string{"PutCluster", "PutPool work"})
		equal(t, c.pool("work").State, "Upgrading")
	})
}

func TestAnAbortWithoutTheOperationsIDNeedsOtherProof(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		w, _ := c.abandon(scale("work", 5))
		w.record.Pending[0].Operation = "" // As after a lost answer.
		fails(t, c.carryOut(t.Context(), &abortWork, w), api.OutcomeRefused, "cannot tell that this operation is its own",
			"az aks nodepool operation-abort")
		equal(t, c.writes(), []string{"PutPool work"})
	})
}

func TestADeletionThatAzureWillNotAbortIsReported(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.RefuseAbortOfDelete = true })
		w, _ := c.abandon(deleteWork)
		fails(t, c.carryOut(t.Context(), &abortWork, w), api.OutcomeRefused, "The operation runs to its end")
		equal(t, c.writes(), []string{"DeletePool work", "Abort work (409)"})
	})
}

func TestARollbackSendsTheVersionAndImageThatAzureOffers(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.RefuseEchoedNodeImage = true })
		c.applied(upgradeTo("1.33.5"))
		c.applied(upgradeWork("1.33.5"))
		earlier := must(c.client.PoolOffer(t.Context(), c.id, "work")).Earlier[0]
		back := upgradeWork(earlier.Version)
		back.Kind, back.Pool.NodeImage = plan.RollBackPool, earlier.NodeImage
		c.applied(back)
		c.applied(back)
		equal(t, c.writes(), []string{"PutCluster", "PutPool work", "PutPool work"})
		equal(t, []string{c.pool("work").CurrentVersion, strconv.Itoa(c.pool("work").NodeRolls)}, []string{"1.32.7", "2"})
		equal(t, must(c.client.PoolOffer(t.Context(), c.id, "work")).Earlier, nil)
	})
}
