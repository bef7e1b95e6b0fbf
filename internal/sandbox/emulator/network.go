package emulator

import (
	"net/netip"
	"slices"
	"strings"
)

const (
	networkPath  = "properties.networkProfile"
	balancerPath = networkPath + ".loadBalancerProfile"
	noProxyPath  = "properties.httpProxyConfig.noProxy"
	dnsZonePath  = "properties.apiServerAccessProfile.privateDNSZone"
)

// withEgress drops what a request has replaced with another way out of the cluster.
func withEgress(doc, sent object) (object, *refusal) {
	managed, _ := lookup(sent, balancerPath+".managedOutboundIPs.count").(float64)
	own := canonical(lookup(sent, balancerPath+".outboundIPs.publicIPs"))+
		canonical(lookup(sent, balancerPath+".outboundIPPrefixes.publicIPPrefixes")) != ""
	switch outbound := text(doc, networkPath+".outboundType"); {
	case own && managed > 0:
		return nil, badRequest("InvalidLoadBalancerProfile",
			"Load balancer profile must specify one of ManagedOutboundIPs, OutboundIPPrefixes and OutboundIPs.")
	case outbound != "" && !strings.EqualFold(outbound, "loadBalancer") && (own || managed > 0):
		return nil, badRequest("InvalidLoadBalancerProfile", "The outbound type %s takes no outbound IPs.", outbound)
	case outbound != "" && !strings.EqualFold(outbound, "loadBalancer"):
		return without(doc, balancerPath+".managedOutboundIPs", balancerPath+".effectiveOutboundIPs"), nil
	case own:
		doc = without(doc, balancerPath+".managedOutboundIPs")
	case managed > 0:
		doc = without(doc, balancerPath+".outboundIPs", balancerPath+".outboundIPPrefixes")
	}
	return without(doc, networkPath+".natGatewayProfile"), nil
}

// withPodRanges keeps the list of pod ranges in step with the single one.
func withPodRanges(doc, sent object) (object, *refusal) {
	single := text(sent, networkPath+".podCidr")
	listed, _ := lookup(sent, networkPath+".podCidrs").([]any)
	switch {
	case single == "" || slices.Contains(listed, any(single)):
		return doc, nil
	case len(listed) > 0:
		return nil, invalidParameter("The podCidr %s is not one of the podCidrs.", single)
	}
	return with(doc, networkPath+".podCidrs", []any{single}), nil
}

// withOwnAddresses adds what Azure never sends through a proxy. The last is the range of the nodes' network.
func withOwnAddresses(doc object) object {
	if lookup(doc, "properties.httpProxyConfig") == nil {
		return doc
	}
	entries, _ := lookup(doc, noProxyPath).([]any)
	for _, own := range []string{
		"localhost", "127.0.0.1", "168.63.129.16", "169.254.169.254", "konnectivity", text(doc, "properties.fqdn"),
		text(doc, networkPath+".podCidr"), text(doc, networkPath+".serviceCidr"), "10.224.0.0/12",
	} {
		if own != "" && !slices.Contains(entries, any(own)) {
			entries = append(slices.Clip(entries), own)
		}
	}
	return with(doc, noProxyPath, entries)
}

// checkNetworkChange has the limits that Azure documents. It does not document its codes for them.
func (cl *cluster) checkNetworkChange(next clusterDraft) *refusal {
	was, is := cl.spec.Properties.NetworkProfile, next.spec.Properties.NetworkProfile
	changes := func(path string) bool { return firstChange(cl.doc, next.doc, path) != "" }
	hasEngine := func(policy string) bool { return policy != "" && !strings.EqualFold(policy, "none") }
	oldPods, _ := netip.ParsePrefix(text(cl.doc, networkPath+".podCidr"))
	newPods, _ := netip.ParsePrefix(text(next.doc, networkPath+".podCidr"))
	grows := was.NetworkPluginMode != "" && newPods.Bits() < oldPods.Bits() && newPods.Contains(oldPods.Addr())
	switch {
	case changes(overlayPath) && (hasEngine(was.NetworkPolicy) || hasEngine(is.NetworkPolicy)):
		return badRequest("BadRequest", "A cluster with a network policy engine cannot be updated to overlay.")
	case changes(dnsZonePath) && !strings.EqualFold(text(next.doc, dnsZonePath), "none"):
		return changeNotAllowed("apiServerAccessProfile.privateDNSZone")
	case changes(networkPath+".loadBalancerSku") && strings.EqualFold(is.LoadBalancerSKU, "basic"):
		return changeNotAllowed("networkProfile.loadBalancerSku")
	case changes(networkPath+".podCidr") && !changes(overlayPath) && !grows:
		return changeNotAllowed("networkProfile.podCidr")
	case changes("properties.apiServerAccessProfile.enablePrivateCluster") &&
		lookup(next.doc, "properties.apiServerAccessProfile.enableVnetIntegration") != true:
		return changeNotAllowed("apiServerAccessProfile.enablePrivateCluster")
	}
	return nil
}
