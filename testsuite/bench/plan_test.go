//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// planAFolder measures a pull request that changes a few clusters of a large repository.
func planAFolder(t *testing.T, r *report) {
	f, folder := newFleet(t), t.TempDir()
	clusters := f.add(2000, 10)
	for i, c := range clusters {
		spec := *c.Spec.DeepCopy()
		if i%100 == i/100 { // Two in each subscription.
			spec.KubernetesVersion, rig.Pool(&spec, "np2").OrchestratorVersion = "1.30.0", "1.30.0"
		}
		data, err := yaml.Marshal(spec)
		rig.Must(t, err)
		rig.Must(t, os.WriteFile(filepath.Join(folder, c.Name+".yaml"), fmt.Appendf(nil,
			"apiVersion: management.cattle.io/v3\nkind: Cluster\nmetadata: {name: %s}\nspec:\n  aksConfig:\n    %s", c.Name,
			strings.ReplaceAll(string(data), "\n", "\n    ")), 0o600))
	}
	began := time.Now()
	rig.ExpectText(t, f.Paste(t, "aksflow plan -o markdown -f "+folder), "20 of 2000 clusters",
		"Rolls nodes: 20 clusters")
	all, throttled := calls(clusters, began)
	r.add(goal{work: "A plan of 2,000 files in 10 subscriptions, 20 of them changed", target: "30 s, no 429"},
		"%s, %d Azure calls, %d throttled", seconds(time.Since(began)), all, throttled)
}
