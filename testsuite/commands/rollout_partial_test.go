package commands

import (
	"net/http"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// importWithoutPools adds a member whose spec names only the cluster.
func (s *staged) importWithoutPools() *rig.Cluster {
	s.t.Helper()
	c := s.NewCluster(s.t, emulator.Settings{})
	rig.Must(s.t, rig.SeedExample(c.Sub, c.Spec))
	c.Spec = api.Spec{
		Imported: true, ResourceLocation: c.Spec.ResourceLocation, ResourceGroup: c.Spec.ResourceGroup,
		ClusterName: c.Spec.ClusterName, AzureCredentialSecret: c.Spec.AzureCredentialSecret,
	}
	c.Start()
	c.Label("test", s.clusters[0].Name)
	c.Label("env", "dev")
	return c
}

// inAzure returns the cluster's whole document.
func inAzure(c *rig.Cluster) string {
	document, _ := c.Env.Azure.ClusterJSON(c.Sub.ID, c.Spec.ResourceGroup, c.Spec.ClusterName)
	return string(document)
}

func TestAnUpgradeOfAClusterIsOfAllItsPools(t *testing.T) {
	s := newStaged(t, rig.Rancher215, 1)
	imported, created := s.importWithoutPools(), s.clusters[0]
	created.AddForeignPool("gpu")

	s.rollout(0, "start", "--kubernetes", "1.30", "--stage", "all:", "--max-parallel", "2", "--yes").
		has("5 pools to roll", "upgrade node pool [gpu]")

	s.reaches(v1alpha1.Completed, "2 of 2 clusters done")
	for _, pool := range append(imported.Azure().Pools, created.Azure().Pools...) {
		if !strings.HasPrefix(pool.CurrentVersion, "1.30.") {
			t.Errorf("node pool %s runs %s", pool.Name, pool.CurrentVersion)
		}
	}
	// Upgrading a pool does not make it ours to delete.
	created.Reread()
	created.Edit(func(spec *api.Spec) { rig.DropPool(spec, "gpu") })
	created.WaitMessage("aksflow did not add node pool [gpu]")
}

func TestASettingForEveryPoolReachesThoseThatTheSpecDoesNotList(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	c := s.importWithoutPools()

	s.rollout(0, "start", "--setting", "pools.*.tags.team=shop", "--stage", "env=dev", "--yes")

	s.reaches(v1alpha1.Completed, "1 of 1 cluster done")
	c.ExpectWrites("PutPool np1 + PutPool np2")
}

func TestAMemberIsPartialUntilItsStoppedPoolHasRunAndGotTheImage(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	c := s.clusters[0]
	c.Annotate(api.AnnotationPower, "np2=stopped")
	c.WaitOutcome(api.OutcomeSettled)
	publishImage(c)
	c.Forget()

	s.rollout(0, "start", "--node-image", "--stage", "env=prod", "--yes")

	s.rollout(exitFailed, "status", "--watch").
		has("Completed in part", "0 of 1 cluster done", "Partial: "+c.Spec.ClusterName, "[np2] has yet to get")
	s.run(0, "start", c.Name, "--pool", "np2", "--yes")
	s.reaches(v1alpha1.Completed, "1 of 1 cluster done")
	c.ExpectWrites("UpgradeNodeImage np1", "PutPool np2", "UpgradeNodeImage np2")
}

func TestAnUndoThatCannotTakeEverythingBackIsPartial(t *testing.T) {
	s := newStaged(t, rig.Plain, 3)
	source, changed := s.name, s.clusters[0]
	s.rollout(0, "start", "--tag", "quarter=1", "--stage", "all:", "--max-parallel", "3", "--yes")
	s.reaches(v1alpha1.Completed, "3 of 3")
	s.run(0, "set", changed.Name, "--tag", "quarter=ours", "--yes")
	s.run(0, "wait", changed.Name)

	s.rollout(0, "undo", "--yes")

	s.name += "-undo"
	s.rollout(exitFailed, "status", "--watch").
		has("2 of 3 clusters done", "Partial: "+changed.Spec.ClusterName, "the tag quarter has been changed since")
	s.WaitRollout(t, source, v1alpha1.Completed, s.name)
}

func TestTheUndoOfAnUpgradeNamesTheControlPlane(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	s.rollout(0, "start", "--kubernetes", "1.30", "--stage", "all:", "--yes")
	s.reaches(v1alpha1.Completed, "1 of 1")

	s.rollout(0, "undo", "--yes")

	s.name += "-undo"
	s.rollout(exitFailed, "status", "--watch").has("0 of 1 cluster done", "the control plane cannot go back")
}

func TestASettingIsUndoneAlthoughAnotherHasChangedSince(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	c := s.clusters[0]
	s.rollout(0, "start", "--setting", "cluster.sku.tier=Standard", "--stage", "all:", "--yes")
	s.reaches(v1alpha1.Completed, "1 of 1")
	s.run(0, "set", c.Name, "--setting", "pools.np2.tags.team=shop", "--yes")
	s.run(0, "wait", c.Name)

	s.rollout(0, "undo", "--yes")

	s.WaitRollout(t, s.name+"-undo", v1alpha1.Completed, "1 of 1 cluster done")
	rig.ExpectText(t, inAzure(c), `"tier":"Free"`, `"team":"shop"`)
}

func TestACountForPoolsThatAutoscaleLeavesTheMemberPartial(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	c := s.clusters[0]
	c.InPortal(http.MethodPut, "/agentPools/np2", `{"properties":{"enableAutoScaling":true,"minCount":1,"maxCount":5}}`)

	s.rollout(0, "start", "--pools-of-size", "Standard_DS2_v2", "--count", "3", "--stage", "all:", "--yes")

	s.rollout(exitFailed, "status", "--watch").has("0 of 1 cluster done", "node pool [np2] autoscales")
	c.ExpectCount("np1", 3)
}
