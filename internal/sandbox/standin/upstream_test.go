package standin

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const fullCluster = `{
  "tags": {"team": "shop", "empty": ""},
  "identity": {"type": "UserAssigned", "userAssignedIdentities": {"/ids/me": {"clientId": "x"}}},
  "properties": {
    "kubernetesVersion": "1.33", "currentKubernetesVersion": "1.33.5", "dnsPrefix": "shop",
        "nodeResourceGroup": "MC_shop",
    "networkProfile": {"networkPlugin": "azure", "networkPolicy": "none", "outboundType": "loadBalancer",
        "loadBalancerSku": "standard",
      "dnsServiceIP": "10.0.0.10", "serviceCidr": "10.0.0.0/16", "podCidr": "10.244.0.0/16"},
    "linuxProfile": {"adminUsername": "azureuser", "ssh": {"publicKeys": [{"keyData": "ssh-rsa A"}]}},
    "apiServerAccessProfile": {"enablePrivateCluster": true, "privateDNSZone": "system",
        "authorizedIPRanges": ["192.0.2.0/24"]},
    "addonProfiles": {
      "httpApplicationRouting": {"enabled": false, "config": null},
      "omsAgent": {"enabled": true,
          "config": {"logAnalyticsWorkspaceResourceID":
              "/subscriptions/s/resourceGroups/Logs/providers/Microsoft.OperationalInsights/workspaces/ws"}}},
    "agentPoolProfiles": [
      {"name": "still", "count": 5, "provisioningState": "Succeeded", "maxPods": 110,
          "vmSize": "Standard_DS2_v2", "osDiskSizeGB": 128,
       "osDiskType": "Managed", "osType": "Linux", "mode": "System", "orchestratorVersion": "1.33",
           "availabilityZones": ["2", "1"],
       "upgradeSettings": {"maxSurge": "10%"}, "enableAutoScaling": false, "vnetSubnetID": "/subnets/a",
       "nodeLabels": {"a": "b"}, "nodeTaints": ["k=v:NoSchedule"]},
      {"name": "auto", "count": 5, "provisioningState": "Succeeded", "enableAutoScaling": true, "minCount": 1,
          "maxCount": 9},
      {"name": "busy", "count": 5, "provisioningState": "Upgrading"},
      {"name": "foreign", "count": 5, "provisioningState": "Creating"}]}}`

const bareCluster = `{"properties": {"kubernetesVersion": "1.33.5", "addonProfiles": {"omsagent": {"enabled": true}}}}`

func parseSpec(t *testing.T, text string) *Spec {
	t.Helper()
	var spec Spec
	must(t, yaml.UnmarshalStrict([]byte(text), &spec))
	return &spec
}

func TestUpstreamSpecDescribesEveryField(t *testing.T) {
	t.Parallel()
	const identity = "imported: true\nresourceLocation: East US\nresourceGroup: g\nclusterName: " +
		"shop\nazureCredentialSecret: a:b\n"
	spec := parseSpec(t, identity+"nodePools: [{name: still, count: 1}, {name: auto, count: 2}, {name: busy, count: 3}]")
	want := parseSpec(t, identity+`
baseUrl: https://management.chinacloudapi.cn/
authBaseUrl: https://login.chinacloudapi.cn/
kubernetesVersion: "1.33"
dnsPrefix: shop
tags: {team: shop, empty: ""}
networkPlugin: azure
networkPolicy: none
outboundType: loadBalancer
loadBalancerSku: standard
dnsServiceIp: 10.0.0.10
serviceCidr: 10.0.0.0/16
podCidr: 10.244.0.0/16
linuxAdminUsername: azureuser
sshPublicKey: ssh-rsa A
privateCluster: true
privateDnsZone: system
authorizedIpRanges: [192.0.2.0/24]
httpApplicationRouting: false
monitoring: true
logAnalyticsWorkspaceGroup: Logs
logAnalyticsWorkspaceName: ws
managedIdentity: true
userAssignedIdentity: /ids/me
nodePools:
  - {name: still, count: 5, maxPods: 110, vmSize: Standard_DS2_v2, osDiskSizeGB: 128, osDiskType: Managed,
      osType: Linux,
     mode: System, orchestratorVersion: "1.33", availabilityZones: ["2", "1"], maxSurge: 10%, enableAutoScaling: false,
     vnetSubnetID: /subnets/a, nodeLabels: {a: b}, nodeTaints: ["k=v:NoSchedule"]}
  - {name: auto, count: 2, enableAutoScaling: true, minCount: 1, maxCount: 9}
  - {name: busy, count: 3}
  - {name: foreign, count: 5}`)
	got, err := upstreamSpec([]byte(fullCluster), spec, "AzureChinaCloud")
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestARefreshOverwritesOnlyKeysThatAreSet(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ azure, before, after string }{
		"null keys stay null":           {fullCluster, "{}", "{}"},
		"enums take Azure's case":       {fullCluster, "{loadBalancerSku: Standard}", "{loadBalancerSku: standard}"},
		"tags are replaced whole":       {fullCluster, "{tags: {mine: x}}", `{tags: {team: shop, empty: ""}}`},
		"empty tags count as set":       {fullCluster, "{tags: {}}", `{tags: {team: shop, empty: ""}}`},
		"an identity turns the flag on": {fullCluster, "{managedIdentity: false}", "{managedIdentity: true}"},
		"keys never filled become null": {
			fullCluster, "{virtualNetwork: v, subnet: s, virtualNetworkResourceGroup: g, dockerBridgeCidr: d}", "{}",
		},
		"keys that upstream omits stay": {
			bareCluster, "{linuxAdminUsername: me, nodeResourceGroup: g}", "{linuxAdminUsername: me, nodeResourceGroup: g}",
		},
		"unlisted add-ons become null": {bareCluster, "{httpApplicationRouting: true, monitoring: true}", "{}"},
		"absent collections become empty": {
			bareCluster,
			"{tags: {a: b}, authorizedIpRanges: [x], privateCluster: true}",
			"{tags: {}, authorizedIpRanges: [], privateCluster: false}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := parseSpec(t, c.before)
			upstream, err := upstreamSpec([]byte(c.azure), spec, "")
			must(t, err)
			got, err := overwrite(spec, upstream)
			must(t, err)
			if diff := cmp.Diff(parseSpec(t, c.after), got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

// A key that the CRD pruned would make the stand-in rewrite the config for ever.
func TestTheStockCRDHasExactlyTheSpecsKeys(t *testing.T) {
	t.Parallel()
	var crd apiextensionsv1.CustomResourceDefinition
	must(t, yaml.UnmarshalStrict(ConfigCRD(), &crd))
	spec := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
	for typ, schema := range map[reflect.Type]apiextensionsv1.JSONSchemaProps{
		reflect.TypeFor[Spec]():     spec,
		reflect.TypeFor[NodePool](): *spec.Properties["nodePools"].Items.Schema,
	} {
		equal(t, "the number of keys of "+typ.Name(), typ.NumField(), len(schema.Properties))
		for field := range typ.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			property, found := schema.Properties[key]
			equal(t, key+" is there", true, found)
			equal(t, key+" is nullable", key != "imported", property.Nullable)
		}
	}
}
