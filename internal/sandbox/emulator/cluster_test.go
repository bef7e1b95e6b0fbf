package emulator_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestAClusterIsCreatedAndDeleted(t *testing.T) {
	t.Parallel()
	a := empty(t, emulator.Settings{})
	hold := a.hold()
	poller := must(a.beginCluster(twoPools))
	early := a.get().Properties
	equal(t, []string{
		*early.ProvisioningState, string(*early.PowerState.Code), a.pool("sys").State,
	}, []string{"Creating", "Running", "Creating"})
	equal(t, len(early.IdentityProfile), 0)
	hold.Remove()
	succeeds(t, finish(poller, nil)(t))
	equal(t, len(a.get().Properties.IdentityProfile), 1)
	equal(t, a.cluster().NodeResourceGroup, "MC_shop_shop-eu_eastus")
	equal(t, a.pool("work"), emulator.Pool{
		Name: "work", State: "Succeeded", Mode: "User", VMSize: "Standard_DS2_v2", OSType: "Linux", OSDiskType: "Managed",
		Count: 2, MaxPods: 110, OSDiskSizeGB: 128, Version: "1.30.0", CurrentVersion: "1.30.0",
		AvailabilityZones: []string{"1", "2"},
		NodeImage:         "AKSUbuntu-2204gen2containerd-202511.07.0",
		MaxSurge:          "10%", NodeLabels: map[string]string{"a": "b"}, NodeTaints: []string{"a=b:NoSchedule"},
	})

	succeeds(t, a.deleteCluster())
	refused(t, a.read(), http.StatusNotFound, "ResourceNotFound")
	equal(t, a.send(http.MethodDelete, a.path(), "", "If-Match", "stale").StatusCode, http.StatusNoContent)
}

func TestCreationFollowsAKSsRules(t *testing.T) {
	t.Parallel()
	pool := func(fields string) string {
		return properties(`"agentPoolProfiles":[{"name":"sys","mode":"System",` + fields + `}]`)
	}
	access := func(fields string) string { return properties(`"apiServerAccessProfile":{` + fields + `}`) }
	for what, test := range map[string]struct{ patch, code, fragment string }{
		"no location": {`{"location":null}`, "LocationRequired", ""},
		"no pools":    {properties(`"agentPoolProfiles":null`), "InvalidParameter", "agentPoolProfiles"},
		"no System pool": {
			properties(`"agentPoolProfiles":[{"name":"a","mode":"User"}]`), "MustDefineAtLeastOneSystemPool", "",
		},
		"one name twice": {properties(`"agentPoolProfiles":[{"name":"a","mode":"System"},{"name":"a","mode":"User"}]`), "InvalidParameter", "more than once"},
		"no nodes":       {pool(`"count":0`), "InvalidParameter", "agentPoolProfile.count was 0"},
		"nine pods":      {pool(`"maxPods":9`), "InsufficientMaxPods", ""},
		"an older pool": {
			pool(`"orchestratorVersion":"1.29.0"`), "NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged", "",
		},
		"zones where none exist": {`{"location":"ukwest"}`, "AvailabilityZoneNotSupported", "availability zone"},
		"a version not offered":  {properties(`"kubernetesVersion":"1.28.5"`), "K8sVersionNotSupported", ""},
		"a malformed version":    {properties(`"kubernetesVersion":"latest"`), "K8sVersionNotSupported", ""},
		"a bad DNS prefix":       {properties(`"dnsPrefix":"a_b"`), "InvalidParameter", "dnsPrefix"},
		"a long node group": {
			properties(`"nodeResourceGroup":"` + strings.Repeat("x", 81) + `"`), "InvalidParameter", "node resource group",
		},
		"no identity at all":      {`{"identity":null}`, "InvalidParameter", "servicePrincipalProfile"},
		"a service principal":     {servicePrincipal, "", ""},
		"Azure policy on kubenet": {properties(`"networkProfile":{"networkPolicy":"azure"}`), "InvalidParameter", "policy"},
		"LTS without Premium":     {properties(`"supportPlan":"AKSLongTermSupport"`), "InvalidParameter", "Premium"},
		"a private cluster":       {access(`"enablePrivateCluster":true`), "", ""},
		"private with IP ranges": {
			access(`"enablePrivateCluster":true,"authorizedIPRanges":["192.0.2.0/24"]`), "InvalidParameter", "private",
		},
		"a malformed IP range": {access(`"authorizedIPRanges":["office"]`), "InvalidParameter", "office"},
		"201 IP ranges": {
			access(`"authorizedIPRanges":[` + strings.Repeat(`"192.0.2.1",`, 200) + `"192.0.2.1"]`),
			"InvalidParameter", "200",
		},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			a := empty(t, emulator.Settings{})
			judged(t, a.putCluster(patched(twoPools, test.patch)), test.code, test.fragment)
			_, exists := a.Cluster(group, name)
			equal(t, exists, test.code == "")
		})
	}
}

