package faults_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// The soak meets these only by luck: the second edit returns to the settled
// spec, so only the record can tell the pool's size from somebody else's drift.
func TestAPoolThatAnUnfinishedUpdateMadeInAnotherSizeIsNotTakenForDrift(t *testing.T) {
	t.Parallel()
	resize := func(pool, size string) func(*api.Spec) {
		return func(s *api.Spec) { rig.Pool(s, pool).VMSize = size }
	}
	// interrupt makes the second edit while a write of the first is running.
	interrupt := func(c *rig.Cluster, kind emulator.Kind, pool string, first, second func(*api.Spec)) {
		c.Annotate(api.AnnotationRotation, "allow")
		hold := c.Hold(kind, pool)
		c.Edit(first)
		c.WaitHit(hold)
		c.Edit(second)
		hold.Remove()
	}
	const small, large = "Standard_DS2_v2", "Standard_D4s_v3"
	for name, play := range map[string]func(*rig.Cluster){
		"a new pool": func(c *rig.Cluster) { interrupt(c, emulator.PutPool, "np3", addPool, resize("np3", large)) },
		"a rotation undone in its last step": func(c *rig.Cluster) {
			interrupt(c, emulator.DeletePool, "np2tmp", resize("np2", large), resize("np2", small))
		},
		"a pool that was deleted and added again": func(c *rig.Cluster) {
			again := *rig.Pool(&c.Spec, "np2")
			again.VMSize = large
			adding := c.Hold(emulator.PutPool, "np2")
			interrupt(c, emulator.DeletePool, "np2", dropPool, func(s *api.Spec) { s.NodePools = append(s.NodePools, again) })
			c.WaitHit(adding)
			c.Edit(resize("np2", small))
			adding.Remove()
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.InProcess.Run(t, rig.Plain, func(t *testing.T, e *rig.Env) {
				c := e.ActiveCluster(t)
				play(c)
				c.WaitSettled()
			})
		})
	}
}
