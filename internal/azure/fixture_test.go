package azure_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// These tests reach the emulator in process. Reads, writes, the request budget and
// Azure's errors are tested in internal/steps, with the steps that use them.

const credential = "cattle-global-data:cc-test"

var server *emulator.Server

func TestMain(m *testing.M) {
	var err error
	server, err = emulator.Start()
	if err != nil {
		panic(err)
	}
	defer server.Close()
	m.Run()
}

// cloud is a subscription of the emulator with one cluster, and the clients of one process.
type cloud struct {
	*emulator.Subscription
	t       *testing.T
	clients *azure.Clients
	// hosts has each one that a request named.
	hosts map[string]bool
}

func newCloud(t *testing.T, options azure.Options) *cloud {
	t.Helper()
	c := &cloud{Subscription: server.AddSubscription(emulator.Settings{}), t: t, hosts: map[string]bool{}}
	succeeds(t, c.SeedCluster("rg", "aks", `{"properties":{"dnsPrefix":"aks","agentPoolProfiles":[{"name":"sys","mode":"System","count":1}]}}`))
	options.HTTP = &http.Client{Transport: c}
	c.clients = azure.NewClients(options)
	return c
}

// RoundTrip opens no socket, whatever host the request names.
func (c *cloud) RoundTrip(r *http.Request) (*http.Response, error) {
	c.hosts["https://"+r.URL.Host] = true
	return server.RoundTrip(r)
}

// onCluster runs a test on synctest's clock, on which waits cost nothing.
func onCluster(t *testing.T, test func(*testing.T, *cloud)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, newCloud(t, azure.Options{})) })
}

// client returns one for the subscription's Secret, changed by pairs of key and value.
func (c *cloud) client(secret string, changes ...string) (*azure.Client, error) {
	data := map[string][]byte{}
	pairs := append([]string{
		"subscriptionId", c.ID, "tenantId", c.TenantID, "clientId", c.ClientID, "clientSecret", c.ClientSecret,
	}, changes...)
	for pair := range slices.Chunk(pairs, 2) {
		data["azurecredentialConfig-"+pair[0]] = []byte(pair[1])
	}
	return c.clients.For(c.t.Context(), secret, data)
}

// login reads the cluster with such a client.
func (c *cloud) login(secret string, changes ...string) error {
	client, err := c.client(secret, changes...)
	if err == nil {
		_, err = client.Observe(c.t.Context(), aks.ID{Subscription: c.ID, Group: "rg", Name: "aks"})
	}
	return err
}

func (c *cloud) requests(kind emulator.Kind) []emulator.Entry {
	return slices.DeleteFunc(c.Journal(), func(e emulator.Entry) bool { return e.Kind != kind })
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// blocks checks that an error blocks a run, with every fragment in its text.
func blocks(t *testing.T, err error, fragments ...string) {
	t.Helper()
	failed := failure.Of(err)
	if failed == nil || failed.Outcome != api.OutcomeBlocked || slices.ContainsFunc(fragments, func(s string) bool {
		return !strings.Contains(failed.Error(), s)
	}) {
		t.Errorf("got %v, want a block with %q", err, fragments)
	}
}
