package configs

import (
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/status"
)

// StatusOf is [Config.Describe] for a config that has not been opened. A record that cannot be read is its failure.
func StatusOf(object *api.AKSClusterConfig) status.Status {
	c, err := Open(object)
	if err == nil {
		return c.Describe()
	}
	in := (&Config{AKSClusterConfig: object}).statusInput()
	in.Obstacle = err
	return status.Of(in)
}

// Describe returns what people are told of the cluster.
func (c *Config) Describe() status.Status {
	in := c.statusInput()
	if !in.Current {
		in.Obstacle = c.CheckRoom()
	}
	return status.Of(in)
}

// DerivedStatus returns the status to store on the config.
func (c *Config) DerivedStatus() api.Status { return status.ForConfig(c.statusInput()) }

// Banner returns the message for Rancher's dashboard.
func (c *Config) Banner() string { return status.Banner(c.statusInput()) }

func (c *Config) statusInput() status.Input {
	return status.Input{
		Config:    c.AKSClusterConfig,
		Record:    &c.Record,
		Current:   c.Current(),
		Policies:  c.PolicySources(nil),
		InRancher: rancher.Owner(c.AKSClusterConfig) != nil,
	}
}
