package plan

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/settings"
)

// These checks refuse only what Azure certainly refuses, and only values that
// are new: what Azure has already, or an earlier spec settled with, passes.
//
// Several texts here keep fragments of aks-operator's and Azure's, which
// Rancher's acceptance tests and people's alerts match on.

const (
	needsSystemPool  = "at least one NodePool with mode System is required"
	windowsOnKubenet = "node pool [%s]: windows node pools are not currently supported with kubenet, " +
		"since Azure needs the azure network plugin for them"
	groupRule = "must be up to 90 letters, digits and the signs -_.(), and not end in a full stop"
)

var (
	clusterNamePattern = regexp.MustCompile(`^[a-zA-Z0-9]([-_a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$`)
	groupPattern       = regexp.MustCompile(`^[-_.()\pL\pM\pN]{0,89}[-_()\pL\pM\pN]$`)
	dnsPrefixPattern   = regexp.MustCompile(`^[a-zA-Z0-9]([-a-zA-Z0-9]{0,52}[a-zA-Z0-9])?$`)
	serviceTagPattern  = regexp.MustCompile(`^[A-Z]\w*(\.\w+)*$`)
)

func (p *failures) unless(ok bool, format string, args ...any) {
	if !ok {
		p.add(failure.Refused(format, args...))
	}
}

func (p *failures) require(set bool, field, label string) {
	p.unless(set, "field [%s] must be provided for cluster %s config", field, label)
}

func (p *failures) oneOf(what, value string, choices []string) {
	p.unless(value == "" || slices.Contains(choices, value), "invalid %s value [%s]: use one of %s",
		what, value, strings.Join(choices, ", "))
}

// Validate returns every problem that shows without asking Azure. A spec that is
// not imported is judged as that of a new cluster.
func Validate(name string, spec api.Spec, set *settings.Document) []string {
	var p failures
	label, spec := Label(name, spec), underProperties(aks.Normalize(spec), set.Cluster())
	if spec.Imported {
		p.checkForm(spec, label, nil)
	} else {
		p.checkCreation(spec, label)
	}
	return append(CheckReference(name, spec), collect.Map(p, (*failure.Failure).Error)...)
}

// CheckReference returns the problems that keep a spec from naming a cluster.
func CheckReference(name string, spec api.Spec) []string {
	var p failures
	label := Label(name, spec)
	p.require(spec.ResourceLocation != "", "resourceLocation", label)
	p.require(spec.ResourceGroup != "", "resourceGroup", label)
	p.require(spec.ClusterName != "", "clusterName", label)
	p.require(spec.AzureCredentialSecret != "", "azureCredentialSecret", label)
	p.unless(spec.ClusterName == "" || clusterNamePattern.MatchString(spec.ClusterName),
		"clusterName %q must be up to 63 letters, digits, hyphens and underscores, with a letter or digit at each end",
		spec.ClusterName)
	p.unless(spec.ResourceGroup == "" || groupPattern.MatchString(spec.ResourceGroup), "resourceGroup %q %s",
		spec.ResourceGroup, groupRule)
	return p.texts()
}

// givenValues returns the versions, modes and tag names that the edit did not bring in.
func (sit *situation) givenValues() []string {
	values := []string{sit.Observed.KubernetesVersion}
	for _, pool := range sit.Observed.Pools {
		values = append(values, pool.OrchestratorVersion, pool.Mode)
	}
	if sit.Record.Settled != nil {
		values = append(append(values, sit.base.KubernetesVersion), collect.Keys(sit.base.Tags)...)
		for _, pool := range sit.base.NodePools {
			values = append(values, pool.OrchestratorVersion, pool.Mode)
		}
	}
	return values
}

// checkForm holds for every spec, but lets the given values pass.
func (p *failures) checkForm(spec api.Spec, label string, given []string) {
	version := func(field, v string) {
		p.unless(v == "" || aks.VersionOf(v).Valid() || slices.Contains(given, v),
			"%s %q is not a version such as 1.33 or 1.33.5", field, v)
	}
	version("kubernetesVersion", spec.KubernetesVersion)
	for i, pool := range spec.NodePools {
		p.require(pool.Name != "", "NodePool.Name", label)
		p.unless(i == 0 || pool.Name == "" || pool.Name != spec.NodePools[i-1].Name,
			"nodePool names must be unique within the %s cluster: it cannot have multiple nodepools with name %s",
			label, pool.Name)
		version("orchestratorVersion of node pool ["+pool.Name+"]", pool.OrchestratorVersion)
		if !slices.Contains(given, pool.Mode) {
			p.oneOf("node pool ["+pool.Name+"] mode", pool.Mode, aks.PoolModes)
		}
	}
	seen := map[string]string{}
	for _, key := range collect.Keys(spec.Tags) {
		other, twice := seen[strings.ToLower(key)]
		p.unless(!twice || slices.Contains(given, key) && slices.Contains(given, other),
			"tags %q and %q are one tag to Azure, which ignores case", other, key)
		seen[strings.ToLower(key)] = key
	}
}

