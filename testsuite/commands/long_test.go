package commands

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAScaleUpPassesAnUpgradeWhoseNodesAreCounted(t *testing.T) {
	t.Parallel()
	options := rig.Rancher215.Options()
	options.Rancher.KeepsNodes = true
	e := rig.Private(t, options)
	e.Operate(t, rig.Operator{})
	sh, c := shellIn(t, e), e.ActiveCluster(t, func(c *rig.Cluster) { scale("np2", 6)(&c.Spec) })
	sh.edit(c, 0, "upgrade", "--to", "1.30", "--control-plane-only")
	c.WaitSettled()
	c.ExpectWrites("PutCluster")

	upgrade := c.Hold(emulator.PutPool, "np2")
	sh.edit(c, 0, "upgrade", "--to", "1.30", "--pool", "np2").has("6 nodes to roll, up to 1 at once")
	rig.Eventually(t, func() error {
		shown := c.Management().Message
		return rig.Unless(strings.Contains(shown, "3 of 6 nodes"), "Rancher shows %q", shown)
	})
	sh.run(0, "status", c.Name).has("node pool [np2]: 3 of 6 nodes")

	sh.edit(c, 0, "set", "--pool", "np1", "--count", "4", "--tag", "owner=shop")
	rig.Eventually(t, func() error { return rig.Unless(c.AzurePool("np1").Count == 4, "the scale-up waits") })
	c.WaitMessage("a newer edit waits for that, and will then update tags")
	upgrade.Remove()
	c.WaitSettled()
	c.ExpectWrites("PutPool np1", "PatchTags")
}

func TestAForcedUpgradeWaitsForAnApprovalAndLeavesNothingForced(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Sub.Configure(func(s *emulator.Settings) { s.UsesRemovedAPIs = true })
	sh.edit(c, 0, "upgrade", "--to", "1.30", "--check-disruption-budgets").
		has("not made  removed APIs: your kubeconfig has no context for the cluster")
	c.WaitFailure(api.OutcomeRefused, "--force")

	sh.edit(c, 0, "upgrade", "--to", "1.30", "--force").golden("upgrade-force")
	c.WaitOutcome(api.OutcomeWaiting)
	c.ExpectWrites()
	sh.edit(c, 0, "approve").has("ignores disruption budgets")
	c.WaitSettled()
	c.ExpectWrites("PutCluster", "PutCluster", "PutPool np1", "PutPool np2", "PutCluster")
	if c.Azure().Forced {
		t.Error("upgrades are still forced")
	}
}

func TestAPoolIsReplacedRestoredAndReplacedAgain(t *testing.T) {
	e := rig.Shared(t, rig.Rancher214)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.InPortal(http.MethodPut, "/agentPools/np1", `{"properties":{"count":3,"tags":{"unlisted":"stays"}}}`)
	replace := []string{"--pool", "np1", "--as", "big", "--vm-size", "Standard_D4s_v5"}
	sh.edit(c, exitFailed, "replace-pool", "--pool", "np1", "--as", "np2").has("has a node pool [np2] already")
	sh.edit(c, exitFailed, "replace-pool", "--pool", "np1", "--as", "Big").has("lower-case letters")

	sh.edit(c, 0, "replace-pool", append(replace, "--soak", "24h")...).golden("replace-pool")
	c.WaitMessage("to delete node pool [np1]: its soak ends")
	c.ExpectWrites("PutPool big", "PutPool np1")
	if old, added := c.AzurePool("np1"), c.AzurePool("big"); old.Mode != api.ModeUser || len(old.NodeTaints) != 1 ||
		added.Mode != api.ModeSystem || added.Count != 3 || added.Tags["unlisted"] != "stays" {
		t.Errorf("the old pool is %+v, and its copy %+v", old, added)
	}

	sh.edit(c, 0, "undo")
	c.WaitOutcome(api.OutcomeSettled)
	c.ExpectWrites("PutPool np1", "DeletePool big")
	if old := c.AzurePool("np1"); old.Mode != api.ModeSystem || len(old.NodeTaints) != 0 {
		t.Errorf("the restored pool is %+v", old)
	}

	sh.edit(c, 0, "replace-pool", replace...)
	c.WaitMessage("until somebody approves its deletion")
	sh.edit(c, 0, "approve")
	c.WaitSettled()
	c.ExpectPools("big", "np2")
}

func TestNewCertificatesRenewTheSecretThatRancherReads(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t, rig.Created)
	ca := func() string {
		var secret corev1.Secret
		rig.Must(t, e.Kube.Get(t.Context(), client.ObjectKey{Namespace: rig.Namespace, Name: c.Name}, &secret))
		return string(secret.Data["ca"])
	}
	before := ca()
	sh.edit(c, exitFailed, "reset-service-principal").has("has a managed identity")
	sh.edit(c, 0, "rotate-certificates").golden("rotate-certificates")
	c.WaitSettled()
	c.ExpectWrites("RotateCertificates")
	if after := ca(); after == before || after == "" {
		t.Errorf("the Secret has the CA %q", after)
	}
}

func TestSetReachesAutoscalingTaintsAndTheCredential(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	sh.edit(c, exitFailed, "set", "--pool", "np2", "--max-count", "9").has("does not autoscale", "--autoscale")
	sh.edit(c, exitError, "set", "--field", "nodePools.np2.maxpods=50").has("there is no field", "maxPods")
	sh.edit(c, 0, "set", "--pool", "np2", "--autoscale", "--min-count", "3", "--max-count", "9", "--max-surge", "33%",
		"--taint", "dedicated=db:NoSchedule")
	c.WaitSettled()
	if pool := c.AzurePool("np2"); pool.MaxCount != 9 || pool.MaxSurge != "33%" || len(pool.NodeTaints) != 1 {
		t.Errorf("the pool is %+v", pool)
	}
	sh.edit(c, 0, "undo")
	c.WaitSettled()
	if pool := c.AzurePool("np2"); pool.EnableAutoScaling || pool.MaxSurge != "1" || len(pool.NodeTaints) != 0 {
		t.Errorf("after an undo the pool is %+v", pool)
	}

	other := e.NewCluster(t, emulator.Settings{})
	sh.edit(c, exitFailed, "set", "--credential", other.Spec.AzureCredentialSecret).has("is for subscription")
	second, err := e.AddCredential(t.Context(), c.Secret+"-second", c.Sub)
	rig.Must(t, err)
	sh.edit(c, 0, "set", "--credential", second).has("which Azure has just accepted")
	if got := c.WaitSettled().Spec.AzureCredentialSecret; got != second {
		t.Errorf("the credential is %s", got)
	}
}
