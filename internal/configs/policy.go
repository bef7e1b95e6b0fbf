package configs

import (
	"maps"

	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
)

// Inherit takes over the annotations of the config's cluster in Rancher. If they
// have changed, the config is no longer the one that the last run worked on.
func (c *Config) Inherit(annotations map[string]string) {
	if controls := policy.Controls(annotations); !maps.Equal(controls, c.Record.Inherited) {
		c.Record.Inherited = controls
		c.Fingerprint = plan.Fingerprint(c.AKSClusterConfig, controls)
	}
	c.noteProtection()
}

// SeeCluster is [Config.Inherit] from a reading of that cluster. Nil, or a spec that the config owns, changes nothing.
func (c *Config) SeeCluster(cluster *rancher.Owned) {
	if !cluster.InRancher() {
		return
	}
	c.Cluster, c.Provenance = cluster, cluster.Provenance()
	c.Inherit(cluster.Annotations())
	if applied := c.Provenance.Applied; c.midway && applied != nil {
		record.ResumeUpdate(&c.Record, *applied, plan.Listed(*applied))
	}
	c.midway = false
}

// PolicySources returns all that has a say in the config's policy. The given defaults
// count only if none are published, and nil ones stand for the last run's.
func (c *Config) PolicySources(defaults policy.Defaults) policy.Sources {
	s := policy.Sources{Defaults: defaults, Rancher: c.Record.Inherited, Config: c.Annotations}
	if c.Published != nil {
		s.Defaults = c.Published.Policies
	} else if defaults == nil {
		s.Defaults = c.Record.Attempt.Defaults
	}
	if s.Rancher == nil && rancher.Owner(c.AKSClusterConfig) != nil {
		s.Rancher = map[string]string{}
	}
	return s
}

// Policy returns what can be read of the policy under the published defaults, or else the last run's.
// A mistake in it is for a run to report.
func (c *Config) Policy() policy.Policy {
	pol, _ := c.PolicySources(nil).Policy()
	return pol
}

// PolicyAnnotations returns the annotations that say how the cluster may change, those of
// Rancher's cluster with [plan.InheritedPrefix].
func (c *Config) PolicyAnnotations() map[string]string {
	all := map[string]string{}
	for prefix, annotations := range map[string]map[string]string{
		"": policy.Controls(c.Annotations), plan.InheritedPrefix: c.Record.Inherited,
	} {
		for name, value := range annotations {
			if !policy.IsRequest(name) {
				all[prefix+name] = value
			}
		}
	}
	return all
}

// LastGoodValues returns those of the mistyped annotations of each object, with nil for none.
// Removing a mistyped window would let an upgrade start at once.
func (c *Config) LastGoodValues() (onConfig, onRancher map[string]*string) {
	earlier := func(prefix string, annotations map[string]string) map[string]*string {
		values := map[string]*string{}
		for _, name := range policy.Mistakes(annotations) {
			values[name] = nil
			if c.Record.Policies[prefix+name] != "" {
				values[name] = new(c.Record.Policies[prefix+name])
			}
		}
		return values
	}
	switch {
	case c.Record.Policies == nil:
		return nil, nil
	case c.Deleting():
		return earlier("", c.Annotations), nil
	}
	return earlier("", c.Annotations), earlier(plan.InheritedPrefix, c.Record.Inherited)
}
