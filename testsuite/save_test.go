package testsuite

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestASaveThatChangesNothingWritesNothingAndStaysActive(t *testing.T) {
	t.Parallel()
	saves := map[string]func(*standin.Spec){
		"empty strings for null": func(spec *standin.Spec) {
			spec.NetworkPolicy, spec.Subnet, spec.PrivateDNSZone, spec.LogAnalyticsWorkspaceName = new(""), new(""),
				new(""), new("")
			spec.Pool("np2").OrchestratorVersion = new("")
		},
		"empty collections and false for absent": func(spec *standin.Spec) {
			spec.AuthorizedIPRanges, spec.Monitoring, spec.ManagedIdentity = &[]string{}, new(false), new(false)
			spec.Pool("np2").NodeTaints, spec.Pool("np2").NodeLabels = &[]string{}, map[string]*string{}
		},
		"another order and case": func(spec *standin.Spec) {
			slices.Reverse(spec.NodePools)
			slices.Reverse(*spec.Pool("np1").AvailabilityZones)
			spec.OutboundType, spec.LoadBalancerSKU = new("LoadBalancer"), new("standard")
			spec.Pool("np1").Mode, spec.Pool("np1").VMSize = "system", strings.ToLower(spec.Pool("np1").VMSize)
		},
	}
	for i, name := range slices.Sorted(maps.Keys(saves)) {
		t.Run(name, func(t *testing.T) {
			rig.RancherInTurn(t, i, func(t *testing.T, e *rig.Env) {
				c := e.ActiveCluster(t)
				generation := c.Config().Generation
				rig.Must(t, standin.Edit(t.Context(), e.Rancher, c.Name, saves[name]))
				expectQuiet(t, c, generation)
			})
		})
	}
}

func TestWhatTheRefresherWritesBackIsNoChange(t *testing.T) {
	rig.EachRancher(t, func(t *testing.T, e *rig.Env) {
		c := e.ActiveCluster(t)
		generation := c.Config().Generation
		c.AddForeignPool("gpu")
		rig.Must(t, e.Rancher.Refresh(t.Context(), c.Name))
		expectQuiet(t, c, generation)
		if pools := c.Config().Spec.NodePools; len(pools) != 3 {
			t.Errorf("the refresher should have listed the third pool, but the spec has %+v", pools)
		}
	})
}

func TestThrottledPlanningDoesNotMoveAnUneditedClusterOutOfActive(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	throttle := c.Sub.Inject(emulator.Fault{
		Effect: emulator.Refuse, Kind: emulator.GetCluster, Status: 429, RetryAfter: 3 * time.Second, Times: 1,
	})
	c.Annotate(api.AnnotationRotation, "allow")
	c.WaitHit(throttle)
	c.WaitSettled()
	c.ExpectPhases(api.PhaseActive)
}

// expectQuiet waits out Rancher's whole watch of a new spec.
func expectQuiet(t *testing.T, c *rig.Cluster, generation int64) {
	t.Helper()
	rig.Eventually(t, func() error {
		return rig.Unless(c.Config().Generation > generation, "the save did not reach the config")
	})
	c.WaitApplied()
	c.WaitSettled()
	c.ExpectWrites()
	c.ExpectPhases(api.PhaseActive)
}