func (p *failures) checkCreation(spec api.Spec, label string) {
	p.checkForm(spec, label, nil)
	p.require(spec.DNSPrefix != "", "dnsPrefix", label)
	p.unless(spec.DNSPrefix == "" || dnsPrefixPattern.MatchString(spec.DNSPrefix),
		"dnsPrefix %q must be up to 54 letters, digits and hyphens, with a letter or digit at each end", spec.DNSPrefix)

	controlPlane := aks.VersionOf(spec.KubernetesVersion)
	for _, pool := range spec.NodePools {
		p.checkNewPool(pool, label)
		p.unless(pool.OSType != aks.Windows || cmp.Or(spec.NetworkPlugin, kubenet) != kubenet, windowsOnKubenet, pool.Name)
		v := aks.VersionOf(pool.OrchestratorVersion)
		p.unless(!controlPlane.Valid() || !controlPlane.Below(v), "%v", incompatible(pool.Name, v, controlPlane))
	}
	system := func(pool api.NodePool) bool { return pool.Mode == api.ModeSystem }
	p.unless(slices.ContainsFunc(spec.NodePools, system), needsSystemPool)
	if isTrue(spec.Monitoring) {
		p.checkWorkspace(spec, api.Spec{})
	}
	p.checkNetwork(spec, label)
	p.checkTags(spec.Tags, nil)
	p.checkIPRanges(spec.AuthorizedIPRanges, nil, isTrue(spec.PrivateCluster))
}

func (p *failures) checkNetwork(spec api.Spec, label string) {
	p.oneOf("network plugin", spec.NetworkPlugin, aks.NetworkPlugins)
	p.oneOf("network policy", spec.NetworkPolicy, aks.NetworkPolicies)
	p.oneOf("outbound type", spec.OutboundType, aks.OutboundTypes)
	p.oneOf("load balancer SKU", spec.LoadBalancerSKU, aks.BalancerSKUs)

	p.unless(spec.LoadBalancerSKU != "basic",
		"Azure no longer creates clusters with the basic load balancer: set loadBalancerSku to standard")
	p.unless(spec.NetworkPolicy != "azure" || spec.NetworkPlugin == "azure",
		"azure network policy can be used only with Azure CNI network plugin")
	placed := spec.Subnet != "" ||
		!slices.ContainsFunc(spec.NodePools, func(pool api.NodePool) bool { return pool.VnetSubnetID == "" })
	p.unless(spec.OutboundType != "userDefinedRouting" || placed,
		"user-defined routing needs an existing subnet: set virtualNetwork and subnet")
	if spec.VirtualNetwork != "" || spec.Subnet != "" {
		p.require(spec.VirtualNetwork != "", "virtualNetwork", label)
		p.require(spec.Subnet != "", "subnet", label)
	}

	_, err := netip.ParsePrefix(spec.PodCIDR)
	sent := cmp.Or(spec.NetworkPlugin, kubenet) == kubenet // No other plugin is sent the range.
	p.unless(spec.PodCIDR == "" || err == nil || !sent, "podCidr %q is not a range such as 10.244.0.0/16",
		spec.PodCIDR)
	services, err := netip.ParsePrefix(spec.ServiceCIDR)
	p.unless(spec.ServiceCIDR == "" || err == nil, "serviceCidr %q is not a range such as 10.0.0.0/16", spec.ServiceCIDR)
	dns, err := netip.ParseAddr(spec.DNSServiceIP)
	p.unless(spec.DNSServiceIP == "" || err == nil && (!services.IsValid() || services.Contains(dns)),
		"dnsServiceIp %q is not an address inside serviceCidr", spec.DNSServiceIP)
}

func (p *failures) checkTags(tags, live map[string]string) {
	p.unless(len(tags) <= max(50, len(live)), "the cluster would have %d tags, and Azure allows 50", len(tags))
	for _, key := range collect.Keys(tags) {
		old, known := live[key]
		p.unless(known || key != "" && utf8.RuneCountInString(key) <= 512 && !strings.ContainsAny(key, `<>%&\?/`),
			`tag name %q must be 1 to 512 characters, without < > %% & \ ? /`, key)
		p.unless(old == tags[key] || utf8.RuneCountInString(tags[key]) <= 256, "the value of tag %q is over 256 characters",
			key)
	}
}

func (p *failures) checkIPRanges(ranges, live []string, private bool) {
	p.unless(len(ranges) == 0 || len(live) > 0 || !private, "authorizedIpRanges cannot be used with a private cluster")
	p.unless(len(ranges) <= 200 || len(live) > 200, "authorizedIpRanges has %d entries, and Azure allows 200",
		len(ranges))
	for _, r := range ranges {
		_, err := netip.ParsePrefix(r)
		p.unless(err == nil || serviceTagPattern.MatchString(r) || slices.Contains(live, r),
			"authorizedIpRanges: %q is not an address or a range such as 203.0.113.0/24, "+
				"nor a service tag such as AzureCloud", r)
	}
}

// CheckTags says what Azure would refuse of the tags that a change sets, whatever the cluster.
func CheckTags(tags map[string]*string) error {
	var p failures
	set := map[string]string{}
	for key, value := range tags {
		set[key] = ptr.Deref(value, "")
	}
	p.checkTags(set, nil)
	return p.orNil()
}

// CheckIPRanges is [CheckTags] for authorized IP ranges.
func CheckIPRanges(ranges []string) error {
	var p failures
	p.checkIPRanges(ranges, nil, false)
	return p.orNil()
}

func (p failures) orNil() error {
	if len(p) == 0 {
		return nil
	}
	return p.failure()
}
