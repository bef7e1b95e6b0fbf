package lifecycle_test

import (
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// What aksflow did not put there goes only when a person says so.

// saveAs saves the whole spec in Rancher under another field manager than the form's.
func (c *cluster) saveAs(manager string, spec api.Spec) {
	c.t.Helper()
	c.Spec = spec
	rig.Must(c.t, standin.Save(c.t.Context(), c.Env.Rancher, c.Name, standin.Metadata{Manager: manager},
		func(s *api.Spec) { *s = spec }))
}

// waitForPerson waits until exactly these steps need an approval, and returns their hash.
func (c *cluster) waitForPerson(why string, actions ...string) (hash string) {
	c.t.Helper()
	rig.ExpectText(c.t, c.WaitEnd(api.OutcomeWaiting).Record.Attempt.Message, "this needs approval", why)
	return c.waitHeld(actions...)
}

func TestAPoolThatRancherCopiedIntoTheSpecIsDeletedOnlyOnceApproved(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher214, func(t *testing.T, c *cluster) {
		c.start()
		terraform := *c.Spec.DeepCopy()
		c.InPortal(http.MethodPut, "/agentPools/portal", portalPool)
		c.Refresh()

		together(dropPool("np2"), controlPlaneAt("1.30.6"))(&terraform)
		c.restore(&terraform)
		hash := c.waitForPerson("aksflow did not add node pool [portal]", "delete node pool [portal]")
		c.ExpectWrites("PutCluster", "DeletePool np2")
		rig.ExpectText(t, c.Attempt().Message,
			"set the annotation aksflow.io/approve to "+hash+" on the cluster in Rancher")

		c.SaveInRancher(map[string]string{api.AnnotationApprove: hash})
		c.WaitSettled()
		c.ExpectPools("np1")
	})
}

func TestListingAPoolThatIsThereAlreadyDoesNotMakeItOurs(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		c.start()
		c.InPortal(http.MethodPut, "/agentPools/portal", portalPool)
		c.apply(addPools(api.NodePool{Name: "portal"}))

		c.Edit(dropPool("portal"))
		c.Annotate(api.AnnotationApprove, c.waitForPerson("[portal]", "delete node pool [portal]"))
		c.WaitSettled()
		c.ExpectWrites("DeletePool portal")
	})
}

func TestAnImportsFirstListDeletesAPoolByItselfOnlyFromTheForm(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.startImported(`{}`)
		imported, first := c.Spec, c.Spec
		first.NodePools = c.Upstream().NodePools
		dropPool("np2")(&first)

		c.saveAs("kubectl", first)
		c.waitForPerson("[np2]", "delete node pool [np2]")
		c.saveAs("kubectl", imported)
		c.waitRegistered()
		c.ExpectWrites()

		c.saveAs(standin.ManagerForm, first)
		c.WaitEnd(api.OutcomeSettled)
		c.ExpectWrites("DeletePool np2")
	})
}

func TestAnImportsFirstEmptyListOfRangesWaitsForAPerson(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.startImported(`{"properties":{"apiServerAccessProfile":{"authorizedIPRanges":["` + portalRange + `"]}}}`)

		c.Edit(allowRanges())
		hash := c.waitForPerson(portalRange, "update authorized IP ranges")
		c.expectRanges(portalRange)

		c.Annotate(api.AnnotationApprove, hash)
		c.WaitSettled()
		c.expectRanges()
	})
}

func TestOpeningTheAPIServerIsHeldLikeADeletion(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(_ *testing.T, c *cluster) {
		allowRanges(officeRange)(&c.Spec)
		c.startNeedingApproval()

		c.Edit(allowRanges())
		c.waitForPerson("", "update authorized IP ranges")
		c.ExpectWrites()

		c.then("without a policy, a range that is ours needs nothing", func() {
			c.Annotate(api.AnnotationApproval, "")
			c.WaitEnd(api.OutcomeSettled)
			c.expectRanges()
		})
	})
}

func TestAnImportsFirstListFromAFileKeepsTheLabelsThatItLeavesOut(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(_ *testing.T, c *cluster) {
		c.startImported(`{"properties":{"agentPoolProfiles":[{"name":"np1", "mode":"System", "nodeLabels":{"tier":"web"}}]}}`)
		first := c.Spec
		first.NodePools = []api.NodePool{{Name: "np1"}}

		c.saveAs("kubectl", first)
		c.WaitEnd(api.OutcomeSettled)
		c.ExpectWrites()
	})
}
