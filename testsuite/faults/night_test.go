package faults_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// Every process is killed while Azure works on each of the four operations.
func TestAStuckUpgradeIsAbortedAndRolledBack(t *testing.T) {
	s := newSite(t, rig.Rancher215)
	start := func() *rig.Process { return s.spawn("run", "Worker started", nil) }
	operator := start()
	c := s.ActiveCluster(t)
	killDuring := func(fault *emulator.Injection) {
		t.Helper()
		c.WaitHit(fault)
		operator.Stop(syscall.SIGKILL)
		killed := time.Now()
		operator = start()
		waitLook(t, c, killed)
	}
	holdOnce := func(kind emulator.Kind, pool string) *emulator.Injection {
		return c.Sub.Inject(emulator.Fault{Effect: emulator.HoldOperation, Kind: kind, Pool: pool, Times: 1})
	}

	drain := holdOnce(emulator.PutPool, "np2")
	c.Edit(func(spec *api.Spec) {
		spec.KubernetesVersion, rig.Pool(spec, "np2").OrchestratorVersion = "1.30.6", "1.30.6"
	})
	killDuring(drain)

	aborting := holdOnce(emulator.Abort, "np2")
	rig.ExpectText(t, s.Paste(t, "aksflow abort --yes "+c.Name),
		"node pool [np2] is part of the way to Kubernetes 1.30.6")
	killDuring(aborting)
	aborting.Remove()
	c.WaitFailure(api.OutcomeStopped, "the update was aborted", "part of the way to Kubernetes 1.30.6",
		"aksflow rollback")

	scaling := holdOnce(emulator.PutPool, "np1")
	c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np1").Count = new(int64(3)) })
	killDuring(scaling)
	scaling.Remove()
	c.WaitFailure(api.OutcomeStopped, "the update was aborted")

	rollback := holdOnce(emulator.PutPool, "np2")
	rig.ExpectText(t, s.Paste(t, "aksflow rollback --pool np2 --yes "+c.Name), "roll back node pool [np2] (rolls nodes)",
		"1.30.6 → 1.29.0")
	c.Reread()
	killDuring(rollback)
	rollback.Remove()

	waitAtRest(t, c)
	expectHealthy(t, c.Azure())
	expectAccepted(t, c, "PutCluster", "PutPool np2", "Abort np2", "PutPool np1", "PutPool np2")
	c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
	if pool, _ := c.Azure().Pool("np2"); pool.CurrentVersion != "1.29.0" ||
		rig.Pool(&c.Spec, "np2").OrchestratorVersion != "1.29.0" {
		t.Errorf("np2 runs %s, and Rancher's spec has %+v", pool.CurrentVersion, rig.Pool(&c.Spec, "np2"))
	}

	// The annotation is still there, and must not let an old form take the pool back again.
	stale := c.Spec.DeepCopy()
	c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").OrchestratorVersion = "1.30.6" })
	c.WaitSettled()
	c.Forget()
	c.Edit(func(spec *api.Spec) { *spec = *stale })
	c.WaitFailure(api.OutcomeRefused, "cannot be lowered from 1.30.6 to 1.29.0")
	c.ExpectWrites()
}
