package commands

import (
	"slices"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// edit is [shell.run] for a command that edits the cluster, whose writes it then lets the test see afresh.
func (s shell) edit(c *rig.Cluster, code int, command string, flags ...string) result {
	s.t.Helper()
	c.Forget()
	printed := s.run(code, slices.Concat([]string{command, c.Name, "--yes"}, flags)...)
	c.Reread()
	return printed
}

func TestUndoTakesBackTheLastEditOnceAndWithdrawsWhatWaits(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	sh.edit(c, 0, "undo").has("there is nothing to take back")

	sh.edit(c, 0, "set", "--tag", "owner=shop")
	c.WaitSettled()
	sh.edit(c, 0, "set", "--pool", "np2", "--count", "5", "--label", "tier=web", "--setting", "cluster.sku.tier=Standard")
	c.WaitSettled()
	sh.edit(c, exitFailed, "undo", "--field", "nodePools.np22").has("nodePools.np22 has not changed. These have: ")
	sh.edit(c, exitError, "set", "--pool", "np1", "--pool", "np2", "--count", "3").has("only once")
	sh.edit(c, 0, "undo").golden("undo")
	c.WaitSettled()
	if pool, azure := c.AzurePool("np2"), c.Azure(); pool.Count != 2 || pool.NodeLabels["tier"] != "" ||
		azure.Tier != "Free" || azure.Tags["owner"] != "shop" {
		t.Errorf("Azure has the tier %s, the tags %v and %+v", azure.Tier, azure.Tags, pool)
	}
	sh.edit(c, 0, "undo").has("there is nothing to take back")

	c.Annotate(api.AnnotationApproval, "required")
	sh.edit(c, 0, "upgrade", "--to", "1.30")
	c.WaitOutcome(api.OutcomeWaiting)
	sh.edit(c, 0, "set", "--pool", "np2", "--count", "3")
	c.WaitOutcome(api.OutcomeWaiting)
	sh.edit(c, 0, "undo", "--field", "kubernetesVersion,nodePools.np1,nodePools.np2.orchestratorVersion")
	c.WaitSettled()
	c.ExpectWrites()
	c.ExpectCount("np2", 3)
}

func TestAnUpgradeIsApprovedStepByStepAndUndoneAsFarAsAzureAllows(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	sh.edit(c, 0, "set", "--policy", "approval=required", "--policy", "pool-order=np2,*")
	sh.edit(c, 0, "upgrade", "--to", "1.30")
	c.WaitOutcome(api.OutcomeWaiting)
	sh.edit(c, exitError, "approve", "--step", "2").has("step 2 cannot start before step 1")
	sh.edit(c, 0, "approve", "--step", "1,2").has("Approved 2 steps of 3: upgrade the control plane")
	c.WaitOutcome(api.OutcomeWaiting)
	c.ExpectWrites("PutCluster", "PutPool np2")

	sh.edit(c, exitFailed, "undo").has("the control plane stays at 1.30", "roll back node pool [np2]")
	c.WaitOutcome(api.OutcomeWaiting)
	sh.edit(c, 0, "approve")
	c.WaitSettled()
	c.ExpectWrites("PutPool np2")
	if nodes := c.WaitSettled().Record.Seen.NodeVersions; !slices.Equal(nodes, []string{"1.29.0"}) {
		t.Errorf("the nodes run %q", nodes)
	}
}
