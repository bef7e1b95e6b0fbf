package layout_test

import (
	"go/build"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/aksflow/aksflow/"

// layers lists the product's packages from the bottom up. A package may import only those of a lower line.
var layers = []string{
	"api internal/text internal/devserver internal/disruption internal/pollers deploy",
	"api/v1alpha1 internal/aks internal/failure internal/metrics internal/settings internal/specfile",
	"internal/policy internal/rancher",
	"internal/record",
	"internal/azure internal/plan",
	"internal/status",
	"internal/configs",
	"internal/inputs internal/steps internal/notify",
	"internal/run",
	"internal/history internal/edit",
	"internal/rollout",
	"internal/rollout/driver",
	"activities",
	"workflows",
	"internal/search internal/fleet",
	"starter worker internal/doctor",
	"internal/operator",
	"internal/web internal/sandbox",
	"internal/demo",
	"internal/cli",
}

func TestNoPackageImportsOneAboveIt(t *testing.T) {
	height := map[string]int{}
	for i, layer := range layers {
		for folder := range strings.FieldsSeq(layer) {
			height[folder] = i
		}
	}
	for folder, own := range height {
		pkg, err := build.ImportDir(filepath.Join("..", "..", folder), 0)
		if err != nil {
			t.Error(err)
			continue
		}
		for _, path := range pkg.Imports {
			imported, ours := strings.CutPrefix(path, module)
			other, listed := height[imported]
			switch {
			case !ours, strings.HasPrefix(imported, "internal/sandbox/"):
			case !listed:
				t.Errorf("%s imports %s, which has no layer", folder, imported)
			case other >= own:
				t.Errorf("%s imports %s, which is not below it", folder, imported)
			}
		}
	}
}
