package commands

import (
	"testing"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestSetEditsASelectionInRancherAfterOnePlan(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, first, second := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, first, second)
	apply := func(args ...string) {
		t.Helper()
		first.Forget()
		sh.run(0, append([]string{"set", first.Name, "--yes"}, args...)...)
		sh.run(0, "wait", first.Name)
	}

	sh.run(0, "set", "-l", selector, "--yes", "--tag", "cost=47=11", "--add-ip", "192.0.2.0/24", "--setting",
		"cluster.sku.tier=standard", "--pool", "np2", "--count", "3").golden("set")
	sh.run(0, "wait", "-l", selector)
	second.ExpectWrites("PatchTags", "PutCluster", "PutCluster", "PutPool np2")
	sh.run(0, "set", "-l", selector, "--yes", "--tag", "cost=47=11", "--setting", "cluster.sku.tier=Standard",
		"--remove-ip", "10.0.0.0/8").has("there is nothing to change")

	sh.run(exitFailed, "set", first.Name, "--yes", "--pool", "np2", "--spot").has("nothing is changed",
		"aksflow.io/rotation")
	sh.run(exitFailed, "set", first.Name, "--yes", "--pool", "np9", "--count",
		"1").has("has no node pool [np9]; it has np1, np2")
	apply("--add-pool", "cheap", "--vm-size", "Standard_D4s_v5", "--spot")
	first.ExpectWrites("PutPool cheap")
	apply("--pool", "np2", "--vm-size", "Standard_D4s_v5", "--policy", "rotation=allow", "--tag", "cost-")
	first.ExpectWrites("PatchTags", "PutPool np2tmp", "DeletePool np2", "PutPool np2", "DeletePool np2tmp")
	apply("--remove-pool", "cheap", "--setting", "cluster.sku-", "--policy", "rotation-")
	first.ExpectWrites("DeletePool cheap")
}

func TestSettingsAreExplainedAndCheckedWithNoServer(t *testing.T) {
	t.Parallel()
	sh := shell{t: t}
	sh.run(0, "explain", "cluster.networkprofile.networkDataplane").has("cannot be undone", "Values: azure, cilium",
		"Goes after: networkProfile.networkPluginMode")
	sh.run(0, "explain", "pools.*").has("pools.*.kubeletConfig.podMaxPids (integer): needs a rotation",
		"pools.*.vmSize (string): cannot be set, since the spec has it")
	sh.run(exitError, "explain", "cluster.securityProfil").has(`the nearest is "securityProfile"`)
	sh.run(0, "__complete", "set", "--setting", "cluster.sku.tier=").has("cluster.sku.tier=Premium")
	for want, args := range map[string][]string{
		"say what to change": nil, "neither key=value nor key-": {"--tag", "a"},
		`the nearest is "tier"`: {"--setting", "cluster.sku.teir=Free"},
		"name the node pool":    {"--count", "1"}, `there is no policy "record"`: {"--policy", "record=x"},
		"needs --vm-size": {"--add-pool", "x"},
	} {
		sh.run(exitError, append([]string{"set", "shop"}, args...)...).has(want)
	}
}
