package emulator_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	azruntime "github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	jsonpatch "github.com/evanphx/json-patch/v5"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

const (
	group    = "shop"
	name     = "shop-eu"
	audience = "https://management.core.windows.net/"

	twoPools = `{"location":"eastus","identity":{"type":"SystemAssigned"},"tags":{"team":"shop"},"properties":{
		"kubernetesVersion":"1.30.0","dnsPrefix":"shop","networkProfile":{"networkPlugin":"kubenet"},"agentPoolProfiles":[
		{"name":"sys","mode":"System","count":1},
		{"name":"work","mode":"User","count":2,"availabilityZones":["1","2"],"nodeLabels":{"a":"b"},"nodeTaints":["a=b:NoSchedule"]}]}}`
	servicePrincipal = `{"identity":null,"properties":{"servicePrincipalProfile":{"clientId":"app","secret":"hush"}}}`
)

var server *emulator.Server

func TestMain(m *testing.M) {
	var err error
	if server, err = emulator.Start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer server.Close()
	m.Run()
}

// azure is a subscription with the SDK's clients for it.
type azure struct {
	*emulator.Subscription
	t          *testing.T
	credential azcore.TokenCredential
	options    *arm.ClientOptions
	clusters   *armcontainerservice.ManagedClustersClient
	pools      *armcontainerservice.AgentPoolsClient
}

func clientOptions(client *http.Client) azcore.ClientOptions {
	return azcore.ClientOptions{
		Transport: client,
		Retry:     policy.RetryOptions{MaxRetries: -1},
		Cloud: cloud.Configuration{
			ActiveDirectoryAuthorityHost: server.URL(),
			Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
				cloud.ResourceManager: {Endpoint: server.URL(), Audience: audience},
			},
		},
	}
}

func secretCredential(client *http.Client, tenant, clientID, secret string) azcore.TokenCredential {
	return must(azidentity.NewClientSecretCredential(tenant, clientID, secret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: clientOptions(client), DisableInstanceDiscovery: true}))
}

func connect(t *testing.T, sub *emulator.Subscription, client *http.Client, credential azcore.TokenCredential) *azure {
	options := &arm.ClientOptions{ClientOptions: clientOptions(client)}
	factory := must(armcontainerservice.NewClientFactory(sub.ID, credential, options))
	return &azure{sub, t, credential, options, factory.NewManagedClustersClient(), factory.NewAgentPoolsClient()}
}

// empty returns a subscription that has only the resource group.
func empty(t *testing.T, settings emulator.Settings) *azure {
	sub := server.AddSubscription(settings)
	must(sub.Outside(http.MethodPut, "/subscriptions/"+sub.ID+"/resourceGroups/"+group, `{"location":"eastus"}`))
	return connect(t, sub, server.Client(),
		secretCredential(server.Client(), sub.TenantID, sub.ClientID, sub.ClientSecret))
}

// seeded returns a subscription with the two-pool cluster, changed by a JSON merge patch.
func seeded(t *testing.T, settings emulator.Settings, patch ...string) *azure {
	t.Helper()
	a := empty(t, settings)
	succeeds(t, a.SeedCluster(group, name, patched(twoPools, patch...)))
	return a
}

func patched(body string, patches ...string) string {
	for _, patch := range patches {
		body = string(must(jsonpatch.MergePatch([]byte(body), []byte(cmp.Or(patch, "{}")))))
	}
	return body
}

func properties(fields string) string { return `{"location":"eastus","properties":{` + fields + `}}` }

func parse[T any](body string) T {
	var value T
	if err := json.Unmarshal([]byte(body), &value); err != nil {
		panic(fmt.Sprintf("%v in %s", err, body))
	}
	return value
}

func (a *azure) beginCluster(
	body string,
) (*azruntime.Poller[armcontainerservice.ManagedClustersClientCreateOrUpdateResponse], error) {
	return a.clusters.BeginCreateOrUpdate(a.t.Context(), group, name,
		parse[armcontainerservice.ManagedCluster](body), nil)
}

