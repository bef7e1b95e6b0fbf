package emulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// clusterSpec is the part of a cluster that the rules read.
type clusterSpec struct {
	Location   string
	Tags       map[string]string
	SKU        struct{ Tier string }
	Identity   struct{ Type string }
	Properties struct {
		KubernetesVersion       string
		DNSPrefix               string
		FQDNSubdomain           string
		FQDN                    string
		NodeResourceGroup       string
		SupportPlan             SupportPlan
		DisableLocalAccounts    bool
		AddonProfiles           map[string]Addon
		ServicePrincipalProfile struct{ ClientID string }
		WindowsProfile          *struct{}
		UpgradeSettings         struct {
			OverrideSettings struct {
				ForceUpgrade bool
				Until        time.Time
			}
		}
		AutoUpgradeProfile struct{ UpgradeChannel string }
		NetworkProfile     struct {
			NetworkPlugin, NetworkPluginMode, NetworkPolicy, OutboundType, LoadBalancerSKU string
		}
		APIServerAccessProfile struct {
			AuthorizedIPRanges   []string
			EnablePrivateCluster bool
		}
		IngressProfile struct {
			WebAppRouting struct {
				Enabled            bool
				DNSZoneResourceIDs []string
			}
		}
	}
}

func (s *clusterSpec) hasManagedIdentity() bool {
	return s.Identity.Type != "" && !strings.EqualFold(s.Identity.Type, "None")
}

// clusterConfig is what writes have made of a cluster, apart from its pools.
type clusterConfig struct {
	doc     object
	spec    clusterSpec // decoded from doc
	version release     // what kubernetesVersion resolved to
	secret  string      // the service principal's, which is never returned
}

// clusterDraft is a cluster as a PUT would leave it.
type clusterDraft struct {
	clusterConfig
	pools           []poolDraft // those that the request lists
	windowsPassword string
}

// clusterOwnPaths are what a request cannot set, or the emulator keeps outside the document.
var clusterOwnPaths = []string{
	"id", "name", "type", "eTag", "properties.provisioningState", "properties.powerState",
	"properties.currentKubernetesVersion", "properties.agentPoolProfiles",
}

var clusterReadOnlyPaths = []string{
	"systemData", "identity.principalId", "identity.tenantId", "properties.fqdn", "properties.privateFQDN",
	"properties.azurePortalFQDN", "properties.maxAgentPools", "properties.resourceUID",
	"properties.ingressProfile.webAppRouting.identity",
	"properties.networkProfile.loadBalancerProfile.effectiveOutboundIPs",
}

// draftCluster works out what a PUT body means, without judging it. Old is nil for a new cluster.
func (sub *Subscription) draftCluster(old *cluster, group, name string, sent object) (clusterDraft, *refusal) {
	if _, err := decode[clusterSpec](sent); err != nil {
		return clusterDraft{}, invalidContent(err)
	}
	var next clusterDraft
	if old != nil {
		next.clusterConfig = old.clusterConfig
	} else {
		next.doc = sub.clusterDefaults(group, name, sent)
	}
	addons, refused := mergeAddons(child(next.doc, addonsPath), child(sent, addonsPath))
	if refused != nil {
		return next, refused
	}
	next.secret = cmp.Or(text(sent, "properties.servicePrincipalProfile.secret"), next.secret)
	next.windowsPassword = text(sent, "properties.windowsProfile.adminPassword")
	changes := without(sent, slices.Concat(clusterOwnPaths, clusterReadOnlyPaths, sub.settings.IgnoredProperties)...)
	changes = without(changes, addonsPath, "properties.servicePrincipalProfile.secret",
		"properties.windowsProfile.adminPassword")
	doc := merge(next.doc, withoutEmpty(changes, "properties.kubernetesVersion", "properties.nodeResourceGroup"))
	doc["location"] = regionName(text(doc, "location"))
	doc = with(sub.withPolicyTags(doc), addonsPath, addons)
	doc = withoutEmpty(doc, "tags", addonsPath, "properties.apiServerAccessProfile.authorizedIPRanges")
	for _, follow := range []func(doc, sent object) (object, *refusal){withEgress, withPodRanges} {
		if doc, refused = follow(doc, sent); refused != nil {
			return next, refused
		}
	}
	next.doc = sub.withIdentities(withOwnAddresses(doc), name)

	var err error
	if next.spec, err = decode[clusterSpec](next.doc); err != nil {
		return next, invalidContent(err)
	}
	var ok bool
	if next.version, ok = sub.catalogue().resolve(next.spec.Properties.KubernetesVersion, next.version); !ok {
		return next, versionNotSupported(next.spec.Properties.KubernetesVersion)
	}
	next.pools, refused = sub.draftListedPools(old, &next.clusterConfig, sent)
	return next, refused
}

