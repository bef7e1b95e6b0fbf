package azure

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

func TestOnlyClustersAndPoolsHaveBucketsOfTheirOwnForWrites(t *testing.T) {
	const cluster = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/c"
	shared := map[string]bool{"": false, "/agentPools/p": false, "/maintenanceConfigurations/default": true}
	for below, want := range shared {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPut, cluster+below, nil)
		if got := slices.Contains(bucketsFor(request), otherAKS); got != want {
			t.Errorf("whether a PUT of %q counts towards all other APIs is %t", below, got)
		}
	}
}
