package azure_test

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestABadCredentialBlocksAndSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	const unknown = "00000000-0000-0000-0000-000000000000"
	for fragment, changes := range map[string][]string{
		"field [azurecredentialConfig-subscriptionId] must be provided in cloud credential": {"subscriptionId", ""},
		"field [azurecredentialConfig-clientId] must be provided in cloud credential":       {"clientId", ""},
		"field [azurecredentialConfig-clientSecret] must be provided in cloud credential":   {"clientSecret", "\n"},
		`has the environment "AzureGermanCloud"`: {
			"environment", "AzureGermanCloud",
		},
		"AADSTS7000215":        {"clientSecret", "mistyped"},
		"AADSTS700016":         {"clientId", unknown},
		"AADSTS90002":          {"tenantId", unknown},
		"cannot be used":       {"tenantId", "a/b"},
		"SubscriptionNotFound": {"subscriptionId", unknown},
		"Azure names no tenant": {
			"subscriptionId", unknown, "tenantId", "",
		},
	} {
		t.Run(fragment, func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				blocks(t, c.login(credential, changes...), fragment, credential)
			})
		})
	}
}

func TestATenantIsDiscoveredOnce(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		for range 2 {
			succeeds(t, c.login(credential, "tenantId", "", "clientSecret", c.ClientSecret+"\n"))
		}
		equal(t, []int{len(c.requests(emulator.GetSubscription)), len(c.requests(emulator.Token))}, []int{1, 1})
	})
}

func TestAnOutageOfEntraIsNotTheCredentialsFault(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.Token, Status: http.StatusServiceUnavailable, Times: 1,
		})
		client, err := c.client(credential)
		succeeds(t, err)
		if err := client.CheckLogin(t.Context()); err == nil || failure.Of(err) != nil {
			t.Errorf("got %v, want an error that is tried again", err)
		}
		succeeds(t, client.CheckLogin(t.Context()))
	})
}

func TestAChangedSecretTakesEffectAtOnce(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.ExpireSecret(c.ClientID)
		blocks(t, c.login(credential), "AADSTS7000222")
		succeeds(t, c.login(credential, "clientSecret", c.RotateSecret(c.ClientID)))
		blocks(t, c.login(credential, "clientSecret", "mistyped"), "AADSTS7000215")
	})
}

func TestNoCallUsesAnotherCredential(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		id, secret := c.AddPrincipal()
		succeeds(t, c.login(credential))
		succeeds(t, c.login("ns:other", "clientId", id, "clientSecret", secret))
		succeeds(t, c.login(credential))
		reads := c.requests(emulator.GetCluster)
		equal(t, []string{reads[0].ClientID, reads[1].ClientID, reads[2].ClientID}, []string{c.ClientID, id, c.ClientID})
	})
}

// The hosts are only noted: the emulator answers in process.
func TestTheEnvironmentChoosesHostsAndScope(t *testing.T) {
	t.Parallel()
	for environment, want := range map[string][]string{
		"": {
			"https://login.microsoftonline.com", "https://management.azure.com", "https://management.core.windows.net/",
		},
		"AzureChinaCloud": {
			"https://login.chinacloudapi.cn", "https://management.chinacloudapi.cn",
			"https://management.core.chinacloudapi.cn/",
		},
		"AzureUSGovernmentCloud": {
			"https://login.microsoftonline.us", "https://management.usgovcloudapi.net",
			"https://management.core.usgovcloudapi.net/",
		},
	} {
		t.Run(environment, func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				succeeds(t, c.login(credential, "environment", environment, "tenantId", ""))
				audience, _, _ := strings.Cut(c.requests(emulator.Token)[0].Scope, "/.default")
				equal(t, append(slices.Sorted(maps.Keys(c.hosts)), audience), want)
			})
		})
	}
}

func TestAnEndpointReplacesEveryHost(t *testing.T) {
	t.Parallel()
	c := newCloud(t, azure.Options{Endpoint: server.URL()})
	succeeds(t, c.login(credential, "environment", "AzureChinaCloud", "tenantId", ""))
	equal(t, c.hosts, map[string]bool{server.URL(): true})
}

func TestAWorkloadIdentityIsLentOnlyToListedCredentials(t *testing.T) {
	token := filepath.Join(t.TempDir(), "token")
	succeeds(t, os.WriteFile(token, []byte("assertion"), 0o600))
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", token)
	c := newCloud(t, azure.Options{Endpoint: server.URL(), WorkloadIdentity: []string{"ns:listed", "ns:untrusted"}})
	id := c.AddWorkloadIdentity("assertion")

	succeeds(t, c.login("ns:listed", "clientId", id, "clientSecret", ""))
	equal(t, c.requests(emulator.GetCluster)[0].ClientID, id)
	blocks(t, c.login("other:listed", "clientId", id, "clientSecret", ""), "clientSecret] must be provided")
	blocks(t, c.login("ns:untrusted", "clientId", c.AddWorkloadIdentity("another")), "AADSTS700213")
}

func TestAManagedIdentityIsLentOnlyToListedCredentials(t *testing.T) {
	c := newCloud(t, azure.Options{Endpoint: server.URL(), ManagedIdentity: []string{"ns:listed"}})
	identity := c.AddManagedIdentity()
	t.Setenv("IDENTITY_ENDPOINT", identity.Endpoint)
	t.Setenv("IDENTITY_HEADER", identity.Header)

	succeeds(t, c.login("ns:listed", "clientId", identity.ClientID, "clientSecret", "", "tenantId", ""))
	equal(t, c.requests(emulator.GetCluster)[0].ClientID, identity.ClientID)
	blocks(t, c.login("other:listed", "clientId", identity.ClientID, "clientSecret", ""),
		"clientSecret] must be provided")
	blocks(t, c.login("ns:listed", "clientId", "somebody-else"), "Unable to load the proper Managed Identity")
	equal(t, c.hosts, map[string]bool{server.URL(): true})
}