func listedPools(doc object) ([]object, error) {
	listed, err := decode[struct{ AgentPoolProfiles []object }](child(doc, "properties"))
	return listed.AgentPoolProfiles, err
}

func (sub *Subscription) draftListedPools(old *cluster, config *clusterConfig, sent object) ([]poolDraft, *refusal) {
	profiles, err := listedPools(sent)
	if err != nil {
		return nil, invalidContent(err)
	}
	var drafts []poolDraft
	seen := map[string]bool{}
	for _, profile := range profiles {
		name := text(profile, "name")
		if seen[name] {
			return nil, invalidParameter("Agent pool name '%s' is used more than once.", name)
		}
		seen[name] = true
		var existing *pool
		if old != nil {
			if existing = old.findPool(name); existing == nil {
				return nil, badRequest("BadRequest", "A new agent pool was introduced. Adding agent pools to an existing "+
					"cluster is not allowed through managed cluster operations. "+
					"For agent pool specific change, please use per agent pool operations: https://aka.ms/agent-pool-rest-api")
			}
		}
		draft, refused := sub.draftPool(config, existing, name, profile)
		if refused != nil {
			return nil, refused
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

func (sub *Subscription) clusterDefaults(group, name string, sent object) object {
	location := regionName(text(sent, "location"))
	unique := strings.ReplaceAll(uuid.NewString(), "-", "")
	host := cmp.Or(text(sent, "properties.dnsPrefix"), text(sent, "properties.fqdnSubdomain"), name) + "-" + unique[:8]
	enabled := object{"enabled": true}
	properties := object{
		"kubernetesVersion":  sub.catalogue().defaultMinor(),
		"fqdn":               fmt.Sprintf("%s.hcp.%s.azmk8s.io", host, location),
		"azurePortalFQDN":    fmt.Sprintf("%s.portal.hcp.%s.azmk8s.io", host, location),
		"nodeResourceGroup":  fmt.Sprintf("MC_%s_%s_%s", group, name, location),
		"enableRBAC":         true,
		"supportPlan":        string(KubernetesOfficial),
		"networkProfile":     networkDefaults(child(sent, "properties.networkProfile")),
		"maxAgentPools":      maxPools,
		"autoUpgradeProfile": object{"nodeOSUpgradeChannel": "NodeImage"},
		"securityProfile":    object{},
		"storageProfile": object{
			"diskCSIDriver": enabled, "fileCSIDriver": enabled, "snapshotController": enabled,
		},
		"oidcIssuerProfile":         object{"enabled": false},
		"workloadAutoScalerProfile": object{},
		"resourceUID":               unique[8:],
		"metricsProfile":            object{"costAnalysis": object{"enabled": false}},
		"nodeProvisioningProfile":   object{"mode": "Manual", "defaultNodePools": "Auto"},
		"bootstrapProfile":          object{"artifactSource": "Direct"},
	}
	if lookup(sent, "properties.apiServerAccessProfile.enablePrivateCluster") == true {
		properties["privateFQDN"] = fmt.Sprintf("%s.privatelink.%s.azmk8s.io", host, location)
		properties["apiServerAccessProfile"] = object{"privateDNSZone": "system"}
	}
	return object{"kind": "Base", "sku": object{"name": "Base", "tier": "Free"}, "properties": properties}
}

func networkDefaults(sent object) object {
	serviceCIDR, podCIDR := cmp.Or(text(sent, "serviceCidr"), "10.0.0.0/16"),
		cmp.Or(text(sent, "podCidr"), "10.244.0.0/16")
	network := object{
		"networkPlugin": "azure", "networkPolicy": "none", "loadBalancerSku": "standard", "outboundType": "loadBalancer",
		"serviceCidr": serviceCIDR, "serviceCidrs": []any{serviceCIDR}, "dnsServiceIP": "10.0.0.10",
		"ipFamilies": []any{"IPv4"},
	}
	plugin := text(sent, "networkPlugin")
	if plugin == "" {
		network["networkPluginMode"] = "overlay"
	}
	if !strings.EqualFold(plugin, "kubenet") {
		network["networkDataplane"] = "azure"
	}
	if !strings.EqualFold(plugin, "azure") || text(sent, "networkPluginMode") != "" {
		network["podCidr"], network["podCidrs"] = podCIDR, []any{podCIDR}
	}
	if strings.EqualFold(cmp.Or(text(sent, "outboundType"), "loadBalancer"), "loadBalancer") {
		network["loadBalancerProfile"] = object{
			"managedOutboundIPs": object{"count": 1}, "backendPoolType": "nodeIPConfiguration",
		}
	}
	return network
}

// withIdentities adds the identities that AKS makes at once.
func (sub *Subscription) withIdentities(doc object, name string) object {
	switch strings.ToLower(text(doc, "identity.type")) {
	case "", "none":
		return doc
	case "systemassigned":
		doc = with(doc, "identity", merge(object{
			"principalId": uuid.NewString(), "tenantId": sub.TenantID,
		}, child(doc, "identity")))
	case "userassigned":
		assigned := object{}
		for id := range child(doc, "identity.userAssignedIdentities") {
			guid := uuid.NewSHA1(uuid.Nil, []byte(strings.ToLower(id))).String()
			respelt := strings.Replace(id, "/resourceGroups/", "/resourcegroups/", 1)
			assigned[respelt] = object{"clientId": guid, "principalId": guid}
		}
		doc = with(doc, "identity", object{"type": "UserAssigned", "userAssignedIdentities": assigned})
	}
	const routing = "properties.ingressProfile.webAppRouting"
	if lookup(doc, routing+".enabled") == true && lookup(doc, routing+".identity") == nil {
		doc = with(doc, routing+".identity", sub.newNodeIdentity(doc, "webapprouting-"+name))
	}
	return with(doc, "properties.servicePrincipalProfile", object{"clientId": "msi"})
}

// provisioned adds what a cluster shows only once it has been created.
func (cl *cluster) provisioned() {
	const kubelet, balancer = "properties.identityProfile.kubeletidentity",
		"properties.networkProfile.loadBalancerProfile"
	if cl.spec.hasManagedIdentity() && lookup(cl.doc, kubelet) == nil {
		cl.doc = with(cl.doc, kubelet, cl.sub.newNodeIdentity(cl.doc, cl.name+"-agentpool"))
	}
	balances := strings.EqualFold(cl.spec.Properties.NetworkProfile.OutboundType, "loadBalancer")
	if balances && lookup(cl.doc, balancer) != nil && lookup(cl.doc, balancer+".effectiveOutboundIPs") == nil {
		address := cl.sub.resourceID(cl.spec.Properties.NodeResourceGroup, "Microsoft.Network/publicIPAddresses",
			uuid.NewString())
		cl.doc = with(cl.doc, balancer+".effectiveOutboundIPs", []any{object{"id": address}})
	}
}

func (sub *Subscription) newNodeIdentity(doc object, name string) object {
	return object{
		"resourceId": sub.resourceID(text(doc, "properties.nodeResourceGroup"),
			"Microsoft.ManagedIdentity/userAssignedIdentities", name),
		"clientId": uuid.NewString(),
		"objectId": uuid.NewString(),
	}
}

// forced reports whether an upgrade that starts then skips Azure's checks. Without a time, the flag does nothing.
func (s *clusterSpec) forced(now time.Time) bool {
	override := s.Properties.UpgradeSettings.OverrideSettings
	return override.ForceUpgrade && override.Until.After(now)
}
