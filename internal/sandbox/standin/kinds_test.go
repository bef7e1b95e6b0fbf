package standin

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/aksflow/aksflow/internal/devserver"
)

func (w *world) serves(t *testing.T, groupVersion, resource string) bool {
	t.Helper()
	list, err := discovery.NewDiscoveryClientForConfigOrDie(w.config).ServerResourcesForGroupVersion(groupVersion)
	must(t, err)
	return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource })
}

func TestOddKindsThatArriveLateStillWork(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	w := newWorld(t, Options{
		NoManagement: true, NoProvisioning: true,
		RefreshInterval: 50 * time.Millisecond, WatchWindow: 100 * time.Millisecond,
	})
	equal(t, "the management kind is absent", true, errors.Is(w.CreateCluster(ctx, "c-early", Spec{}), errNotInstalled))

	must(t, w.InstallManagement(ctx, Kind{Unpreferred: true, NoFields: true, StatusSubresource: new(false)}))
	c := w.newCluster(t, false)
	c.awaitDashboard(Dashboard{
		State: "provisioning", Message: "Waiting on aks crd to be initialized", Transitioning: true,
	})
	must(t, devserver.InstallCRDs(ctx, w.config, ConfigCRD()))
	c.finishCreating()

	_, err := w.Provisioning(ctx, c.name)
	equal(t, "the provisioning kind is absent", true, errors.Is(err, errNotInstalled))
	must(t, w.InstallProvisioning(ctx, Kind{
		Version: "v1beta1", Unpreferred: true, NoFields: true, StatusSubresource: new(false),
	}))
	eventually(t, "the provisioning cluster's Created", "True", func() metav1.ConditionStatus {
		return c.provisioningView().Conditions.Get("Created").Status
	})

	groups, err := discovery.NewDiscoveryClientForConfigOrDie(w.config).ServerGroups()
	must(t, err)
	for _, served := range []string{"management.cattle.io/v3", "provisioning.cattle.io/v1beta1"} {
		group := groups.Groups[slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool {
			return strings.HasPrefix(served, g.Name+"/")
		})]
		equal(t, group.Name+" prefers a version with clusters", false,
			w.serves(t, group.PreferredVersion.GroupVersion, "clusters"))
		equal(t, served+" has clusters", true, w.serves(t, served, "clusters"))
		equal(t, served+" has a status subresource", false, w.serves(t, served, "clusters/status"))
	}

	// The default interval reaches every cluster.
	w.versions.Store(c.name, "1.33.0")
	c.awaitConfig("1.33.0")

	err = Edit(ctx, w.Rancher, c.name, func(spec *map[string]any) { (*spec)["nodePool"] = nil })
	if err == nil || !strings.Contains(err.Error(), `unknown field "nodePool"`) {
		t.Errorf("an edit with a misspelt key gave %v", err)
	}
}
