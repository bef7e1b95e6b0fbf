package status

import (
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// Describe names a person, and says so if nothing vouches for the name.
func Describe(p api.Person) string {
	if p.Verified || p.Name == "" {
		return p.Name
	}
	return p.Name + " (unverified)"
}

// Editors names all who have edited, or is empty if none is known.
func Editors(a api.Authors) string {
	names := collect.Map(a.Editors, Describe)
	if a.Anonymous && names != nil && !slices.ContainsFunc(a.Editors, func(p api.Person) bool { return !p.Verified }) {
		names = append(names, "somebody unknown")
	}
	return strings.Join(names, ", ")
}

// Credits says who stands behind a run, or is empty if nobody is known to.
func Credits(a api.Authors) string {
	var parts []string
	for _, part := range [][2]string{
		{"Edited by ", Editors(a)}, {"Rollout ", a.Rollout}, {"Approved by ", Describe(a.Approver)}, {"Reason: ", a.Reason},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ". ")
}
