package emulator

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// vmSize is one size that every region has.
type vmSize struct {
	name, family string
	vCPUs        int
}

// vmSizes has the common series. The families are spelt as irregularly as in Azure.
var vmSizes = func() (all []vmSize) {
	for i, vCPUs := range []int{1, 2, 4, 8, 16} {
		all = append(all, vmSize{fmt.Sprintf("Standard_DS%d_v2", i+1), "standardDSv2Family", vCPUs},
			vmSize{fmt.Sprintf("Standard_D%d_v2", i+1), "standardDv2Family", vCPUs})
	}
	for _, series := range [][2]string{
		{"B%ds", "standardBSFamily"},
		{"B%dms", "standardBSFamily"},
		{"D%d_v3", "standardDv3Family"},
		{"D%ds_v3", "standardDSv3Family"},
		{"D%ds_v4", "standardDSv4Family"},
		{"D%dds_v4", "standardDDSv4Family"},
		{"D%ds_v5", "standardDSv5Family"},
		{"D%dds_v5", "standardDDSv5Family"},
		{"D%das_v5", "standardDASv5Family"},
		{"D%dads_v5", "standardDADSv5Family"},
		{"D%ds_v6", "StandardDsv6Family"},
		{"D%dds_v6", "StandardDdsv6Family"},
		{"E%ds_v3", "standardESv3Family"},
		{"E%ds_v5", "standardESv5Family"},
		{"F%ds_v2", "standardFSv2Family"},
	} {
		for _, vCPUs := range []int{2, 4, 8, 16, 32, 64} {
			all = append(all, vmSize{"Standard_" + fmt.Sprintf(series[0], vCPUs), series[1], vCPUs})
		}
	}
	return append(all, vmSize{"Standard_NC4as_T4_v3", "Standard NCASv3_T4 Family", 4},
		vmSize{"Standard_NC6s_v3", "standardNCSv3Family", 6})
}()

// sizeOf returns the zero size for one that Azure lacks.
func sizeOf(name string) vmSize {
	if i := slices.IndexFunc(vmSizes, func(s vmSize) bool { return strings.EqualFold(s.name, name) }); i >= 0 {
		return vmSizes[i]
	}
	return vmSize{}
}

func (sub *Subscription) mayUse(size string) bool {
	return !slices.ContainsFunc(sub.settings.UnavailableVMSizes, func(other string) bool {
		return strings.EqualFold(other, size)
	})
}

func (c *call) listSizes() *reply {
	skus := []object{}
	for _, r := range regions {
		if c.filter != "" && !strings.EqualFold(c.filter, "location eq '"+r.name+"'") {
			continue
		}
		skus = append(skus, object{"resourceType": "disks", "name": "Premium_LRS", "locations": []string{r.name}})
		for _, size := range vmSizes {
			restrictions := []object{}
			if !c.sub.mayUse(size.name) {
				restrictions = []object{
					{
						"type": "Location", "values": []string{r.name},
						"restrictionInfo": object{"locations": []string{r.name}},
						"reasonCode":      "NotAvailableForSubscription",
					},
				}
			}
			skus = append(skus, object{
				"resourceType": "virtualMachines", "name": size.name, "family": size.family, "locations": []string{r.name},
				"restrictions": restrictions,
				"locationInfo": []object{{"location": r.name, "zones": append([]string{}, r.zones...)}},
				"capabilities": []object{
					{"name": "vCPUs", "value": strconv.Itoa(size.vCPUs)}, {"name": "LowPriorityCapable", "value": "True"},
				},
			})
		}
	}
	return jsonReply(http.StatusOK, object{"value": skus})
}
