package status

import (
	"fmt"
	"slices"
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
	// Gone says that Azure has no cluster of its name, or another.
	Gone bool `json:"gone,omitempty"`
	// Unhealthy says that the cluster is stopped, or what in it has failed. It is empty if all is well.
	Unhealthy string `json:"unhealthy,omitempty"`
	Pools     []Pool `json:"pools,omitempty"`

	faults string
}

// Pool is a node pool as it was last read from Azure.
type Pool struct {
	api.SeenPool

	Stopped bool `json:"stopped,omitempty"`
	Failed  bool `json:"failed,omitempty"`
}

// Nodes is the count, with the autoscaler's range.
func (p Pool) Nodes() string {
	if p.Autoscaling == nil {
		return fmt.Sprint(p.Count)
	}
	return fmt.Sprintf("%d (%d to %d)", p.Count, p.Autoscaling.Min, p.Autoscaling.Max)
}

// SeenOf returns what people are told of a cluster that was read.
func SeenOf(seen api.Seen) Seen {
	s := Seen{
		KubernetesVersion: seen.KubernetesVersion,
		NodeVersions:      seen.NodeVersions, StoppedPools: seen.StoppedPools, FailedPools: seen.FailedPools,
		Gone: seen.Gone, faults: faultsOf(seen),
	}
	for _, pool := range seen.Pools {
		s.Pools = append(s.Pools, Pool{
			pool, slices.Contains(seen.StoppedPools, pool.Name), slices.Contains(seen.FailedPools, pool.Name),
		})
	}
	s.Unhealthy = s.faults
	if seen.Stopped {
		s.Power, s.Unhealthy = Stopped, strings.TrimSuffix("the cluster is stopped; "+s.faults, "; ")
	} else if seen.KubernetesVersion != "" {
		s.Power = Running
	}
	return s
}

func faultsOf(seen api.Seen) string {
	var faults []string
	if seen.Gone {
		faults = append(faults, "the cluster no longer exists in Azure")
	}
	if seen.Failed {
		faults = append(faults, "the cluster has failed in Azure")
	}
	for _, pool := range seen.FailedPools {
		faults = append(faults, aks.ResourceName(pool)+" has failed in Azure")
	}
	return strings.Join(faults, "; ")
}

// Faults is Unhealthy without a stop, which may be wanted.
func (s Seen) Faults() string { return s.faults }

// Versions returns the control plane's, and those of the nodes that differ from it.
func (s Seen) Versions() string {
	if nodes := s.Nodes(); nodes != "" && nodes != s.KubernetesVersion {
		return s.KubernetesVersion + ", nodes " + nodes
	}
	return s.KubernetesVersion
}

// Nodes returns the one version that the nodes run, or the oldest and the newest.
func (s Seen) Nodes() string {
	if len(s.NodeVersions) < 2 {
		return strings.Join(s.NodeVersions, "")
	}
	return s.NodeVersions[0] + ".." + s.NodeVersions[len(s.NodeVersions)-1]
}
