// Package azure is the only user of the Azure SDK. It logs in, reads and writes
// within Azure's request limits, and classifies what goes wrong.
package azure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
)

// requestTimeout is generous: Azure takes some ten seconds to accept a PUT.
const requestTimeout = time.Minute

// idleLife is how long an unused client is kept. Its token lasts about as long.
const idleLife = time.Hour

// Options configure every client of a process. The zero value talks to Azure.
type Options struct {
	// Endpoint replaces both Resource Manager and the login authority.
	Endpoint string
	// HTTP sends the requests. The default honours the proxy and CA variables.
	HTTP *http.Client
	// WorkloadIdentity and ManagedIdentity name the credentials, as
	// namespace:name, that log in with the process's own identity.
	WorkloadIdentity, ManagedIdentity []string
	// OwnLogin, if set, is how a person or a pipeline logs in, in place of any cloud credential.
	OwnLogin OwnLogin
	// Tick is the shortest time between two looks at a cluster, and the unit of
	// every other wait. The default is a second.
	Tick time.Duration
	// Unlimited turns the request budget off, for an endpoint that has no limits.
	Unlimited bool
	// Jitter returns a time below the given one, which spreads retries out. The default is random.
	Jitter func(time.Duration) time.Duration
}

// Clients hands out one client per credential, and one budget and cache per subscription.
type Clients struct {
	options Options

	mu            sync.Mutex
	clients       map[string]*Client
	subscriptions map[string]*shared
	sharers       int
	swept         time.Time
}

// NewClients returns an empty cache.
func NewClients(options Options) *Clients {
	if options.HTTP == nil {
		options.HTTP = &http.Client{Transport: NewTransport()}
	}
	if options.Jitter == nil {
		options.Jitter = rand.N[time.Duration]
	}
	options.Tick = cmp.Or(options.Tick, time.Second)
	return &Clients{options: options, clients: map[string]*Client{}, subscriptions: map[string]*shared{}, sharers: 1}
}

// NewTransport returns Go's default transport, with pings. Every cluster shares
// one HTTP/2 connection, which would be used for minutes after a NAT forgot it.
func NewTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 5 * time.Second}
	return transport
}

// Share makes this process keep to its part of each subscription's limits, as one of n.
func (cs *Clients) Share(n int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if sharers := max(n, 1); sharers != cs.sharers {
		cs.sharers = sharers
		for _, b := range cs.subscriptions {
			b.share(sharers)
		}
	}
}

// For returns the client for the named credential Secret, a new one if its data changed.
func (cs *Clients) For(ctx context.Context, name string, data map[string][]byte) (*Client, error) {
	cred, err := cs.options.parseCredential(name, data)
	if err != nil {
		return nil, err
	}
	return cs.clientOf(ctx, cred)
}

