package commands

import (
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestDriftIsListedAndThenFixedOrAccepted(t *testing.T) {
	t.Parallel()
	for _, profile := range []rig.Profile{rig.Plain, rig.Rancher215} {
		t.Run(string(profile), func(t *testing.T) {
			e := rig.Shared(t, profile)
			sh, c := shellIn(t, e), e.ActiveCluster(t)
			c.ScaleInPortal("np1", 3)
			c.ScaleInPortal("np2", 10)
			c.InPortal(http.MethodPatch, "", `{"tags":{}}`)
			if e.Rancher != nil {
				c.Refresh()
			}
			settle := func(writes ...string) {
				t.Helper()
				c.Reread()
				c.WaitEnd(api.OutcomeSettled)
				c.ExpectWrites(writes...)
				c.Forget()
			}

			sh.run(exitChanges, "drift", "list", c.Name, "--exit-code").golden("drift-list")
			sh.run(exitFailed, "drift", "fix", c.Name, "--field", "nodePools.np9.count",
				"--yes").has("nodePools.np1.count, nodePools.np2.count")
			sh.run(exitError, "drift", "fix", c.Name).has("count: 10 → 2", "nothing was changed", "--yes")
			sh.run(0, "drift", "accept", c.Name, "--field", "nodePools.np1.count", "--yes")
			settle()
			sh.run(0, "drift", "fix", c.Name, "--yes")
			settle("PatchTags", "PutPool np2")

			c.WaitSettled()
			c.ExpectCount("np1", 3)
			c.ExpectCount("np2", 2)
			sh.run(0, "drift", "list", c.Name, "--exit-code").has("no drift")
			sh.run(0, "drift", "fix", c.Name).has("there is no drift")
		})
	}
}

func TestACommandThatNamesAFieldAsksForItOnceAndForNoOther(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh := shellIn(t, e)
	c := e.ActiveCluster(t, func(c *rig.Cluster) { c.Spec.AuthorizedIPRanges = []string{"192.0.2.0/24"} })
	c.ScaleInPortal("np1", 3)
	c.ScaleInPortal("np2", 10)
	c.InPortal(http.MethodPut, "", `{"location":"eastus", "properties":{"apiServerAccessProfile":{"authorizedIPRanges":["192.0.2.0/24", "198.51.100.0/24"]}}}`)
	set := func(args ...string) {
		t.Helper()
		sh.run(0, append([]string{"set", c.Name, "--yes"}, args...)...)
		c.Reread()
		c.WaitEnd(api.OutcomeSettled)
	}

	set("--pool", "np2", "--count", "2")
	c.ExpectWrites("PutPool np2")
	c.ScaleInPortal("np2", 10)
	set("--add-ip", "203.0.113.0/24")
	c.ExpectWrites("PutPool np2", "PutCluster")
	c.ExpectCount("np1", 3)
	if ranges := c.Azure().AuthorizedIPRanges; len(ranges) != 3 {
		t.Errorf("Azure has the ranges %q", ranges)
	}
}

func TestAConfirmedCommandDeletesAPoolThatIsNotOursAndAdoptingMakesOneOurs(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	for _, pool := range []string{"one", "two", "three", "four"} {
		c.InPortal(http.MethodPut, "/agentPools/"+pool,
			`{"properties":{"count":1, "vmSize":"Standard_D4s_v3", "mode":"User"}}`)
	}
	c.Refresh()
	selector := label(t, c)

	sh.run(0, "set", c.Name, "--remove-pool", "one", "--yes").has("delete node pool [one]",
		"aksflow did not add node pool [one]")
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
	sh.run(0, "adopt", c.Name, "two")
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
	c.Edit(func(spec *api.Spec) { rig.DropPool(spec, "two") })
	c.WaitEnd(api.OutcomeSettled)
	sh.run(0, "rollout", "start", "a-"+c.Name, "-n", rig.Namespace, "--stage", selector, "--remove-pool",
		"three", "--yes")
	e.WaitRollout(t, "a-"+c.Name, v1alpha1.Completed, "1 of 1")
	c.ExpectPools("np1", "np2", "four")

	e.StartRollout(t, "b-"+c.Name, v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{RemovePools: []string{"four"}},
		Stages: []v1alpha1.Stage{{Name: "all", Selector: rig.Selecting("test", c.Name)}},
	})
	e.WaitRollout(t, "b-"+c.Name, v1alpha1.Waiting, "this needs approval")
	c.ExpectPools("np1", "np2", "four")
}

func TestAnUndoBringsBackWhatAzureHadAndLeavesWhatWasChangedThereSince(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	c := s.clusters[0]
	c.ScaleInPortal("np2", 10)
	s.rollout(0, "start", "--pools-of-size", "Standard_DS2_v2", "--count", "4", "--stage", "env=prod", "--yes")
	s.reaches(v1alpha1.Completed, "1 of 1")
	c.ScaleInPortal("np1", 12)

	s.rollout(0, "undo", "--yes").has("the count of node pool np1 has been changed since")
	s.WaitRollout(t, s.name+"-undo", v1alpha1.Completed, "1 partial")
	c.ExpectCount("np1", 12)
	c.ExpectCount("np2", 10)
}

func TestAddingARangeToAServerThatWasOpenedInAzureKeepsTheSpecsRanges(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	c := e.ActiveCluster(t, func(c *rig.Cluster) { c.Spec.AuthorizedIPRanges = []string{"192.0.2.0/24"} })
	c.InPortal(http.MethodPut, "", `{"location":"eastus", "properties":{"apiServerAccessProfile":{"authorizedIPRanges":[]}}}`)

	shellIn(t, e).run(0, "set", c.Name, "--add-ip", "203.0.113.0/24", "--dry-run").has("192.0.2.0/24, 203.0.113.0/24")
}
