package lifecycle_test

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// clusterChange is an edit of a cluster that was imported as seed has it.
type clusterChange struct {
	seed string
	edit func(*api.Spec)
	// want is what Azure must have afterwards, or a part of the refusal.
	want string
}

func inNetwork(profile string) string { return `{"properties":{"networkProfile":{` + profile + `}}}` }

func inAccess(profile string) string {
	return `{"properties":{"apiServerAccessProfile":{` + profile + `}}}`
}

func assigned(name string) string {
	return `{"identity":{"type":"UserAssigned","userAssignedIdentities":{"` +
		strings.Replace(identityID, "/resourceGroups/", "/resourcegroups/", 1) + name + `":{}}}}`
}

func policyEngine(name string) func(*api.Spec) { return func(s *api.Spec) { s.NetworkPolicy = name } }

const (
	onOverlay = `"networkPlugin":"azure","networkPluginMode":"overlay","podCidr":"10.244.0.0/18"`
	private   = `"enablePrivateCluster":true`
)

func TestFieldsThatAzureChangesAfterCreationAreChangedOnceApproved(t *testing.T) {
	useIdentity := func(s *api.Spec) { s.UserAssignedIdentity = identityID + "b" }
	eachVariant(t, rig.InProcess, map[string]clusterChange{
		"a policy engine":  {`{}`, policyEngine("calico"), inNetwork(`"networkPolicy":"calico"`)},
		"no policy engine": {inNetwork(`"networkPolicy":"calico"`), policyEngine("none"), inNetwork(`"networkPolicy":"none"`)},
		"a NAT gateway": {
			`{}`, func(s *api.Spec) { s.OutboundType = "managedNATGateway" },
			inNetwork(`"outboundType":"managedNATGateway","loadBalancerProfile":{"managedOutboundIPs":null}`),
		},
		"no private zone":  {inAccess(private), func(s *api.Spec) { s.PrivateDNSZone = "none" }, inAccess(`"privateDNSZone":"none"`)},
		"a first identity": {`{}`, useIdentity, assigned("b")},
		"another identity": {assigned("a"), useIdentity, assigned("b")},
		"no service principal": {
			`{"properties":{"servicePrincipalProfile":{"clientId":"a","secret":"b"}}}`,
			func(s *api.Spec) { s.ManagedIdentity = new(true) }, `{"identity":{"type":"SystemAssigned"}}`,
		},
		"an SSH key": {
			`{"properties":{"linuxProfile":{"adminUsername":"boss","ssh":{"publicKeys":[{"keyData":"ssh-rsa AAAA"}]}}}}`,
			func(s *api.Spec) { s.SSHPublicKey = "ssh-rsa BBBB" },
			`{"properties":{"linuxProfile":{"adminUsername":"boss","ssh":{"publicKeys":[{"keyData":"ssh-rsa BBBB"}]}}}}`,
		},
		"a standard load balancer": {
			inNetwork(`"loadBalancerSku":"basic"`), func(s *api.Spec) { s.LoadBalancerSKU = "Standard" },
			inNetwork(`"loadBalancerSku":"standard"`),
		},
		"more pods": {inNetwork(onOverlay), func(s *api.Spec) { s.PodCIDR = "10.244.0.0/16" }, inNetwork(`"podCidrs":["10.244.0.0/16"]`)},
		"a private API server": {
			inAccess(`"enableVnetIntegration":true`), func(s *api.Spec) { s.PrivateCluster = new(true) }, inAccess(private),
		},
	}, func(_ *testing.T, c *cluster, change clusterChange) {
		c.startImported(change.seed)
		c.Annotate(api.AnnotationApproval, "required")
		c.Edit(change.edit)
		c.WaitEnd(api.OutcomeWaiting)
		c.ExpectWrites()
		c.Annotate(api.AnnotationApprove, c.WaitHeld().Hash)
		c.expectCalm("PutCluster")
		c.expectInAzure("", change.want)
	})
}

func TestADirectionThatAzureRefusesIsRefusedWithItsReason(t *testing.T) {
	eachVariant(t, rig.InProcess, map[string]clusterChange{
		"a private zone": {
			inAccess(private + `,"privateDNSZone":"none"`), func(s *api.Spec) { s.PrivateDNSZone = "system" }, "only to none",
		},
		"a basic load balancer": {`{}`, func(s *api.Spec) { s.LoadBalancerSKU = "basic" }, "only from basic to standard"},
		"other pods":            {inNetwork(onOverlay), func(s *api.Spec) { s.PodCIDR = "10.9.0.0/16" }, "a larger range"},
		"a private API server":  {`{}`, func(s *api.Spec) { s.PrivateCluster = new(true) }, "enableVnetIntegration"},
		"cilium alone":          {`{}`, policyEngine("cilium"), "networkDataplane"},
		"another plugin":        {`{}`, func(s *api.Spec) { s.NetworkPlugin = "azure" }, "networkPluginMode"},
	}, func(_ *testing.T, c *cluster, change clusterChange) {
		c.startImported(change.seed)
		c.Edit(change.edit)
		c.waitError(api.OutcomeRefused, change.want)
		c.ExpectWrites()
	})
}

func TestADefaultOfRanchersFormDoesNotChangeTheWayOut(t *testing.T) {
	eachAzure(t, rig.OnServers, func(_ *testing.T, c *cluster) {
		c.startImported(inNetwork(`"outboundType":"managedNATGateway"`))
		c.Edit(func(s *api.Spec) { s.OutboundType = "LoadBalancer" })
		c.waitForPerson("Rancher's form", "change outboundType")
		c.ExpectWrites()
	})
}

func TestAClusterWithAPolicyEngineMovesToOverlay(t *testing.T) {
	const overlay = "cluster: {networkProfile: {networkPluginMode: overlay}}"
	eachVariant(t, rig.InProcess, map[string]func(*cluster){
		"the engine is removed and added again": func(c *cluster) {
			c.Annotate(api.AnnotationSettings, overlay)
			c.waitError(api.OutcomeRefused, "calico", "Set networkPolicy to none")
			c.ExpectWrites()
			c.Edit(policyEngine("none"))
			c.expectCalm("PutCluster", "PutCluster")
			c.Edit(policyEngine("calico"))
			c.expectCalm("PutCluster", "PutCluster", "PutCluster")
			c.expectInAzure("", inNetwork(`"networkPluginMode":"overlay","networkPolicy":"calico"`))
		},
		"one edit names the next engine": func(c *cluster) {
			c.Annotate(api.AnnotationPaused, "true")
			c.Annotate(api.AnnotationSettings, overlay)
			c.Edit(policyEngine("azure"))
			c.WaitEnd(api.OutcomeWaiting)
			c.Annotate(api.AnnotationPaused, "")
			c.expectCalm("PutCluster", "PutCluster", "PutCluster")
			c.expectInAzure("", inNetwork(`"networkPluginMode":"overlay","networkPolicy":"azure"`))
		},
		"Cilium replaces it": func(c *cluster) {
			c.applySettings("cluster: {networkProfile: {networkPluginMode: overlay, networkDataplane: cilium}}",
				"PutCluster", "PutCluster", "PutCluster")
			c.expectInAzure("", inNetwork(`"networkPluginMode":"overlay","networkPolicy":"cilium"`))
		},
	}, func(_ *testing.T, c *cluster, play func(*cluster)) {
		c.Spec.NetworkPolicy = "calico"
		c.start()
		play(c)
	})
}
