package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const credentialKeyPrefix = "azurecredentialConfig-"

var workspaceID = regexp.MustCompile(`(?i)/resourcegroups/([^/]+)/.*/workspaces/([^/]+)$`)

// armCluster is what Rancher reads of an ARM managedCluster.
type armCluster struct {
	Tags     map[string]string
	Identity *struct {
		UserAssignedIdentities map[string]struct{}
	}
	Properties struct {
		KubernetesVersion, DNSPrefix *string
		AgentPoolProfiles            []armPool
		NetworkProfile               struct {
			NetworkPlugin, NetworkPolicy, OutboundType, LoadBalancerSKU *string
			DNSServiceIP, ServiceCIDR, PodCIDR                          *string
		}
		LinuxProfile struct {
			AdminUsername *string
			SSH           struct{ PublicKeys []struct{ KeyData *string } }
		}
		AddonProfiles map[string]struct {
			Enabled *bool
			Config  map[string]string
		}
		APIServerAccessProfile struct {
			EnablePrivateCluster *bool
			PrivateDNSZone       *string
			AuthorizedIPRanges   *[]string
		}
	}
}

// armPool relies on a pool's keys being the same in ARM and in a spec.
type armPool struct {
	NodePool

	ProvisioningState string
	UpgradeSettings   struct{ MaxSurge *string }
}

// readUpstream asks Azure about the cluster that spec names, with its credential.
func (r *Rancher) readUpstream(ctx context.Context, spec *Spec) (*Spec, error) {
	body, environment, err := r.readAzure(ctx, spec)
	if err != nil {
		return nil, err
	}
	return upstreamSpec(body, spec, environment)
}

// isStopped stands in for the health syncer's attempt to reach the cluster.
func (r *Rancher) isStopped(ctx context.Context, spec *Spec) bool {
	var cluster struct {
		Properties struct {
			ProvisioningState string
			PowerState        struct{ Code string }
		}
	}
	body, _, err := r.readAzure(ctx, spec)
	return err == nil && json.Unmarshal(body, &cluster) == nil &&
		(cluster.Properties.PowerState.Code == "Stopped" || cluster.Properties.ProvisioningState == "Stopping")
}

func (r *Rancher) credential(ctx context.Context, reference string) (*corev1.Secret, error) {
	namespace, name, _ := strings.Cut(reference, ":")
	secret, err := r.core.Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("couldn't find secret [%s] in namespace [%s]", name, namespace)
	}
	return secret, nil
}

func (r *Rancher) readAzure(ctx context.Context, spec *Spec) (body []byte, environment string, _ error) {
	secret, err := r.credential(ctx, spec.AzureCredentialSecret)
	if err != nil {
		return nil, "", err
	}
	subscription := string(secret.Data[credentialKeyPrefix+"subscriptionId"])
	if subscription == "" {
		return nil, "", fmt.Errorf("field [%ssubscriptionId] must be provided in cloud credential", credentialKeyPrefix)
	}
	body, found := r.opts.Azure(subscription, spec.ResourceGroup, spec.ClusterName)
	if !found {
		return nil, "", fmt.Errorf("ResourceNotFound: no cluster %s in resource group %s",
			spec.ClusterName, spec.ResourceGroup)
	}
	return body, string(secret.Data[credentialKeyPrefix+"environment"]), nil
}

