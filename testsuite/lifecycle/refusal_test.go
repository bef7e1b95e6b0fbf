package lifecycle_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// refusal is an edit that must not reach Azure, and fragments of the reason.
type refusal struct {
	name      string
	change    func(*api.Spec)
	fragments []string
}

func TestAnInvalidClusterIsRefusedBeforeAnyWriteAndCreatedOnceCorrected(t *testing.T) {
	const noSystemPool = "at least one NodePool with mode System is required"
	oneAzure(t, rig.OnServers, rig.Rancher214, func(t *testing.T, c *cluster) {
		valid := c.Spec.DeepCopy()
		c.Spec.NodePools = nil
		c.Create()
		shown := c.waitError(api.OutcomeRefused)
		expectEqual(t, "the message for null pools", shown.Message, noSystemPool)
		expectEqual(t, "the state", shown.State, "provisioning")

		fewPods := editPool("np1", func(p *api.NodePool) { p.MaxPods = new(int64(9)) })
		for _, r := range []refusal{
			{"no nodes", scale("np1", 0), []string{"agentPoolProfile.count was 0"}},
			{"too few pods", fewPods, []string{"InsufficientMaxPods"}},
			{
				"zones in a region without any",
				func(s *api.Spec) { s.ResourceLocation = "ukwest" },
				[]string{"availability zone"},
			},
			{
				"several problems at once",
				together(fewPods, addPool("np2"), func(s *api.Spec) { s.DNSPrefix, s.NetworkPolicy = "", "azure" }),
				[]string{
					"InsufficientMaxPods", "nodePool names must be unique", "field [dnsPrefix] must be provided",
					"azure network policy can be used only with Azure CNI network plugin",
				},
			},
		} {
			c.then(r.name, func() {
				c.saveOver(valid, r.change)
				c.waitError(api.OutcomeRefused, r.fragments...)
				c.ExpectPhases(api.PhaseNew)
			})
		}
		expectEqual(t, "the number of writes", len(c.Sub.Writes()), 0)

		c.restore(valid)
		c.WaitSettled()
		c.ExpectWrites("PutResourceGroup", "PutCluster")
	})
}

func TestAnInvalidEditIsRefusedWholeBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	refusals := []refusal{
		{
			"other zones",
			editPool("np2", func(p *api.NodePool) { p.AvailabilityZones = []string{"1"} }),
			[]string{"changing availability zones for node pool", "is not permitted"},
		},
		{"another VM size", resize("np2", "Standard_D8s_v3"), []string{"vmSize", api.AnnotationRotation}},
		{
			"a System pool without nodes", scale("np1", 0),
			[]string{"It must be greater or equal to minCount:1 and less than or equal to maxCount:1000"},
		},
		{"no System pool", dropPool("np1"), []string{"cannot remove node pool", "with mode System from cluster"}},
		{
			"pools ahead of the control plane", poolsAt("1.31.8"),
			[]string{"Node pool version 1.31.8 and control plane version 1.30.6 are incompatible."},
		},
		{
			"a lower version", everythingAt("1.29.7"),
			[]string{"kubernetesVersion", "cannot be lowered from 1.30.6 to 1.29.7"},
		},
		{"a version that Azure lacks", controlPlaneAt("1.31.99"), []string{"1.31.99 is not offered"}},
		{
			"another network",
			func(s *api.Spec) { s.ServiceCIDR = "10.9.0.0/16" },
			[]string{"field [serviceCidr]", "cannot be changed"},
		},
	}
	for name, imported := range origins {
		t.Run(name, func(t *testing.T) {
			oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
				c.imported = imported
				everythingAt("1.30.6")(&c.Spec)
				c.start()
				settled := c.Spec.DeepCopy()
				for _, r := range refusals {
					c.then(r.name, func() {
						// The tags would be written first, were the edit not judged as a whole.
						c.saveOver(settled, together(setTags(map[string]string{"team": "web"}), r.change))
						c.waitError(api.OutcomeRefused, r.fragments...)
						c.ExpectWrites()
					})
				}
				c.restore(settled)
				c.WaitSettled()
				c.WaitApplied()
				c.ExpectWrites()
			})
		})
	}
}

func TestAMistypedPolicyIsRefusedByName(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.start()
		for _, typo := range []struct{ name, value, fragment string }{
			{api.AnnotationPrefix + "approvals", "required", "unknown name"},
			{api.AnnotationApproval, "require", `"require" is not one of none, required`},
			{api.AnnotationWindow, "0 2 * * SAT for 4h in Europe/Berln", `"Europe/Berln" is not a time zone`},
			{api.AnnotationPaused, "yes", `"yes" is not one of true, false`},
		} {
			c.then(typo.fragment, func() {
				c.Annotate(typo.name, typo.value)
				c.waitError(api.OutcomeRefused, typo.name, typo.fragment)
				c.Annotate(typo.name, "")
			})
		}
		c.then("and holds back what it was meant to guard", func() {
			c.Annotate(api.AnnotationApproval, "require")
			c.save(dropPool("np2"))
			c.waitError(api.OutcomeRefused, api.AnnotationApproval)
			c.ExpectWrites()
			c.Annotate(api.AnnotationApproval, "none")
			c.WaitSettled()
			c.ExpectWrites("DeletePool np2")
		})
	})
}