func TestMaxPodsDefaultsByNetwork(t *testing.T) {
	t.Parallel()
	for network, want := range map[string]int{
		`null`: 250, `{"networkPlugin":"azure"}`: 30, `{"networkPlugin":"kubenet"}`: 110,
	} {
		equal(t, seeded(t, emulator.Settings{}, properties(`"networkProfile":`+network)).pool("sys").MaxPods, want)
	}
}

func TestAPutKeepsWhatItOmitsEvenIfTheSDKDoesNotKnowIt(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{OmitETags: true}, `{"sku":{"tier":"Standard"}}`,
		properties(`"future":{"n":1},"addonProfiles":{"azurepolicy":{"enabled":true}},"apiServerAccessProfile":{"authorizedIPRanges":["192.0.2.0/24"]}`))
	before := a.send(http.MethodGet, a.path(), "").body
	contains(t, before, `"future":{"n":1}`)
	for _, body := range []string{properties(`"apiServerAccessProfile":{}`), before} {
		succeeds(t, a.putCluster(body))
		equal(t, a.send(http.MethodGet, a.path(), "").body, before)
	}
	succeeds(t, a.putCluster(`{"location":"East US","tags":{},"properties":{"apiServerAccessProfile":{"authorizedIPRanges":[]}}}`))
	equal(t, a.cluster().Tags, nil)
	equal(t, a.cluster().AuthorizedIPRanges, nil)
}

func TestFixedClusterPropertiesAreRefusedByName(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{}, servicePrincipal, properties(`"linuxProfile":{"adminUsername":"azureuser"}`))
	for property, body := range map[string]string{
		"location":          `{"location":"westeurope"}`,
		"dnsPrefix":         properties(`"dnsPrefix":"other"`),
		"enableRBAC":        properties(`"enableRBAC":false`),
		"nodeResourceGroup": properties(`"nodeResourceGroup":"other"`),
		"adminUsername":     properties(`"linuxProfile":{"adminUsername":"other"}`),
		"serviceCidr":       properties(`"networkProfile":{"serviceCidr":"10.1.0.0/16"}`),
		"secret":            properties(`"servicePrincipalProfile":{"clientId":"app","secret":"other"}`),
	} {
		judged(t, a.putCluster(body), "PropertyChangeNotAllowed", property)
	}
	succeeds(t, a.putCluster(properties(`"servicePrincipalProfile":{"clientId":"app"}`)))
	equal(t, a.get().Properties.ServicePrincipalProfile.Secret, nil)
}

func TestPoolsInAClusterPutMayChangeButNotAppear(t *testing.T) {
	t.Parallel()
	scale := properties(`"agentPoolProfiles":[{"name":"work","count":5}]`)
	a := seeded(t, emulator.Settings{})
	judged(t, a.putCluster(properties(`"agentPoolProfiles":[{"name":"new","mode":"User"}]`)), "BadRequest",
		"A new agent pool")
	succeeds(t, a.putCluster(scale))
	equal(t, []int{a.pool("sys").Count, a.pool("work").Count}, []int{1, 5})

	strict := seeded(t, emulator.Settings{RefusePoolEditsInCluster: true})
	judged(t, strict.putCluster(scale), "BadRequest", "per agent pool operations")
	succeeds(t, strict.putCluster(strict.send(http.MethodGet, strict.path(), "").body))
}

func TestAddonsMatchWithoutCaseAndAreStoredAsSent(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{}, properties(`"addonProfiles":{"azurepolicy":{"enabled":true,"config":{"version":"v2"}}}`))
	succeeds(t, a.putCluster(properties(`"addonProfiles":{"azurePolicy":{"enabled":true}}`)))
	equal(t, a.cluster().Addons, map[string]emulator.Addon{
		"azurePolicy": {Enabled: true, Config: map[string]string{"version": "v2"}},
	})
	judged(t, a.putCluster(properties(`"addonProfiles":{"azurePolicy":{"enabled":true},"azurepolicy":{"enabled":false}}`)), "InvalidParameter")
	succeeds(t, a.putCluster(properties(`"addonProfiles":{"azurepolicy":{"enabled":false}}`)))
	contains(t, a.send(http.MethodGet, a.path(), "").body,
		`"addonProfiles":{"azurepolicy":{"config":null,"enabled":false}}`)
}

