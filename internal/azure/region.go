package azure

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

const subscriptionsAPI = "2022-12-01"

// Region returns what Azure offers in a region, from a cache that keeps a fleet's
// plans off a limit of one call a second. It is only advice: what cannot be learnt,
// as by a credential that is scoped to a resource group, is left for Azure to judge.
func (c *Client) Region(ctx context.Context, location string, maxAge time.Duration) aks.Region {
	region, _ := c.shared.regions.get(ctx, c, location, maxAge, c.zones)
	releases, err := c.shared.releases.get(ctx, c, location, maxAge, c.releases)
	region.Releases = releases
	if err != nil && !HasStatus(err, http.StatusForbidden) {
		region.ReleasesError = err.Error()
	}
	return region
}

// zones returns whether the region exists and has availability zones.
func (c *Client) zones(ctx context.Context, location string) (aks.Region, error) {
	type entry struct {
		Name  string     `json:"name"`
		Zones []struct{} `json:"availabilityZoneMappings"`
	}
	list, err := get[struct{ Value []entry }](ctx, c, resource{
		"/subscriptions/" + c.subscription + "/locations", subscriptionsAPI,
	})
	if err != nil || len(list.Value) == 0 {
		return aks.Region{}, err
	}
	i := slices.IndexFunc(list.Value, func(e entry) bool { return strings.EqualFold(e.Name, location) })
	if i < 0 {
		return aks.Region{Absent: true}, nil
	}
	// A cloud that shows zones for no region says nothing about this one.
	shown := slices.ContainsFunc(list.Value, func(e entry) bool { return len(e.Zones) > 0 })
	return aks.Region{NoZones: shown && len(list.Value[i].Zones) == 0}, nil
}

func (c *Client) releases(ctx context.Context, location string) ([]aks.Release, error) {
	list, err := c.clusters.ListKubernetesVersions(ctx, location, nil)
	if err != nil {
		return nil, c.classify(err)
	}
	var releases []aks.Release
	for _, minor := range values(list.Values) {
		plans := values(value(minor.Capabilities).SupportPlan)
		for _, patch := range collect.Keys(minor.PatchVersions) {
			releases = append(releases, aks.Release{
				Version: patch, Preview: value(minor.IsPreview), Upgrades: values(value(minor.PatchVersions[patch]).Upgrades),
				Standard: len(plans) == 0 ||
					slices.Contains(plans, armcontainerservice.KubernetesSupportPlanKubernetesOfficial),
				LongTerm: slices.Contains(plans, armcontainerservice.KubernetesSupportPlanAKSLongTermSupport),
			})
		}
	}
	return releases, nil
}
