package status

import (
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

// Power says whether a cluster runs.
type Power string

// The power states.
const (
	Running Power = "running"
	Stopped Power = "stopped"
)

// Seen is a cluster as it was last read from Azure. It is empty if it never was.
type Seen struct {
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// NodeVersions lists the versions that nodes run, the oldest first.
	NodeVersions []string `json:"nodeVersions,omitempty"`
	Power        Power    `json:"power,omitempty"`
	StoppedPools []string `json:"stoppedPools,omitempty"`
	FailedPools  []string `json:"failedPools,omitempty"`
	// Unhealthy says that the cluster is stopped, or what in it has failed. It is empty if all is well.
	Unhealthy string `json:"unhealthy,omitempty"`
}

// SeenOf returns what people are told of a cluster that was read.
func SeenOf(seen api.Seen) Seen {
	s := Seen{
		KubernetesVersion: seen.KubernetesVersion,
		NodeVersions:      seen.NodeVersions, StoppedPools: seen.StoppedPools, FailedPools: seen.FailedPools,
	}
	var faults []string
	if seen.Stopped {
		s.Power, faults = Stopped, []string{"the cluster is stopped"}
	} else if seen.KubernetesVersion != "" {
		s.Power = Running
	}
	if seen.Failed {
		faults = append(faults, "the cluster has failed in Azure")
	}
	for _, pool := range seen.FailedPools {
		faults = append(faults, aks.ResourceName(pool)+" has failed in Azure")
	}
	s.Unhealthy = strings.Join(faults, "; ")
	return s
}

// Nodes returns the one version that the nodes run, or the oldest and the newest.
func (s Seen) Nodes() string {
	if len(s.NodeVersions) < 2 {
		return strings.Join(s.NodeVersions, "")
	}
	return s.NodeVersions[0] + ".." + s.NodeVersions[len(s.NodeVersions)-1]
}
