package settings

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/internal/collect"
)

// usual has what Azure gives a cluster or a pool that asks for nothing. An empty value stands for any, since Azure
// assigns it or derives it from the spec.
var usual = map[Scope]map[string]string{
	Cluster: {
		"sku.name": "Base", "kind": "Base", "enableRBAC": "true", "identityProfile": "", "windowsProfile": "",
		"autoUpgradeProfile.nodeOSUpgradeChannel": "NodeImage", "storageProfile": "true",
		"networkProfile.serviceCidrs": "", "networkProfile.podCidrs": "", "networkProfile.ipFamilies": `["IPv4"]`,
		azuresIPs + ".count": "1", balancer + ".backendPoolType": "nodeIPConfiguration",
		"bootstrapProfile.artifactSource": "Direct", "nodeProvisioningProfile.defaultNodePools": "Auto",
		"upgradeSettings.overrideSettings": "", "aadProfile.tenantID": "",
	},
	Pools: {
		"type": "VirtualMachineScaleSets", "kubeletDiskType": "OS", "osSKU": "Ubuntu", "workloadRuntime": "OCIContainer",
		"securityProfile.sshAccess": "LocalUser", "scaleDownMode": "Delete", "upgradeSettings.maxUnavailable": "0",
		"creationData": "", "tags.aksflow-created-by": "",
	},
	Maintenance: {"maintenanceWindow.startDate": ""},
}

// alsoExported has properties of which nothing else needs to be known.
var alsoExported = []string{"osSKU", "enableFIPS", "securityProfile", "networkProfile.loadBalancerProfile"}

// Completed returns the document with what Azure has beyond the usual, where it says nothing itself. Left names the
// other properties of that kind, which aksflow does not know well enough to ask for.
func (d *Document) Completed(cluster json.RawMessage, pools, maintenance map[string]json.RawMessage) (all Document,
	left []string,
) {
	all = *d
	complete := func(scope Scope, lead []string, has Set, document tree) {
		for _, s := range scope.leaves(nil, schema()[scope], document) {
			path := slices.Concat(lead, s.Path)
			switch {
			case scope.isUsual(s), slices.ContainsFunc(has, func(own Setting) bool { return s.under(own.Path) }):
			case scope.exports(s):
				all.all = all.all.With(Setting{Path: path, Value: s.Value})
			default:
				left = append(left, strings.Join(path, "."))
			}
		}
	}
	for _, document := range []tree{decode(cluster), valueAt(decode(cluster), []string{"properties"})} {
		complete(Cluster, []string{string(Cluster)}, d.Cluster(), document)
	}
	for _, name := range collect.Keys(pools) {
		pool := decode(pools[name])
		complete(Pools, []string{string(Pools), name}, d.Pool(name, valueAt(pool, []string{"osType"}) == "Windows"), pool)
	}
	for _, name := range collect.Keys(maintenance) {
		if !slices.Contains(d.Names(Maintenance), name) {
			complete(Maintenance, []string{string(Maintenance), name}, nil, decode(maintenance[name]))
		}
	}
	return all, left
}

// leaves returns each value of a document that a setting could have.
func (s Scope) leaves(path []string, property *Property, value tree) (set Set) {
	if value == nil || property.ReadOnly || path != nil && s.Know(path).Refused != "" {
		return nil
	} else if !property.nests() {
		property.strip(value)
		return Set{{Path: path, Value: encode(value)}}
	}
	object, _ := value.(map[string]tree)
	for _, key := range collect.Keys(object) {
		if name, child, err := property.child(key); err == nil {
			set = append(set, s.leaves(append(slices.Clip(path), name), child, object[key])...)
		}
	}
	return set
}

func (s Scope) isUsual(setting Setting) bool {
	for name, value := range usual[s] {
		if setting.under(strings.Split(name, ".")) && (value == "" || strings.EqualFold(value, setting.Text())) {
			return true
		}
	}
	return !s.Know(setting.Path).on(setting) || setting.Text() == "[]" || setting.Text() == "0" && s != Maintenance
}

func (s Scope) exports(setting Setting) bool {
	return slices.ContainsFunc(slices.Concat(collect.Keys(known[s]), alsoExported), func(name string) bool {
		return setting.under(strings.Split(name, "."))
	})
}

// WithoutResources returns the document less the settings that name resources in Azure which another cluster cannot
// use, and the names of those. Unless it is to be in another region, that is only the outbound addresses.
func (d *Document) WithoutResources(otherRegion bool) (kept Document, dropped []string) {
	for _, s := range d.all {
		_, own := split(s.Path)
		name := strings.Join(own, ".")
		if strings.Contains(strings.ToLower(s.Text()), "/subscriptions/") &&
			(otherRegion || strings.HasPrefix(name, balancer)) {
			dropped = append(dropped, s.Name())
		} else {
			kept.all = append(kept.all, s)
		}
	}
	return kept, dropped
}
