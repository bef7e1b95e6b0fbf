package testsuite

import (
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// An undo makes the spec equal to the one that Rancher last took as applied,
// which is all that its refresher looks at before it copies Azure over the spec.
func TestAnUndoEndsAtTheOldSpecWhileTheRefresherRuns(t *testing.T) {
	t.Parallel()
	addPool := func(spec *api.Spec) { spec.NodePools = append(spec.NodePools, sandbox.Pool("np3", 9)) }
	for i, tc := range []struct {
		name string
		edit func(*api.Spec)
		// fault stops the edit half-way, and next holds the first write of its undoing.
		fault, next emulator.Fault
	}{
		{
			"of a pool that failed to come up", addPool,
			emulator.Fault{
				Effect: emulator.FailOperation, Pool: "np3", Kind: emulator.PutPool, Code: "OverconstrainedAllocationRequest",
			},
			emulator.Fault{Kind: emulator.DeletePool, Pool: "np3"},
		},
		{
			"of a rotation that hit the quota", func(spec *api.Spec) { rig.Pool(spec, "np2").VMSize = "Standard_D4s_v3" },
			emulator.Fault{
				Effect: emulator.Refuse, Pool: "np2", Kind: emulator.PutPool, Status: http.StatusBadRequest,
				Code: "ErrCode_InsufficientVCPUQuota",
			},
			emulator.Fault{Kind: emulator.PutPool, Pool: "np2"},
		},
		{
			"of a pool's deletion", func(spec *api.Spec) { rig.DropPool(spec, "np2") },
			emulator.Fault{Effect: emulator.HoldOperation, Kind: emulator.DeletePool},
			emulator.Fault{Kind: emulator.PutPool, Pool: "np2"},
		},
		{
			"of tags, a new pool and a count", func(spec *api.Spec) {
				spec.Tags["team"] = "shop"
				addPool(spec)
				scale("np2", 5)(spec)
			},
			emulator.Fault{Effect: emulator.HoldOperation, Kind: emulator.PutPool, Pool: "np2"},
			emulator.Fault{Kind: emulator.DeletePool, Pool: "np3"},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			rig.RancherInTurn(t, i, func(t *testing.T, e *rig.Env) {
				c := e.ActiveCluster(t)
				before, fault := c.Spec.DeepCopy(), c.Sub.Inject(tc.fault)
				c.SaveInRancher(map[string]string{api.AnnotationRotation: "allow"}, tc.edit)
				stopRefresher := startRefresher(t, c)
				c.WaitHit(fault)

				tc.next.Effect = emulator.BlockRequest
				undoing := c.Sub.Inject(tc.next)
				c.Edit(func(spec *api.Spec) { *spec = *before.DeepCopy() })
				c.WaitDelivered()
				fault.Remove()
				c.WaitHit(undoing)
				rig.Must(t, e.Rancher.Refresh(t.Context(), c.Name))
				undoing.Remove()

				waitThroughRefresh(t, c, stopRefresher)
				c.ExpectPools("np1", "np2")
				if tags := c.Azure().Tags; len(tags) != len(before.Tags) {
					t.Errorf("Azure has the tags %v", tags)
				}
				c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
			})
		})
	}
}
