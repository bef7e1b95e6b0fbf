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

// localDiskGB returns the room for an ephemeral OS disk, which is the larger of the cache and the temporary disk.
func (s vmSize) localDiskGB() int {
	perTwoVCPUs := map[string]int{
		"standardDSv2Family": 86, "standardDSv3Family": 50, "standardESv3Family": 50, "standardFSv2Family": 32,
		"standardDDSv4Family": 75, "standardDDSv5Family": 75, "standardDDv5Family": 75, "standardDADSv5Family": 75,
		"StandardDdsv6Family": 110, "standardNCSv3Family": 107, "Standard NCASv3_T4 Family": 88,
	}
	return perTwoVCPUs[s.family] * s.vCPUs / 2
}

func (s vmSize) hasGPU() bool { return strings.HasPrefix(s.name, "Standard_N") }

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
		{"D%dd_v5", "standardDDv5Family"},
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
					{"name": "vCPUs", "value": strconv.Itoa(size.vCPUs)},
					{"name": "LowPriorityCapable", "value": "True"},
					{
						"name":  "EphemeralOSDiskSupported",
						"value": map[bool]string{true: "True", false: "False"}[size.localDiskGB() > 0],
					},
				},
			})
		}
	}
	return jsonReply(http.StatusOK, object{"value": skus})
}

// checkHardware judges what a new pool asks of its VM size.
func checkHardware(next poolDraft) *refusal {
	size, isEphemeral := sizeOf(next.spec.VMSize), strings.EqualFold(next.spec.OSDiskType, ephemeral)
	switch {
	case isEphemeral && size.localDiskGB() == 0:
		return badRequest("VMSizeDoesNotSupportEphemeralOS",
			"The Virtual Machine size %s does not support Ephemeral OS disk.", size.name)
	case isEphemeral && size.localDiskGB() < next.spec.OSDiskSizeGB:
		return badRequest("VMCannotFitEphemeralOSDisk", "The virtual machine size %s has room for %d GB, and the OS disk "+
			"needs %d.", size.name, size.localDiskGB(), next.spec.OSDiskSizeGB)
	case !size.hasGPU() && text(next.properties, "gpuProfile.driver")+text(next.properties, "gpuInstanceProfile") != "":
		return invalidParameter("The size %s has no GPU, so the pool cannot have a GPU profile.", size.name)
	}
	return nil
}
