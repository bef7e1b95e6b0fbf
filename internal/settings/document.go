package settings

import (
	"slices"
	"strings"

	"github.com/aksflow/aksflow/internal/collect"
)

// EveryPool stands for each pool that the spec lists.
const EveryPool = "*"

// MaintenanceNames are those of Azure's maintenance configurations.
var MaintenanceNames = []string{"default", "aksManagedAutoUpgradeSchedule", "aksManagedNodeOSUpgradeSchedule"}

// Document is the whole annotation. The zero value sets nothing.
type Document struct {
	// all has each setting under its full path, such as pools.work.osSKU.
	all Set
	// Warnings has a sentence for each value that the SDK does not know.
	Warnings []string
}

// part returns the settings below a path, without that path.
func (d *Document) part(path ...string) (set Set) {
	for _, s := range d.all {
		if s.under(path) && len(s.Path) > len(path) {
			set = append(set, Setting{Path: s.Path[len(path):], Value: s.Value})
		}
	}
	return set
}

// Cluster returns the cluster's own settings.
func (d *Document) Cluster() Set { return d.part(string(Cluster)) }

// Pool returns those of a listed pool. Of the settings for every pool, a Windows pool gets none that are about Linux.
func (d *Document) Pool(name string, windows bool) Set {
	fits := func(s Setting) bool {
		return (s.Name() != "osSKU" || strings.HasPrefix(s.Text(), "Windows") == windows) &&
			(s.Path[0] != "linuxOSConfig" || !windows)
	}
	return d.part(string(Pools), EveryPool).Where(fits).With(d.part(string(Pools), name)...)
}

// Maintenance returns those of a maintenance configuration. It has none if it is to be removed.
func (d *Document) Maintenance(name string) Set { return d.part(string(Maintenance), name) }

// Names returns the pools or the maintenance configurations that it speaks of.
func (d *Document) Names(scope Scope) []string {
	return slices.Compact(collect.Map(d.part(string(scope)), func(s Setting) string { return s.Path[0] }))
}

// Cautions returns the warnings of all its values.
func (d *Document) Cautions() []string {
	cautions := slices.Clone(d.Warnings)
	for _, s := range d.all {
		scope, own := split(s.Path)
		if warning := scope.Warning(Setting{Path: own, Value: s.Value}); warning != "" &&
			!slices.Contains(cautions, warning) {
			cautions = append(cautions, warning)
		}
	}
	return cautions
}

// split parts a full path into its scope and the path of the property.
func split(path []string) (Scope, []string) {
	if scope := Scope(path[0]); scope != Cluster {
		return scope, path[min(2, len(path)):]
	}
	return Cluster, path[1:]
}

// With returns the document with another laid over it.
func (d *Document) With(other Document) Document { return Document{all: d.all.With(other.all...)} }

// Without returns the document less what is at or below a path from [ParsePath].
func (d *Document) Without(path []string) Document {
	return Document{all: d.all.Where(func(s Setting) bool { return !s.under(path) })}
}

// String returns the document as JSON, which is the same for all texts that mean the same. It is "" if nothing is set.
func (d *Document) String() string {
	if len(d.all) == 0 {
		return ""
	}
	root := map[string]tree{}
	for _, s := range d.all {
		at := root
		for _, key := range s.Path[:len(s.Path)-1] {
			inner, ok := at[key].(map[string]tree)
			if !ok {
				inner = map[string]tree{}
				at[key] = inner
			}
			at = inner
		}
		at[s.Path[len(s.Path)-1]] = s.Value
	}
	return string(encode(root))
}
