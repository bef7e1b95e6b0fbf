package rig

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
)

// Active is how the dashboard shows a cluster at rest.
func Active() standin.Dashboard { return standin.Dashboard{State: "active"} }

// Updating is how the dashboard shows an update that is going well.
func Updating(message string) standin.Dashboard {
	return standin.Dashboard{State: "updating", Message: message, Transitioning: true}
}

// Management reads Rancher's management cluster from the API server.
func (c *Cluster) Management() standin.ManagementView {
	c.t.Helper()
	view, err := c.Env.Rancher.Management(c.t.Context(), c.Name)
	Must(c.t, err)
	return view
}

// WaitDashboard waits until the management cluster, which the dashboard reads, summarises to want.
func (c *Cluster) WaitDashboard(want standin.Dashboard) {
	c.t.Helper()
	Eventually(c.t, func() error {
		got := c.Management().Dashboard
		return Unless(got == want, "the management cluster shows %+v, want %+v", got, want)
	})
}

// WaitBothClusters is [Cluster.WaitDashboard] for the provisioning cluster too, which need not exist yet.
func (c *Cluster) WaitBothClusters(want standin.Dashboard) {
	c.t.Helper()
	c.WaitDashboard(want)
	Eventually(c.t, func() error {
		view, err := c.Env.Rancher.Provisioning(c.t.Context(), c.Name)
		return errors.Join(err, Unless(view.Dashboard == want, "the provisioning cluster shows %+v, want %+v",
			view.Dashboard, want))
	})
}

// SpecOf returns what the config gets of a spec in Rancher, which has a type of its own.
func SpecOf(t testing.TB, spec *standin.Spec) (converted api.Spec) {
	t.Helper()
	data, err := json.Marshal(spec)
	Must(t, errors.Join(err, json.Unmarshal(data, &converted)))
	return converted
}

// SaveInRancher changes the annotations of Rancher's cluster and its spec in one write. An empty value removes one.
func (c *Cluster) SaveInRancher(annotations map[string]string, changes ...func(*api.Spec)) {
	c.t.Helper()
	Must(c.t, standin.Save(c.t.Context(), c.Env.Rancher, c.Name, standin.Metadata{Annotations: annotations},
		func(spec *api.Spec) {
			for _, change := range changes {
				change(spec)
			}
			c.Spec = *spec.DeepCopy()
		}))
}