func (cs *Clients) clientOf(ctx context.Context, cred credential) (*Client, error) {
	name := cred.name
	cs.mu.Lock()
	cs.evictIdle()
	client, subscription := cs.clients[name], strings.ToLower(cred.subscription)
	if cs.subscriptions[subscription] == nil {
		cs.subscriptions[subscription] = &shared{budget: newBudget(subscription, cs.sharers, cs.options.Unlimited)}
	}
	common := cs.subscriptions[subscription]
	common.use()
	if client != nil {
		client.handedOut = time.Now()
	}
	cs.mu.Unlock()
	if client != nil && client.credential == cred {
		return client, nil
	}

	// Not under the lock: discovering a tenant is a network call.
	client, err := cs.newClient(ctx, cred, common)
	if err != nil {
		return nil, err
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if raced := cs.clients[name]; raced != nil && raced.credential == cred {
		return raced, nil
	}
	cs.clients[name], client.handedOut = client, time.Now()
	return client, nil
}

// evictIdle forgets the clients of credentials that were deleted or renamed, with
// their secrets. A step that still holds one keeps it, and keeps its budget in use.
func (cs *Clients) evictIdle() {
	if time.Since(cs.swept) < idleLife/10 {
		return
	}
	cs.swept = time.Now()
	maps.DeleteFunc(cs.clients, func(_ string, c *Client) bool { return time.Since(c.handedOut) > idleLife })
	// Twice as long, so that no budget goes before the clients that share it.
	maps.DeleteFunc(cs.subscriptions, func(_ string, s *shared) bool { return s.idle() > 2*idleLife })
}

// Client acts in one subscription with one credential.
type Client struct {
	credential
	tick   time.Duration
	jitter func(time.Duration) time.Duration
	// handedOut is guarded by the lock of [Clients].
	handedOut time.Time

	arm      *arm.Client
	token    azcore.TokenCredential
	audience string
	clusters *armcontainerservice.ManagedClustersClient
	pools    *armcontainerservice.AgentPoolsClient

	// lastOperation is a [time.Duration]: see [Client.LastOperation].
	lastOperation atomic.Int64

	watches watches
	shared  *shared
}

func (cs *Clients) newClient(ctx context.Context, cred credential, common *shared) (*Client, error) {
	base := azcore.ClientOptions{
		Cloud: cs.options.cloud(cred), Transport: cs.options.HTTP,
		// The SDK would send a PUT again without looking whether the first arrived.
		Retry: policy.RetryOptions{MaxRetries: -1, TryTimeout: requestTimeout},
	}
	token, err := cs.options.login(ctx, cred, base)
	if err != nil {
		return nil, err
	}
	options := &arm.ClientOptions{ClientOptions: base}
	options.Telemetry.ApplicationID = "aksflow"
	options.PerCallPolicies = []policy.Policy{rawBodyPolicy{}, common.budget}
	options.PerRetryPolicies = []policy.Policy{guardPolicy{}}

	c := &Client{
		credential: cred, tick: cs.options.Tick, jitter: cs.options.Jitter, token: token, shared: common,
		audience: base.Cloud.Services[cloud.ResourceManager].Audience,
		watches:  watches{byID: map[aks.ID]*Watch{}},
	}
	var errs [3]error
	c.arm, errs[0] = arm.NewClient("aksflow", "v1.0.0", token, options)
	c.clusters, errs[1] = armcontainerservice.NewManagedClustersClient(cred.subscription, token, options)
	c.pools, errs[2] = armcontainerservice.NewAgentPoolsClient(cred.subscription, token, options)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, failure.Blocked("setting up the Azure clients: %v", err)
	}
	return c, nil
}

// Subscription returns the ID of the client's subscription.
func (c *Client) Subscription() string { return c.subscription }

// Tick returns the shortest time between two looks at a cluster, which is the unit of every other wait.
func (c *Client) Tick() time.Duration { return c.tick }

// LastOperation returns for how long the client's last operation was seen to run. It is a guess at the next one's time.
func (c *Client) LastOperation() time.Duration { return time.Duration(c.lastOperation.Load()) }

// NoteOperation sets [Client.LastOperation].
func (c *Client) NoteOperation(ran time.Duration) { c.lastOperation.Store(int64(ran)) }

// CheckLogin asks for a token.
func (c *Client) CheckLogin(ctx context.Context) error {
	_, err := c.token.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{c.audience + "/.default"}})
	return c.classify(err)
}

type rawBodyKey struct{}

// withRawBody makes the SDK send body in place of its own, which would lack
// every property that its structs do not know.
func withRawBody(ctx context.Context, body []byte) context.Context {
	return context.WithValue(ctx, rawBodyKey{}, body)
}

type rawBodyPolicy struct{}

func (rawBodyPolicy) Do(req *policy.Request) (*http.Response, error) {
	if body, ok := req.Raw().Context().Value(rawBodyKey{}).([]byte); ok && req.Raw().Method == http.MethodPut {
		if err := req.SetBody(streaming.NopCloser(bytes.NewReader(body)), "application/json"); err != nil {
			return nil, err
		}
	}
	return req.Next()
}

// Pause waits for d, or until ctx ends.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
