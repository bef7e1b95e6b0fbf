//go:build browser

package browser

import (
	"fmt"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const (
	markup = `**bold** [link](http://127.0.0.1:1/planted) <img src="/planted">`
	// nothingPlanted is true while no link or image has come of the markup.
	nothingPlanted = roots + `.every(d => !d.querySelector('a[href*=planted], img[src*=planted]'))`
)

func TestAnOperatorReadsQueriesAndResetsARun(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t, func(c *rig.Cluster) {
		c.Name, c.Spec.ClusterName, c.Spec.ResourceGroup = "c-7k2mq", "shop-eu", "shop-eu"
	})
	p := openBrowser(t)
	hold := c.Hold(emulator.PutPool, "np3")
	c.Sub.Inject(emulator.Fault{
		Effect: emulator.Refuse, Kind: emulator.DeletePool, Times: 1, Status: 400, Code: "BadRequest", Message: markup,
	})
	c.Edit(func(spec *api.Spec) {
		spec.Tags["team"], spec.KubernetesVersion = "checkout", "1.30.0"
		spec.NodePools[1] = sandbox.Pool("np3", 3)
	})
	message := c.WaitMessage("add node pool [np3]")
	run := runURL(c)

	p.open(run+"/user-metadata", "shop-eu", "the config was edited", message, "✓ Update tags", "▶ Add node pool [np3]",
		"○ Delete node pool [np2]")
	p.photograph("checklist")
	p.open(run+"/timeline", "Upgrade the control plane to 1.30.0")
	p.photograph("timeline")

	p.open(run+"/query", "Query Type")
	p.choose("#query-select", "message")
	p.click("button", "Run Query")
	rig.Eventually(t, func() error { return p.has(message) })

	hold.Remove()
	c.WaitFailure(api.OutcomeRefused, markup)
	p.open(run+"/user-metadata", "✗ Delete node pool [np2]", markup)
	p.until(nothingPlanted)
	p.photograph("failed")
	p.open(run+"/history", "could not delete node pool [np2]")

	p.click("button", "Reset")
	p.choose("#reset-event-id", "WorkflowTaskCompleted")
	p.click("dialog[open] [data-testid=confirm-modal-button]", "")
	c.WaitSettled()
	c.ExpectWrites("PatchTags", "PutCluster", "PutPool np3", "DeletePool np2 refused BadRequest", "DeletePool np2")
}

func TestMarkupInATagShowsAsText(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	p := openBrowser(t)
	c.Edit(func(spec *api.Spec) {
		spec.Tags["note"] = "`` **bold** [link](http://127.0.0.1:1/planted) <img src=/planted>"
	})
	c.WaitSettled()
	p.open(runURL(c)+"/user-metadata", c.Spec.Tags["note"])
	p.until(nothingPlanted)
}

func runURL(c *rig.Cluster) string {
	return fmt.Sprintf("%s/namespaces/%s/workflows/%s/%s",
		c.Env.Temporal.UIURL, c.Env.Temporal.Namespace, c.WorkflowID(), c.Attempt().RunID)
}
