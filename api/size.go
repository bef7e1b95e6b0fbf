package api

import (
	"cmp"
	"time"
)

// Size is how much a plan does to a cluster's nodes.
type Size struct {
	// Rolled counts the nodes that are drained and replaced, and AtOnce the most of them at one time.
	Rolled int64 `json:"nodesRolled,omitempty"`
	AtOnce int64 `json:"nodesAtOnce,omitempty"`
	// Nodes and VCPUs are how many more there are afterwards. VCPUs is zero if a VM size is not known.
	Nodes int64 `json:"nodeChange,omitempty"`
	VCPUs int64 `json:"vcpuChange,omitempty"`
	// Estimate is for the rolls alone.
	Estimate Estimate `json:"estimate,omitzero"`
}

// Estimate is how long it will take to replace some nodes.
type Estimate struct {
	Seconds int64 `json:"seconds"`
	// Measured says that it comes from the last roll of each pool. Otherwise it is the least that Azure could take.
	Measured bool `json:"measured"`
}

// Duration returns the estimated time.
func (e Estimate) Duration() time.Duration { return time.Duration(e.Seconds) * time.Second }

// Roll is the replacement or the removal of one pool's nodes by a write.
type Roll struct {
	Pool     string   `json:"pool"`
	Nodes    int64    `json:"nodes"`
	AtOnce   int64    `json:"nodesAtOnce"`
	Estimate Estimate `json:"estimate"`
	// PatienceSeconds is the pool's drain timeout and soak. A node that takes longer is stuck.
	PatienceSeconds int64 `json:"patienceSeconds"`

	// A node is done once it runs Version, has lost OldImage, or is gone. With none of these, that cannot be told.
	Version  string `json:"version,omitempty"`
	OldImage string `json:"oldImage,omitempty"`
	Deletes  bool   `json:"deletes,omitempty"`

	// Began is when the write was sent.
	Began time.Time `json:"began,omitzero"`
	// Done is nil until Rancher has shown the pool's nodes. Moved is when it last rose.
	Done  *int64    `json:"done,omitempty"`
	Moved time.Time `json:"moved,omitzero"`
}

// Batches returns how many times Azure drains some of the nodes.
func (r Roll) Batches() int64 { return (r.Nodes + r.AtOnce - 1) / max(r.AtOnce, 1) }

// Overdue returns when the roll counts as stuck, unless another node has moved by then. It is zero without a count.
func (r Roll) Overdue() time.Time {
	if r.Done == nil || *r.Done == r.Nodes {
		return time.Time{}
	}
	return cmp.Or(r.Moved, r.Began).Add(time.Duration(r.PatienceSeconds) * time.Second)
}
