package aks

import (
	"path"
	"slices"
	"strings"
)

// Facts are what the checks before the first write go by. Whatever is missing is unknown, and stops nothing.
type Facts struct {
	// Quotas is by the lower-case name of a VM family, or of one of the region's totals.
	Quotas map[string]Quota
	// Sizes is by lower-case name. If it is not nil, it has every size of the region.
	Sizes map[string]Size
	// FreeAddresses is by the lower-case resource ID of a subnet.
	FreeAddresses map[string]int64
	// Locks is nil if they were not read.
	Locks  []Lock
	Rights Rights
}

// FactNeed says which facts a plan's checks need.
type FactNeed struct {
	// Nodes asks for the quotas and the sizes, and Sizes for those alone.
	Nodes, Sizes, Locks, Rights bool
	// Networks holds the resource IDs of virtual networks.
	Networks []string
}

// Quota is a limit on vCPUs.
type Quota struct {
	Name string
	Free int64
}

// Size is a VM size in one region.
type Size struct {
	Family string
	// VCPUs is zero if it is not known.
	VCPUs int64
	// NoLocalDisk says that the size is known to take no ephemeral OS disk.
	NoLocalDisk bool
	// Restricted says that the subscription may not use the size in the region.
	Restricted bool
	// Zones are those in which the subscription may use it.
	Zones []string
}

// Lock is a management lock.
type Lock struct {
	Name string
	// Scope is the resource ID of what it is on.
	Scope string
	// ReadOnly forbids every write. Any lock forbids deletions.
	ReadOnly bool
}

// Rights has an entry for each role of a credential. It is empty if they are not known.
type Rights []Permission

// Permission is what one role allows.
type Permission struct {
	Actions    []string `json:"actions"`
	NotActions []string `json:"notActions"`
}

// Lacks returns the actions that no role allows.
func (r Rights) Lacks(actions ...string) []string {
	return slices.DeleteFunc(slices.Clone(actions), func(action string) bool {
		matches := func(pattern string) bool {
			// A star also spans slashes, which path.Match takes for separators.
			plain := strings.NewReplacer("/", " ")
			// A malformed pattern allows nothing.
			matched, _ := path.Match(plain.Replace(strings.ToLower(pattern)), plain.Replace(strings.ToLower(action)))
			return matched
		}
		return len(r) == 0 || slices.ContainsFunc(r, func(p Permission) bool {
			return slices.ContainsFunc(p.Actions, matches) && !slices.ContainsFunc(p.NotActions, matches)
		})
	})
}
