package rig

import (
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
)

// Upstream returns what Rancher last read from Azure.
func (c *Cluster) Upstream() api.Spec {
	c.t.Helper()
	if c.solo != nil {
		return *c.solo.upstream.Load().DeepCopy()
	}
	return SpecOf(c.t, c.Management().UpstreamSpec)
}

// Refresh runs Rancher's refresher on a settled cluster, and waits until aksflow has taken what it wrote into the spec.
func (c *Cluster) Refresh() {
	c.t.Helper()
	c.WaitApplied()
	if c.solo != nil {
		refreshed, err := c.solo.readUpstream()
		Must(c.t, err)
		c.solo.copied.Store(new(SpecOf(c.t, refreshed)))
		c.Edit(func(spec *api.Spec) { *spec = SpecOf(c.t, refreshed) })
	} else {
		Must(c.t, c.Env.Rancher.Refresh(c.t.Context(), c.Name))
		c.Spec = SpecOf(c.t, c.Management().Spec)
	}
	c.WaitSettled()
}

// readUpstream reads Azure as Rancher does, and returns what its refresher would make of the spec.
func (s *solo) readUpstream() (*standin.Spec, error) {
	c := s.cluster
	document, _ := c.Env.Azure.ClusterJSON(c.Sub.ID, c.group, c.azureName)
	upstream, refreshed, err := standin.Refreshed(s.Config().Spec, document)
	if err == nil {
		s.upstream.Store(new(SpecOf(c.t, upstream)))
	}
	return refreshed, err
}
