package lifecycle_test

import (
	"reflect"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// What a user does and sees in Rancher.

// save edits as Rancher's form does, which fills an unmanaged pool list with what it last read from Azure.
func (c *cluster) save(change func(*api.Spec)) {
	c.t.Helper()
	c.saveOver(&c.Spec, change)
}

// saveOver is save for a form that was opened on an earlier spec.
func (c *cluster) saveOver(earlier *api.Spec, change func(*api.Spec)) {
	c.t.Helper()
	form := earlier.DeepCopy()
	if form.NodePools == nil {
		form.NodePools = c.Upstream().NodePools
	}
	change(form)
	c.restore(form)
}

// waitError waits for a failure with every fragment, and until the dashboard, if there is one,
// shows that text, and no other, in red.
func (c *cluster) waitError(outcome api.Outcome, fragments ...string) (shown standin.Dashboard) {
	c.t.Helper()
	rig.Eventually(c.t, func() error {
		// Read anew, since each try of a blocked update has its own request ID.
		failure := c.WaitOutcome(outcome).Status.FailureMessage
		rig.ExpectText(c.t, failure, fragments...)
		if c.Env.Rancher == nil {
			return nil
		}
		shown = c.Management().Dashboard
		// From 2.15, Rancher puts this before the failure of a cluster that has never been active.
		shown.Message = strings.TrimPrefix(shown.Message, "Waiting for API to be available:")
		return rig.Unless(shown.Error && shown.Message == failure, "the dashboard shows %+v, want the error %q",
			shown, failure)
	})
	return shown
}

// keepRefreshing runs the refresher from now until the test ends.
func (c *cluster) keepRefreshing() {
	c.t.Cleanup(c.Env.Rancher.RefreshEvery(c.Name, time.Second))
}

// expectEditOutlastsRefresher runs the refresher several times over an edit that is held.
func (c *cluster) expectEditOutlastsRefresher() {
	c.t.Helper()
	before := c.Management().Spec
	for range 3 {
		rig.Must(c.t, c.Env.Rancher.Refresh(c.t.Context(), c.Name))
		c.WaitOutcome(api.OutcomeWaiting)
	}
	if after := c.Management().Spec; !reflect.DeepEqual(after, before) {
		c.t.Fatalf("the refresher turned the spec %s into %s", c.encode(before), c.encode(after))
	}
}

// waitUpdating waits until the dashboard shows an update with that message.
func (c *cluster) waitUpdating(message string) {
	c.t.Helper()
	c.WaitDashboard(rig.Updating(message))
}
