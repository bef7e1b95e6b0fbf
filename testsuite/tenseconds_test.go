package testsuite

import (
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// Rancher takes an edit as applied if the phase is still active 10 seconds later,
// and its refresher then overwrites the spec from Azure.
func TestAnEditLeavesActiveInTimeWithNoWorkerAndIsLostWithNoStarter(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Rancher215.Options())
	stop := e.Operate(t, rig.Operator{})
	lost, saved, kept, unmanaged := e.ActiveCluster(t), e.ActiveCluster(t), e.ActiveCluster(t), e.ActiveCluster(t)
	pools := unmanaged.Spec.NodePools
	unmanaged.Edit(func(spec *api.Spec) { spec.NodePools = nil })
	unmanaged.WaitSettled()
	stop()
	count := func(c *rig.Cluster) int32 {
		rig.Must(t, e.Rancher.Refresh(t.Context(), c.Name))
		return *c.Management().Spec.Pool("np2").Count
	}

	lost.Edit(scale("np2", 3))
	saved.Edit(scale("np2", 3))
	lost.WaitApplied()
	saved.WaitApplied()
	if got := count(lost); got != 2 {
		t.Fatalf("the count is %d: the refresher should erase an edit that stayed active, or no other test proves anything",
			got)
	}

	e.Operate(t, rig.Operator{NoWorker: true, RealGrace: true})
	// Only the outage itself is open to the refresher.
	rig.ExpectText(t, saved.WaitEvent("DeadlineMissed"), "may have overwritten the edit")
	rig.Eventually(t, func() error {
		return rig.Unless(saved.Management().AppliedSpec == nil, "Rancher still takes the edit as applied")
	})
	if got := count(saved); got != 3 {
		t.Fatalf("the count is %d: the edit was erased after a starter had returned", got)
	}

	kept.Edit(scale("np2", 3))
	kept.WaitPhase(api.PhaseUpdating)
	kept.WaitDashboard(rig.Updating(api.Planning.Message(kept.Name)))
	if got := count(kept); got != 3 {
		t.Fatalf("the count is %d: the edit was erased", got)
	}

	// A pool that appears while the edit waits for a worker was never shown to the user.
	unmanaged.WaitApplied()
	unmanaged.Edit(func(spec *api.Spec) { spec.NodePools = pools[:1] })
	unmanaged.WaitDashboard(rig.Updating(""))
	unmanaged.AddForeignPool("gpu")
	rig.Must(t, e.Rancher.Refresh(t.Context(), unmanaged.Name))

	e.Operate(t, rig.Operator{NoStarter: true})
	unmanaged.WaitSettled()
	unmanaged.ExpectPools("np1", "gpu")
	kept.WaitSettled()
	kept.ExpectWrites("PutPool np2")
}

// A leader that is killed keeps its lease for most of Rancher's 10 seconds.
func TestAStarterThatDoesNotLeadStartsNoRunButMovesAnEditOutOfActive(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{NoStarter: true})
	stop := e.Operate(t, rig.Operator{NoWorker: true})
	c := e.ActiveCluster(t)
	stop()
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "aksflow-starter"},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("a killed leader"), LeaseDurationSeconds: new(int32(3600)),
		},
	}
	rig.Must(t, e.Kube.Create(t.Context(), lease))
	standby := rig.Spawn(t, e.Environ(), "starter", "--leader-elect", rig.Namespace)

	c.Edit(scale("np2", 3))
	c.WaitPhase(api.PhaseUpdating)
	if strings.Contains(standby.Output(), "Run started") {
		t.Error("a run was started without the lease")
	}

	rig.Must(t, e.Kube.Delete(t.Context(), lease))
	c.WaitSettled()
	c.ExpectWrites("PutPool np2")
}
