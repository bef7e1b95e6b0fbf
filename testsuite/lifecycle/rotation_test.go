package lifecycle_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const (
	firstSize  = "Standard_DS2_v2"
	secondSize = "Standard_D8s_v3"
	thirdSize  = "Standard_D16s_v3"

	// unmodelled are settings of a pool that no spec can name, one of them unknown to the SDK too.
	unmodelled = `{"properties":{"osSKU":"AzureLinux", "tags":{"cost":"web"}, "upgradeSettings":{"drainTimeoutInMinutes":45}, "futureSetting":"kept"}}`
)

// rotationOf returns the four writes that replace a pool.
func rotationOf(pool string) []string {
	return []string{"PutPool " + pool + "tmp", "DeletePool " + pool, "PutPool " + pool, "DeletePool " + pool + "tmp"}
}

func (c *cluster) startRotatable(pool string) {
	c.t.Helper()
	c.start()
	c.InPortal(http.MethodPut, "/agentPools/"+pool, unmodelled)
	c.Annotate(api.AnnotationRotation, "allow")
}

// waitRotated checks that nothing is left of a rotation, and nothing lost by it.
func (c *cluster) waitRotated(pool string, writes ...string) {
	c.t.Helper()
	expectEqual(c.t, "the number of recorded rotations", len(c.WaitSettled().Record.Rotations), 0)
	c.ExpectWrites(writes...)
	c.ExpectPools("np1", "np2")
	c.expectInAzure("/agentPools/"+pool, unmodelled)
}

func eachPool(t *testing.T, play func(t *testing.T, c *cluster, pool string)) {
	t.Helper()
	eachVariant(t, rig.InProcess, map[string]string{"the only System pool": "np1", "a User pool": "np2"},
		func(t *testing.T, c *cluster, pool string) {
			c.startRotatable(pool)
			play(t, c, pool)
		})
}

func TestARotationDeletesNothingUntilTheReplacementIsHealthy(t *testing.T) {
	eachPool(t, func(t *testing.T, c *cluster, pool string) {
		standIn := pool + "tmp"
		c.then("a size that the region lacks", func() {
			c.save(resize(pool, "Standard_M416ms_v2"))
			c.waitError(api.OutcomeBlocked, "has no VM size Standard_M416ms_v2")
			c.Annotate(api.AnnotationPreflight, "off")
			c.waitError(api.OutcomeRefused, "VMSizeNotSupported")
			c.ExpectWrites("PutPool " + standIn + " refused VMSizeNotSupported")
		})
		c.then("a size whose nodes do not come up", func() {
			c.failOnce(emulator.PutPool, standIn, "SkuNotAvailable",
				"The requested size is currently not available in this location.")
			c.save(resize(pool, thirdSize))
			c.waitError(api.OutcomeRefused, "SkuNotAvailable")
			c.ExpectWrites("PutPool " + standIn)
			expectEqual(t, "the pool's size", c.AzurePool(pool).VMSize, firstSize)
		})
		c.then("a size that works", func() {
			deleting := c.Hold(emulator.DeletePool, pool)
			c.save(resize(pool, secondSize))
			c.WaitHit(deleting)
			old, replacement := c.AzurePool(pool), c.AzurePool(standIn)
			expectEqual(t, "the stand-in's state", replacement.State, "Succeeded")
			expectEqual(t, "the stand-in's count", replacement.Count, old.Count)
			expectEqual(t, "the stand-in's mode", replacement.Mode, old.Mode)
			deleting.Remove()
			c.waitRotated(pool, slices.Concat([]string{"DeletePool " + standIn}, rotationOf(pool))...)
		})
	})
}

func TestARotationResumesAtTheDrainThatFailed(t *testing.T) {
	eachPool(t, func(_ *testing.T, c *cluster, pool string) {
		c.failOnce(emulator.DeletePool, pool, "PodDrainFailure", drainFailure)
		c.failOnce(emulator.DeletePool, pool+"tmp", "PodDrainFailure", drainFailure)
		c.save(editPool(pool, func(p *api.NodePool) {
			p.VMSize, p.OSDiskSizeGB, p.OSDiskType, p.MaxPods, p.AvailabilityZones = secondSize, new(int64(64)),
				"Ephemeral", new(int64(50)), []string{"2"}
		}))
		writes := rotationOf(pool)
		c.waitError(api.OutcomeRefused, "delete node pool ["+pool+"]", drainFailure)
		c.ExpectWrites(writes[:2]...)

		c.Forget()
		c.retry()
		c.waitError(api.OutcomeRefused, "delete node pool ["+pool+"tmp]", drainFailure)
		c.ExpectWrites(writes[1:]...)

		c.Forget()
		c.retry()
		c.waitRotated(pool, writes[3:]...)
	})
}

func TestARotationThatIsUndoneOrChangedHalfWayLeavesNoTemporaryPool(t *testing.T) {
	once := rotationOf("np2")
	type interruption struct {
		kind       emulator.Kind
		pool, size string
		writes     []string
	}
	eachVariant(t, rig.InProcess, map[string]interruption{
		"undone while the stand-in is added": {
			emulator.PutPool, "np2tmp", firstSize, []string{"PutPool np2tmp", "DeletePool np2tmp"},
		},
		"changed while the stand-in is added": {
			emulator.PutPool, "np2tmp", thirdSize, slices.Concat([]string{"PutPool np2tmp", "DeletePool np2tmp"}, once),
		},
		"undone while the pool is deleted":     {emulator.DeletePool, "np2", firstSize, once},
		"changed while the pool is deleted":    {emulator.DeletePool, "np2", thirdSize, once},
		"undone while the pool is added again": {emulator.PutPool, "np2", firstSize, slices.Concat(once, once)},
	}, func(_ *testing.T, c *cluster, i interruption) {
		c.startRotatable("np2")
		step := c.Hold(i.kind, i.pool)
		c.save(resize("np2", secondSize))
		c.WaitHit(step)
		c.save(resize("np2", i.size))
		c.WaitDelivered()
		step.Remove()
		c.waitRotated("np2", i.writes...)
	})
}