// upstreamSpec describes an ARM cluster as Rancher does. Values keep Azure's
// spelling. The virtual network, subnet, Docker bridge and node resource group
// are never filled in, nor is the flag of an add-on that Azure does not list.
func upstreamSpec(body []byte, spec *Spec, environment string) (*Spec, error) {
	var arm armCluster
	if err := json.Unmarshal(body, &arm); err != nil {
		return nil, fmt.Errorf("read Azure's answer: %w", err)
	}
	properties := arm.Properties
	if properties.KubernetesVersion == nil {
		return nil, fmt.Errorf("cannot detect cluster [%s] upstream kubernetes version", spec.ClusterName)
	}
	network, access := properties.NetworkProfile, properties.APIServerAccessProfile
	upstream := &Spec{
		Imported:               spec.Imported,
		ResourceLocation:       spec.ResourceLocation,
		ResourceGroup:          spec.ResourceGroup,
		ClusterName:            spec.ClusterName,
		AzureCredentialSecret:  spec.AzureCredentialSecret,
		KubernetesVersion:      properties.KubernetesVersion,
		DNSPrefix:              properties.DNSPrefix,
		Tags:                   arm.Tags,
		NetworkPlugin:          network.NetworkPlugin,
		NetworkPolicy:          network.NetworkPolicy,
		OutboundType:           network.OutboundType,
		LoadBalancerSKU:        network.LoadBalancerSKU,
		DNSServiceIP:           network.DNSServiceIP,
		ServiceCIDR:            network.ServiceCIDR,
		PodCIDR:                network.PodCIDR,
		LinuxAdminUsername:     properties.LinuxProfile.AdminUsername,
		PrivateCluster:         cmp.Or(access.EnablePrivateCluster, new(false)),
		PrivateDNSZone:         access.PrivateDNSZone,
		AuthorizedIPRanges:     cmp.Or(access.AuthorizedIPRanges, &[]string{}),
		HTTPApplicationRouting: properties.AddonProfiles["httpApplicationRouting"].Enabled,
		ManagedIdentity:        new(arm.Identity != nil),
	}
	upstream.BaseURL, upstream.AuthBaseURL = endpoints(environment)
	if upstream.Tags == nil {
		upstream.Tags = map[string]string{}
	}
	if keys := properties.LinuxProfile.SSH.PublicKeys; len(keys) > 0 {
		upstream.SSHPublicKey = keys[0].KeyData
	}
	if arm.Identity != nil {
		for id := range arm.Identity.UserAssignedIdentities { // AKS allows one.
			upstream.UserAssignedIdentity = &id
		}
	}
	for _, pool := range properties.AgentPoolProfiles {
		upstream.NodePools = append(upstream.NodePools, pool.upstream(spec))
	}

	// Rancher knows only this spelling, and overlooks the portal's "omsagent".
	monitoring := properties.AddonProfiles["omsAgent"]
	upstream.Monitoring = monitoring.Enabled
	if ptr.Deref(monitoring.Enabled, false) && monitoring.Config != nil {
		parts := workspaceID.FindStringSubmatch(monitoring.Config["logAnalyticsWorkspaceResourceID"])
		if parts == nil {
			return nil, errors.New("OMS Agent configuration workspace was not found")
		}
		upstream.LogAnalyticsWorkspaceGroup, upstream.LogAnalyticsWorkspaceName = &parts[1], &parts[2]
	}
	return upstream, nil
}

func (p armPool) upstream(spec *Spec) NodePool {
	pool := p.NodePool
	pool.MaxSurge = p.UpgradeSettings.MaxSurge
	if pool.EnableAutoScaling == nil {
		pool.MinCount, pool.MaxCount = nil, nil
	}
	// A count that moves by itself would rewrite the spec at every refresh.
	if pool.Name != nil && (p.ProvisioningState != "Succeeded" || ptr.Deref(pool.EnableAutoScaling, false)) {
		if listed := spec.Pool(*pool.Name); listed != nil {
			pool.Count = listed.Count
		}
	}
	return pool
}

// endpoints returns a cloud's ARM and login URLs. An unknown name is the public cloud.
func endpoints(environment string) (base, auth *string) {
	switch environment {
	case "AzureChinaCloud":
		return new("https://management.chinacloudapi.cn/"), new("https://login.chinacloudapi.cn/")
	case "AzureUSGovernmentCloud":
		return new("https://management.usgovcloudapi.net/"), new("https://login.microsoftonline.us/")
	default:
		return new("https://management.azure.com/"), new("https://login.microsoftonline.com/")
	}
}
