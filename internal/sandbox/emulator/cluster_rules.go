package emulator

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxNodeResourceGroup = 80
	maxIPRanges          = 200
)

var (
	clusterName = regexp.MustCompile(`^[A-Za-z0-9]([-_A-Za-z0-9]{0,61}[A-Za-z0-9])?$`)
	dnsPrefix   = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9]{0,52}[A-Za-z0-9])?$`)
	serviceTag  = regexp.MustCompile(`^AzureCloud(\.\w+)?$`) // Azure has many more.

	fixedClusterPaths = []string{
		"location", "properties.dnsPrefix", "properties.enableRBAC", "properties.nodeResourceGroup",
		"properties.linuxProfile.adminUsername", "properties.networkProfile.serviceCidr",
	}
)

func changeNotAllowed(property string) *refusal {
	return badRequest("PropertyChangeNotAllowed", "Changing property '%s' is not allowed.", property)
}

// checkCluster judges what a PUT would make of a cluster, new or not.
func (c *call) checkCluster(next clusterDraft) *refusal {
	spec := &next.spec
	if refused := cmp.Or(c.checkLinked(next), c.sub.checkTags(spec.Tags), checkIPRanges(spec), c.checkAddons(spec),
		c.checkFeatures(next)); refused != nil {
		return refused
	}
	if spec.Properties.SupportPlan == LongTermSupport && !strings.EqualFold(spec.SKU.Tier, "Premium") {
		return invalidParameter("Support plan %s needs the Premium tier.", LongTermSupport)
	}
	if c.cluster == nil {
		return cmp.Or(c.checkNewCluster(next), c.checkFirstPools(next))
	}
	return cmp.Or(c.checkClusterChange(next), c.checkClusterUpgrade(next), c.checkListedPools(next))
}

func (c *call) checkNewCluster(next clusterDraft) *refusal {
	properties := &next.spec.Properties
	network := properties.NetworkProfile
	switch {
	case !clusterName.MatchString(c.clusterName):
		return invalidParameter("The cluster name '%s' must be 1 to 63 letters, digits, hyphens or underscores, "+
			"and start and end with a letter or digit.", c.clusterName)
	case !dnsPrefix.MatchString(cmp.Or(properties.DNSPrefix, properties.FQDNSubdomain)):
		return invalidParameter("The value of parameter dnsPrefix is invalid: '%s' must be 1 to 54 letters, "+
			"digits or hyphens, and start and end with a letter or digit.", properties.DNSPrefix)
	case utf8.RuneCountInString(properties.NodeResourceGroup) > maxNodeResourceGroup:
		return invalidParameter("The length of the node resource group name '%s' is over the maximum of %d.",
			properties.NodeResourceGroup, maxNodeResourceGroup)
	case c.sub.hasGroup(properties.NodeResourceGroup):
		return invalidParameter("The node resource group '%s' exists already. AKS creates it.",
			properties.NodeResourceGroup)
	case strings.EqualFold(network.LoadBalancerSKU, "basic"):
		return invalidParameter("A cluster can no longer be created with the basic load balancer.")
	case strings.EqualFold(network.OutboundType, "userDefinedRouting") &&
		slices.ContainsFunc(next.pools, func(d poolDraft) bool {
			return d.spec.VnetSubnetID == ""
		}):
		return invalidParameter("The outbound type userDefinedRouting needs a vnetSubnetID on every agent pool.")
	case !next.spec.hasManagedIdentity() && (properties.ServicePrincipalProfile.ClientID == "" || next.secret == ""):
		return invalidParameter(
			"Required parameter servicePrincipalProfile is missing (null). Give it with its secret, or give an identity.")
	case strings.EqualFold(network.NetworkPolicy, "azure") && strings.EqualFold(network.NetworkPlugin, "kubenet"):
		return invalidParameter("Network policy azure needs the network plugin azure.")
	case !c.sub.catalogue().usable(properties.SupportPlan).has(next.version):
		return versionNotSupported(properties.KubernetesVersion)
	}
	return nil
}

// hasGroup counts the clusters' node resource groups too.
func (sub *Subscription) hasGroup(name string) bool {
	for _, cl := range sub.clusters {
		if strings.EqualFold(cl.spec.Properties.NodeResourceGroup, name) {
			return true
		}
	}
	return sub.groups[strings.ToLower(name)] != nil
}

func (c *call) checkFirstPools(next clusterDraft) *refusal {
	if len(next.pools) == 0 {
		return invalidParameter("Required parameter agentPoolProfiles is missing (null).")
	}
	for _, draft := range next.pools {
		if refused := cmp.Or(c.checkPool(&next.spec, nil, draft), checkSkew(draft.version, next.version)); refused != nil {
			return refused
		}
		if draft.version != next.version {
			return notAllPoolVersions("In a new cluster, agent pool " + draft.name +
				" must have the control plane's version.")
		}
	}
	if !slices.ContainsFunc(next.pools, func(d poolDraft) bool { return d.spec.Mode == systemMode }) {
		return badRequest("MustDefineAtLeastOneSystemPool", "Must define at least one system pool.")
	}
	return checkPoolSet(nil, next.pools)
}

func (c *call) checkClusterChange(next clusterDraft) *refusal {
	cl := c.cluster
	if path := firstChange(cl.doc, next.doc, fixedClusterPaths...); path != "" {
		return changeNotAllowed(strings.TrimPrefix(path, "properties."))
	}
	if !next.spec.hasManagedIdentity() && next.secret != cl.secret {
		return changeNotAllowed("servicePrincipalProfile.secret")
	}
	if len(child(next.doc, "identity.userAssignedIdentities")) > 1 {
		return invalidParameter("A cluster can have only one user-assigned identity.")
	}
	return cl.checkNetworkChange(next)
}

func (c *call) checkListedPools(next clusterDraft) *refusal {
	for _, draft := range next.pools {
		old := c.cluster.findPool(draft.name)
		if refused := c.checkPool(&next.spec, old, draft); refused != nil {
			return refused
		}
		if c.sub.settings.RefusePoolEditsInCluster && old.editedBy(draft) {
			return badRequest("BadRequest",
				"Agent pool %s was changed. Updating agent pools is not allowed through managed cluster operations. "+
					"For agent pool specific change, please use per agent pool operations: https://aka.ms/agent-pool-rest-api",
				draft.name)
		}
	}
	return checkPoolSet(c.cluster.pools, next.pools)
}

func checkIPRanges(spec *clusterSpec) *refusal {
	access := spec.Properties.APIServerAccessProfile
	switch {
	case len(access.AuthorizedIPRanges) > maxIPRanges:
		return invalidParameter("A cluster can have at most %d authorizedIPRanges.", maxIPRanges)
	case len(access.AuthorizedIPRanges) > 0 && access.EnablePrivateCluster:
		return invalidParameter("A private cluster cannot have authorizedIPRanges.")
	}
	for _, ipRange := range access.AuthorizedIPRanges {
		_, notPrefix := netip.ParsePrefix(ipRange)
		_, notAddress := netip.ParseAddr(ipRange)
		if notPrefix != nil && notAddress != nil && !serviceTag.MatchString(ipRange) {
			return invalidParameter("'%s' in authorizedIPRanges is not an IP address, a CIDR range or a service tag.",
				ipRange)
		}
	}
	return nil
}
