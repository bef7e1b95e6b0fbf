package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestOnlyTheContextThatLeadsToAClusterIsUsedToLookInsideIt(t *testing.T) {
	t.Parallel()
	g := &globals{kubeconfig: filepath.Join(t.TempDir(), "config")}
	const kubeconfig = `{"current-context": "rancher",
	"clusters": [{"name": "rancher", "cluster": {"server": "https://rancher.example"}},
		{"name": "shop", "cluster": {"server": "https://shop.example:443"}}],
	"contexts": [{"name": "rancher", "context": {"cluster": "rancher"}}, {"name": "shop", "context": {"cluster": "shop"}}]}`
	if err := os.WriteFile(g.kubeconfig, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	access, err := g.ownAccess(t.Context(), nil, &plan.Input{Observed: &aks.Cluster{Hosts: []string{"shop.example"}}})
	if err != nil || access.Host != "https://shop.example:443" {
		t.Errorf("the access is %v: %v", access, err)
	}
	if access, err := g.ownAccess(t.Context(), nil, &plan.Input{Observed: &aks.Cluster{}}); err == nil {
		t.Errorf("another cluster is reached at %s", access.Host)
	}
}