func TestTheRetiredRoutingAddonCanBeKeptOrDisabledButNotEnabled(t *testing.T) {
	t.Parallel()
	routing := func(on bool) string {
		return properties(fmt.Sprintf(`"addonProfiles":{"httpApplicationRouting":{"enabled":%t}}`, on))
	}
	a := seeded(t, emulator.Settings{})
	succeeds(t, a.putCluster(routing(true)))
	a.Configure(func(s *emulator.Settings) { s.RefuseRetiredRouting = true })
	succeeds(t, a.putCluster(routing(true)))
	succeeds(t, a.putCluster(routing(false)))
	judged(t, a.putCluster(routing(true)), "BadRequest", "can no longer be enabled")
}

func TestAppRoutingNeedsAManagedIdentity(t *testing.T) {
	t.Parallel()
	enable := properties(`"ingressProfile":{"webAppRouting":{"enabled":true}}`)
	judged(t, seeded(t, emulator.Settings{}, servicePrincipal).putCluster(enable), "BadRequest", "managed identity")
	a := seeded(t, emulator.Settings{})
	judged(t, a.putCluster(properties(`"ingressProfile":{"webAppRouting":{"dnsZoneResourceIds":["a","b","c","d","e","f"]}}`)), "InvalidParameter", "DNS zones")
	succeeds(t, a.putCluster(enable))
	equal(t, a.cluster().WebAppRouting, true)
	contains(t, *a.get().Properties.IngressProfile.WebAppRouting.Identity.ResourceID, "webapprouting")
}

func TestATagsPatchReplacesTheSetWithinARMsLimits(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	succeeds(t, a.patchTags(`{"empty":"","Cost":"1","cost":"2"}`))
	equal(t, a.cluster().Tags, map[string]string{"empty": "", "Cost": "1"})

	var many []string
	for i := range 51 {
		many = append(many, fmt.Sprintf(`"k%d":""`, i))
	}
	judged(t, a.patchTags(`{`+strings.Join(many, ",")+`}`), "InvalidTagCount")
	judged(t, a.patchTags(`{"a/b":""}`), "InvalidTagNameCharacters")
	judged(t, a.patchTags(`{"`+strings.Repeat("k", 513)+`":""}`), "InvalidTagNameLength")
	judged(t, a.patchTags(`{"k":"`+strings.Repeat("v", 257)+`"}`), "InvalidTagValueLength")
}

func TestPolicyRewritesTagsAndThenMayDeny(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{
		PolicyTags: map[string]string{"owner": "it"}, RequiredTags: []string{"owner", "team"},
	})
	succeeds(t, a.patchTags(`{"Owner":"me","team":"a"}`))
	equal(t, a.cluster().Tags, map[string]string{"owner": "it", "team": "a"})
	succeeds(t, a.putCluster(`{"location":"eastus","tags":{"team":"b"}}`))
	equal(t, a.cluster().Tags, map[string]string{"owner": "it", "team": "b"})
	refused(t, a.patchTags(`{}`), http.StatusForbidden, "RequestDisallowedByPolicy", "team")
}

func TestAStoppedClusterAllowsOnlyStartAndDelete(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	succeeds(t, finish(a.clusters.BeginStop(t.Context(), group, name, nil))(t))
	got := a.get().Properties
	equal(t, []string{*got.ProvisioningState, string(*got.PowerState.Code)}, []string{"Succeeded", "Stopped"})
	for _, err := range []error{
		a.putCluster(properties("")), a.patchTags(`{}`), a.putPool("work", ""), a.deletePool("work"),
	} {
		judged(t, err, "OperationNotAllowed", "not in the Running power state")
	}
	succeeds(t, finish(a.clusters.BeginStart(t.Context(), group, name, nil))(t))
	succeeds(t, a.patchTags(`{}`))

	succeeds(t, a.StopCluster(group, name))
	equal(t, a.cluster().Stopped, true)
	succeeds(t, a.StartCluster(group, name))
	equal(t, a.cluster().Stopped, false)
	succeeds(t, a.StopCluster(group, name))
	succeeds(t, a.deleteCluster())
}
