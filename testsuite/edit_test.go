package testsuite

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const refreshInterval = 400 * time.Millisecond

// compoundEdits are the edits of which aks-operator lost half.
var compoundEdits = []struct {
	name    string
	routing string
	edit    func(*api.Spec)
	writes  []string
	pools   []string
}{
	{
		"the routing add-on and a deletion", "add-on", routeAndDelete,
		[]string{"PutCluster", "DeletePool np2"},
		[]string{"np1"},
	},
	{
		"application routing and a deletion", "app-routing", routeAndDelete,
		[]string{"PutCluster", "DeletePool np2"},
		[]string{"np1"},
	},
	{"an upgrade and a new pool", "", func(spec *api.Spec) {
		spec.KubernetesVersion, spec.NodePools = "1.30.0", append(spec.NodePools, sandbox.Pool("np3", 1))
		rig.Pool(spec, "np3").OrchestratorVersion = "1.30.0"
	}, []string{"PutCluster", "PutPool np3"}, []string{"np1", "np2", "np3"}},
	{"three new pools", "", func(spec *api.Spec) {
		spec.NodePools = append(spec.NodePools, sandbox.Pool("np3", 1), sandbox.Pool("np4", 2), sandbox.Pool("np5", 3))
	}, []string{"PutPool np3 + PutPool np4 + PutPool np5"}, []string{"np1", "np2", "np3", "np4", "np5"}},
	{"one pool for another", "", func(spec *api.Spec) {
		rig.DropPool(spec, "np2")
		spec.NodePools = append(spec.NodePools, sandbox.Pool("np3", 1))
	}, []string{"PutPool np3", "DeletePool np2"}, []string{"np1", "np3"}},
}

func routeAndDelete(spec *api.Spec) {
	spec.HTTPApplicationRouting = new(true)
	rig.DropPool(spec, "np2")
}

func TestEveryPartOfAnEditLandsWhileTheRefresherRuns(t *testing.T) {
	t.Parallel()
	for i, tc := range compoundEdits {
		t.Run(tc.name, func(t *testing.T) {
			rig.RancherInTurn(t, i, func(t *testing.T, e *rig.Env) {
				c := e.ActiveCluster(t)
				c.Annotate(api.AnnotationRouting, tc.routing)
				c.WaitSettled()
				// Longer than the refresher's interval, so that it sees every half-way state.
				c.Sub.Configure(func(s *emulator.Settings) { s.OperationTime = 3 * refreshInterval })
				c.Edit(tc.edit)
				stopRefresher := startRefresher(t, c)

				waitThroughRefresh(t, c, stopRefresher)
				c.ExpectWrites(tc.writes...)
				c.ExpectPools(tc.pools...)
				c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
			})
		})
	}
}

func TestEveryPartOfAnEditMadeDuringCreationLandsBeforeTheFirstActive(t *testing.T) {
	t.Parallel()
	// Each edit gets the form that is only a repeat in the test above.
	forms := []rig.Profile{rig.Rancher215, rig.Rancher214}
	for i, tc := range compoundEdits {
		t.Run(tc.name, func(t *testing.T) {
			c := rig.Shared(t, forms[i%len(forms)]).NewCluster(t, emulator.Settings{OperationTime: 3 * refreshInterval})
			creation := c.Hold(emulator.PutCluster, "")
			c.Create()
			stopRefresher := startRefresher(t, c)
			c.WaitPhase(api.PhaseCreating)
			c.Forget()
			c.Annotate(api.AnnotationRouting, tc.routing)
			c.Edit(tc.edit)
			c.WaitDelivered()
			creation.Remove()

			waitThroughRefresh(t, c, stopRefresher)
			c.ExpectWrites(tc.writes...)
			c.ExpectPools(tc.pools...)
			c.ExpectPhases(api.PhaseCreating, api.PhaseActive)
		})
	}
}

func TestASecondEditMidRunLandsWithNoActiveInBetween(t *testing.T) {
	rig.EachRancher(t, func(t *testing.T, e *rig.Env) {
		c := e.ActiveCluster(t)
		upgrade := c.Hold(emulator.PutCluster, "")
		c.Edit(func(spec *api.Spec) {
			spec.KubernetesVersion, spec.NodePools = "1.30.0", append(spec.NodePools, sandbox.Pool("np3", 1))
		})
		stopRefresher := startRefresher(t, c)
		c.WaitHit(upgrade)
		c.Edit(func(spec *api.Spec) {
			scale("np3", 4)(spec)
			rig.DropPool(spec, "np2")
		})
		c.WaitDelivered()
		upgrade.Remove()

		waitThroughRefresh(t, c, stopRefresher)
		c.ExpectWrites("PutCluster", "PutPool np3", "DeletePool np2")
		c.ExpectPools("np1", "np3")
		c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
	})
}

// startRefresher runs Rancher's refresher until it is stopped or the test ends.
func startRefresher(t *testing.T, c *rig.Cluster) (stop func()) {
	stop = c.Env.Rancher.RefreshEvery(c.Name, refreshInterval)
	t.Cleanup(stop)
	return stop
}

// waitThroughRefresh waits for the edit to settle, and then for whatever the refresher
// makes of the result. That refresh is made by hand: one that came before Rancher was
// seen to be done would cost the test a whole 10-second watch of the new spec.
func waitThroughRefresh(t *testing.T, c *rig.Cluster, stopRefresher func()) {
	t.Helper()
	c.WaitSettled()
	stopRefresher()
	c.WaitApplied()
	rig.Must(t, c.Env.Rancher.Refresh(t.Context(), c.Name))
	c.WaitSettled()
}
