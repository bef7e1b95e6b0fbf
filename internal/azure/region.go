package azure

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"

	"github.com/aksflow/aksflow/internal/plan"
)

const subscriptionsAPI = "2022-12-01"

type regions struct {
	// mu is held while fetching, so that a burst of plans asks once.
	mu     sync.Mutex
	cached map[string]cachedRegion
}

type cachedRegion struct {
	plan.Region
	fetched time.Time
}

// Region returns what Azure offers in a region, from a cache that keeps a fleet's
// plans off a limit of one call a second. A credential that is scoped to a
// resource group may not ask; what it cannot learn is left for Azure to judge.
func (c *Client) Region(ctx context.Context, location string, maxAge time.Duration) (plan.Region, error) {
	c.regions.mu.Lock()
	defer c.regions.mu.Unlock()
	if cached := c.regions.cached[location]; time.Since(cached.fetched) < maxAge {
		return cached.Region, nil
	}
	var region plan.Region
	var err error
	if region.NoZones, err = c.lacksZones(ctx, location); err != nil && !hasStatus(err, http.StatusForbidden) {
		return region, err
	}
	if region.Releases, err = c.releases(ctx, location); err != nil && !hasStatus(err, http.StatusForbidden) {
		return region, err
	}
	if c.regions.cached == nil {
		c.regions.cached = map[string]cachedRegion{}
	}
	c.regions.cached[location] = cachedRegion{region, time.Now()}
	return region, nil
}

func (c *Client) lacksZones(ctx context.Context, location string) (bool, error) {
	req, err := runtime.NewRequest(ctx, http.MethodGet,
		runtime.JoinPaths(c.arm.Endpoint(), "subscriptions", url.PathEscape(c.subscription), "locations")+"?api-version="+subscriptionsAPI)
	if err != nil {
		return false, err
	}
	resp, err := c.arm.Pipeline().Do(req)
	if err != nil {
		return false, c.classify(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return false, c.answerError(resp)
	}
	var list struct {
		Value []struct {
			Name  string     `json:"name"`
			Zones []struct{} `json:"availabilityZoneMappings"`
		} `json:"value"`
	}
	if err := runtime.UnmarshalAsJSON(resp, &list); err != nil {
		return false, c.classify(err)
	}
	for _, region := range list.Value {
		if strings.EqualFold(region.Name, location) {
			return len(region.Zones) == 0, nil
		}
	}
	return false, plan.Refused("subscription %s has no region %q: az account list-locations lists them", c.subscription, location)
}

func (c *Client) releases(ctx context.Context, location string) ([]plan.Release, error) {
	list, err := c.clusters.ListKubernetesVersions(ctx, location, nil)
	if err != nil {
		return nil, c.classify(err)
	}
	var releases []plan.Release
	for _, entry := range list.Values {
		minor := value(entry)
		plans := value(minor.Capabilities).SupportPlan
		has := func(want armcontainerservice.KubernetesSupportPlan) bool {
			return slices.ContainsFunc(plans, func(p *armcontainerservice.KubernetesSupportPlan) bool { return value(p) == want })
		}
		for _, patch := range slices.Sorted(maps.Keys(minor.PatchVersions)) {
			releases = append(releases, plan.Release{
				Version: patch, Preview: value(minor.IsPreview), Upgrades: values(value(minor.PatchVersions[patch]).Upgrades),
				Standard: len(plans) == 0 || has(armcontainerservice.KubernetesSupportPlanKubernetesOfficial),
				LongTerm: has(armcontainerservice.KubernetesSupportPlanAKSLongTermSupport),
			})
		}
	}
	return releases, nil
}
