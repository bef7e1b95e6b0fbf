package emulator

import (
	"net/http"
	"slices"
	"strings"
)

type region struct {
	name, displayName string
	zones             []string
}

// withoutLogAnalytics are the regions that have AKS and no workspaces.
var withoutLogAnalytics = []string{"westindia", "usgovtexas"}

var (
	threeZones = []string{"1", "2", "3"}
	regions    = []region{
		{"eastus", "East US", threeZones},
		{"westeurope", "West Europe", threeZones},
		{"westus3", "West US 3", threeZones},
		{"chinanorth3", "China North 3", threeZones},
		{"usgovvirginia", "USGov Virginia", threeZones},
		{"ukwest", "UK West", nil},
		{"centralindia", "Central India", threeZones},
		{"westindia", "West India", nil},
		{"usgovtexas", "USGov Texas", nil},
		{"centralus", "Central US", threeZones},
		{"westus2", "West US 2", threeZones},
		{"westcentralus", "West Central US", nil},
	}
)

// regionName turns "East US" into "eastus". Resource Manager takes either.
func regionName(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}

func findRegion(location string) (region, bool) {
	i := slices.IndexFunc(regions, func(r region) bool { return r.name == regionName(location) })
	if i < 0 {
		return region{}, false
	}
	return regions[i], true
}

func checkLocation(location, resourceType string) *refusal {
	if location == "" {
		return gatewayRefusal(http.StatusBadRequest, "LocationRequired",
			"The location property is required for this definition.")
	}
	r, ok := findRegion(location)
	if !ok || slices.Contains(withoutLogAnalytics, r.name) && resourceType == workspaceType {
		return gatewayRefusal(http.StatusBadRequest, "LocationNotAvailableForResourceType",
			"The provided location '%s' is not available for resource type '%s'.", location, resourceType)
	}
	return nil
}

func (c *call) listLocations() *reply {
	var locations []object
	for _, r := range regions {
		location := object{
			"id": "/subscriptions/" + c.sub.ID + "/locations/" + r.name, "name": r.name, "type": "Region",
			"displayName": r.displayName, "metadata": object{"regionType": "Physical"},
		}
		var mappings []object
		for _, zone := range r.zones {
			mappings = append(mappings, object{"logicalZone": zone, "physicalZone": r.name + "-az" + zone})
		}
		if mappings != nil && !c.sub.settings.OmitZoneMappings {
			location["availabilityZoneMappings"] = mappings
		}
		locations = append(locations, location)
	}
	return jsonReply(http.StatusOK, object{"value": locations})
}
