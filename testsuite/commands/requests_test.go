package commands

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// A request is recorded, or refused with the reason.

func TestAnUpgradeToTheMinorVersionThatRunsGetsItsNewestPatch(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)

	sh.run(0, "upgrade", c.Name, "--to", "1.29", "--yes").has("upgrade the control plane to 1.29.15")

	c.Reread()
	c.WaitSettled()
	c.ExpectWrites("PutCluster", "PutPool np1", "PutPool np2")
	sh.run(0, "upgrade", c.Name, "--to", "1.29", "--yes").has("there is nothing to change")
}

func TestARequestForImagesOutlastsTheHeldUpgradeBeforeIt(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	before := *c.Spec.DeepCopy()
	publishImage(c)
	c.Annotate(api.AnnotationApproval, "required")
	sh.run(0, "upgrade", c.Name, "--to", "1.30", "--yes")
	c.Reread()
	c.WaitOutcome(api.OutcomeWaiting)

	sh.run(0, "upgrade", c.Name, "--node-image", "--yes").has("is to be upgraded")

	c.Edit(func(spec *api.Spec) { *spec = before })
	c.Annotate(api.AnnotationApproval, "")
	c.WaitSettled()
	c.ExpectWrites("UpgradeNodeImage np1", "UpgradeNodeImage np2")
}

func TestACountForAPoolThatAutoscalesIsRefused(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t, func(c *rig.Cluster) {
		pool := rig.Pool(&c.Spec, "np2")
		pool.EnableAutoScaling, pool.MinCount, pool.MaxCount = new(true), new(int64(1)), new(int64(5))
	})

	sh.run(exitFailed, "set", c.Name, "--pool", "np2", "--count", "4", "--yes").has("autoscales", "--min-count")
	sh.run(exitFailed, "set", c.Name, "--setting", "pools.gpu.tags.team=shop", "--dry-run").has("no node pool [gpu]")
}

func TestTheSettingsOfBothObjectsMergeAndTheConfigsWin(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t)

	c.Annotate(api.AnnotationSettings, `pools: {np2: {tags: {team: platform}}}`)
	c.SaveInRancher(map[string]string{api.AnnotationSettings: `pools: {np2: {tags: {team: shop, site: bonn}}}`})

	c.WaitSettled()
	rig.ExpectText(t, inAzure(c), `"team":"platform"`, `"site":"bonn"`)

	sh.run(0, "set", c.Name, "--setting", "pools.np2.tags.site-", "--setting", "cluster.sku.tier=Standard", "--yes")
	c.Reread()
	c.WaitSettled()
	own, inRancher := c.Config().Annotations[api.AnnotationSettings], c.Management().Annotations[api.AnnotationSettings]
	if strings.Contains(own+inRancher, "bonn") || !strings.Contains(own, "Standard") ||
		!strings.Contains(inRancher, "shop") {
		t.Errorf("the config has %q, and Rancher's cluster %q", own, inRancher)
	}
}
