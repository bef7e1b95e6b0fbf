package layout

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the top down. A package imports only from the layers below its own,
// so those of one layer do not know each other: the planner cannot call Azure, nor Azure's client the planner.
var layers = [][]string{
	{"cmd/aksflow", "docs/gen", "deploy/genchart", "deploy/gencrd", "deploy/genimage", "internal/settings/gen"},
	{"internal/cli"},
	{"internal/demo"},
	{"internal/web", "internal/doctor"},
	{"internal/operator", "internal/fleet"},
	{"starter", "worker"},
	{"workflows"},
	{"activities"},
	{"internal/watch"},
	{"internal/standard/keeper"},
	{"internal/rollout/driver", "internal/history", "internal/search"},
	{"internal/run", "internal/edit", "internal/notify"},
	{"internal/inputs", "internal/steps"},
	{"internal/configs", "internal/standard"},
	{"internal/status"},
	{"internal/plan", "internal/rollout", "internal/azure", "internal/rancher", "internal/disruption"},
	{"internal/record"},
	{"internal/policy", "internal/aks"},
	{"internal/settings", "internal/failure", "internal/specfile", "internal/metrics"},
	{"api/v1alpha1"},
	{"api", "deploy", "internal/collect", "internal/devserver", "internal/parallel", "internal/pollers", "internal/text"},
}

// layerOf counts from the top. It returns -1 for a package that is in none.
func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, pkg) })
}

func mayImport(pkg, imported string) bool {
	if within(imported, sandbox) {
		return pkg == "internal/demo"
	}
	return layerOf(imported) > layerOf(pkg)
}

func TestNoPackageImportsOneAboveIt(t *testing.T) {
	t.Parallel()
	_, files := source(t)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		pkg := path.Dir(name)
		if within(pkg, "testsuite") {
			continue
		}
		for _, spec := range files[name].Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if ours && !mayImport(pkg, imported) {
				t.Errorf("%s imports %s, which is not in a layer below it", name, imported)
			}
		}
	}
}

func TestEveryPackageIsInOneLayer(t *testing.T) {
	t.Parallel()
	_, files := source(t)
	found := map[string]bool{}
	for name := range files {
		if pkg := path.Dir(name); !within(pkg, "testsuite") {
			found[pkg] = true
		}
	}
	for _, pkg := range slices.Concat(layers...) {
		if !found[pkg] {
			t.Errorf("%s is listed twice, or does not exist", pkg)
		}
		delete(found, pkg)
	}
	for pkg := range found {
		t.Errorf("%s is in no layer", pkg)
	}
}

// Whoever reorders the layers must keep these apart.
func TestTheLayersForbid(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ pkg, imported string }{
		{"internal/azure", "internal/plan"},
		{"internal/plan", "internal/azure"},
		{"internal/plan", "internal/rancher"},
		{"internal/rollout", "internal/fleet"},
		{"internal/rollout/driver", "internal/fleet"},
		{"internal/operator", "internal/sandbox/emulator"},
		{"internal/cli", "testsuite/internal/rig"},
	} {
		if mayImport(c.pkg, c.imported) {
			t.Errorf("%s may import %s", c.pkg, c.imported)
		}
	}
}
