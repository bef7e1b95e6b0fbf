package settings

import (
	"cmp"
	"strings"
	"testing"
)

func TestWhatIsKnownIsAboutPropertiesThatExist(t *testing.T) {
	t.Parallel()
	for scope, table := range known {
		lead := map[Scope]string{Cluster: "cluster.", Pools: "pools.*.", Maintenance: "maintenance.default."}[scope]
		for name, k := range table {
			needed, _, _ := strings.Cut(k.needs, "=")
			for _, name := range []string{name, cmp.Or(k.After, name), cmp.Or(needed, name)} {
				if path, err := ParsePath(lead + name); err != nil || strings.Join(path, ".") != lead+name {
					t.Errorf("%s%s is %q (%v)", lead, name, path, err)
				}
			}
		}
	}
}

func TestExclusionsAreAboutPropertiesThatExist(t *testing.T) {
	t.Parallel()
	for scope, lead := range map[Scope]string{Cluster: "cluster.", Maintenance: "maintenance.default."} {
		for _, rule := range exclusions[scope] {
			for _, name := range append([]string{rule.name}, rule.displaces...) {
				if path, err := ParsePath(lead + name); err != nil || strings.Join(path, ".") != lead+name {
					t.Errorf("%s%s is %q (%v)", lead, name, path, err)
				}
			}
		}
	}
}