func (a *azure) beginPool(
	pool, fields string,
) (*azruntime.Poller[armcontainerservice.AgentPoolsClientCreateOrUpdateResponse], error) {
	return a.pools.BeginCreateOrUpdate(a.t.Context(), group, name, pool,
		parse[armcontainerservice.AgentPool](`{"properties":{`+fields+`}}`), nil)
}

func (a *azure) putCluster(body string) error { return finish(a.beginCluster(body))(a.t) }

func (a *azure) putPool(pool, fields string) error { return finish(a.beginPool(pool, fields))(a.t) }

func (a *azure) deletePool(pool string) error {
	return finish(a.pools.BeginDelete(a.t.Context(), group, name, pool, nil))(a.t)
}

func (a *azure) deleteCluster() error {
	return finish(a.clusters.BeginDelete(a.t.Context(), group, name, nil))(a.t)
}

func (a *azure) patchTags(tags string) error {
	return finish(a.clusters.BeginUpdateTags(a.t.Context(), group, name,
		parse[armcontainerservice.TagsObject](`{"tags":`+tags+`}`), nil))(a.t)
}

func finish[T any](poller *azruntime.Poller[T], err error) func(*testing.T) error {
	return func(t *testing.T) error {
		if err == nil {
			_, err = poller.PollUntilDone(t.Context(), &azruntime.PollUntilDoneOptions{Frequency: time.Millisecond})
		}
		return err
	}
}

func (a *azure) read() error {
	_, err := a.clusters.Get(a.t.Context(), group, name, nil)
	return err
}

func (a *azure) get() armcontainerservice.ManagedCluster {
	return must(a.clusters.Get(a.t.Context(), group, name, nil)).ManagedCluster
}

func (a *azure) getPool(pool string) *armcontainerservice.ManagedClusterAgentPoolProfileProperties {
	return must(a.pools.Get(a.t.Context(), group, name, pool, nil)).Properties
}

func (a *azure) cluster() emulator.Cluster {
	a.t.Helper()
	cluster, ok := a.Cluster(group, name)
	if !ok {
		a.t.Fatal("the cluster does not exist")
	}
	return cluster
}

func (a *azure) pool(name string) emulator.Pool {
	a.t.Helper()
	pool, ok := a.cluster().Pool(name)
	if !ok {
		a.t.Fatalf("pool %s does not exist", name)
	}
	return pool
}

func (a *azure) path() string { return a.ClusterID(group, name) }

func (a *azure) hold() *emulator.Injection {
	return a.Inject(emulator.Fault{Effect: emulator.HoldOperation})
}

// answer is a response as it was on the wire.
type answer struct {
	*http.Response
	body string
}

// send makes a request with a token but without the SDK's models. Headers come in pairs.
func (a *azure) send(method, path, body string, headers ...string) answer {
	url := path
	if strings.HasPrefix(path, "/") {
		url = server.URL() + path + "?api-version=2026-04-01"
	}
	request := must(http.NewRequestWithContext(a.t.Context(), method, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+must(token(a.t, a.credential)))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return do(request)
}

func do(request *http.Request) answer {
	//nolint:bodyclose // The next line does; the linter cannot see through must.
	response := must(server.Client().Do(request))
	defer response.Body.Close()
	return answer{response, string(must(io.ReadAll(response.Body)))}
}

func token(t *testing.T, credential azcore.TokenCredential) (string, error) {
	got, err := credential.GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{audience + "/.default"}})
	return got.Token, err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// refused checks an error's status and code, and that its text has some fragments.
func refused(t *testing.T, err error, status int, code string, fragments ...string) {
	t.Helper()
	response, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok || response.StatusCode != status || response.ErrorCode != code {
		t.Fatalf("want %d %s, got %v", status, code, err)
	}
	contains(t, err.Error(), fragments...)
}

// judged checks for a 400 with this code, or for success if the code is empty.
func judged(t *testing.T, err error, code string, fragments ...string) {
	t.Helper()
	if code == "" {
		succeeds(t, err)
		return
	}
	refused(t, err, http.StatusBadRequest, code, fragments...)
}

func contains(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("want %q in %s", fragment, text)
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return condition(), nil })
	if err != nil {
		t.Fatal("the condition never came true")
	}
}
