package commands

import (
	"net/http"
	"slices"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// expectListed waits for the run that follows an adoption, and checks that it wrote nothing.
func expectListed(t *testing.T, c *rig.Cluster, want ...string) {
	t.Helper()
	rig.Eventually(t, func() error {
		var got []string
		c.Spec = *c.Config().Spec.DeepCopy()
		for _, pool := range c.Spec.NodePools {
			got = append(got, pool.Name)
		}
		return rig.Unless(slices.Equal(got, want), "the spec lists %q, want %q", got, want)
	})
	c.WaitSettled()
	c.ExpectWrites()
}

// importedCluster returns an import whose spec leaves the pools unmanaged.
func importedCluster(t *testing.T, e *rig.Env) *rig.Cluster {
	t.Helper()
	return e.ActiveCluster(t, func(c *rig.Cluster) {
		rig.Must(t, rig.SeedExample(c.Sub, c.Spec))
		c.Spec = api.Spec{
			Imported: true, ClusterName: c.Spec.ClusterName, ResourceGroup: c.Spec.ResourceGroup,
			ResourceLocation: c.Spec.ResourceLocation, AzureCredentialSecret: c.Spec.AzureCredentialSecret,
		}
	})
}

func TestAdoptMakesAForeignPoolOursWithoutAWrite(t *testing.T) {
	t.Parallel()
	for _, profile := range []rig.Profile{rig.Plain, rig.Rancher215} {
		t.Run(string(profile), func(t *testing.T) {
			e := rig.Shared(t, profile)
			sh, c := shellIn(t, e), e.ActiveCluster(t)
			_, err := c.Sub.Outside(http.MethodPut, c.Azure().ID+"/agentPools/gpu", `{"properties": {
				"vmSize": "Standard_D4s_v3", "mode": "User", "scaleSetPriority": "Spot", "availabilityZones": ["2"],
				"count": 2, "enableAutoScaling": true, "minCount": 0, "maxCount": 4,
				"nodeLabels": {"team": "ml"}, "nodeTaints": ["gpu=yes:NoSchedule"]}}`)
			rig.Must(t, err)
			c.AddForeignPool("other")

			sh.run(0, "adopt", c.Spec.ClusterName, "gpu").golden("adopt")
			expectListed(t, c, "np1", "np2", "gpu")
			sh.run(0, "adopt", c.Name, "gpu").has("already")
			sh.run(0, "__complete", "adopt", c.Name, "").has("other\n:4")
			if record := c.WaitSettled().Record; len(record.Owned.Pools) != 3 {
				t.Errorf("the owned pools are %v, want the three listed", record.Owned.Pools)
			}
		})
	}
}

func TestAdoptDeletesNoOtherPoolWhereNoneWasListed(t *testing.T) {
	t.Parallel()
	for profile, listed := range map[rig.Profile][]string{rig.Plain: {"np2"}, rig.Rancher215: {"np1", "np2"}} {
		t.Run(string(profile), func(t *testing.T) {
			e := rig.Shared(t, profile)
			c := importedCluster(t, e)
			shellIn(t, e).run(0, "adopt", c.Name, "np2")
			expectListed(t, c, listed...)
			c.ExpectPools("np1", "np2")
		})
	}
}

func TestAdoptRefusesWhatWouldLeadToAWrite(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	sh.run(exitError, "adopt", c.Name, "gpu").has("no such pool in Azure; it has np1, np2")

	hold := c.Hold(emulator.PutPool, "gpu")
	c.AddForeignPool("gpu")
	sh.run(exitError, "adopt", c.Name, "gpu").has("is Creating in Azure")
	hold.Remove()

	c.Annotate(api.AnnotationPaused, "true")
	c.Edit(scale("np2", 7))
	sh.run(exitError, "adopt", c.Name, "gpu").has("would also update node pool [np2]")
	c.Edit(scale("np2", 2))
	c.Annotate(api.AnnotationPaused, "")
	expectListed(t, c, "np1", "np2")
}
