package emulator

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/time/rate"
)

// Subscription is one test's share of Azure, in a tenant of its own. Its
// methods are safe for concurrent use.
type Subscription struct {
	// ID and TenantID name the subscription.
	ID, TenantID string
	// ClientID and ClientSecret are those that its first principal began with.
	ClientID, ClientSecret string

	server *Server

	mu          sync.Mutex
	settings    Settings
	groups      map[string]object   // by lower-case name
	clusters    map[string]*cluster // by lower-case resource ID
	operations  map[string]*operation
	snapshots   map[string]snapshot // by lower-case resource ID
	buckets     map[bucketKey]*rate.Limiter
	faults      []*Injection
	lastFault   int
	journal     []Entry
	keepAnswers bool
	secrets     []string
}

// AddSubscription creates an empty subscription, and a principal that may use it.
func (s *Server) AddSubscription(settings Settings) *Subscription {
	sub := &Subscription{
		ID:         uuid.NewString(),
		TenantID:   uuid.NewString(),
		server:     s,
		settings:   settings.clone(),
		groups:     map[string]object{},
		clusters:   map[string]*cluster{},
		operations: map[string]*operation{},
		snapshots:  map[string]snapshot{},
		buckets:    map[bucketKey]*rate.Limiter{},
	}
	sub.ClientID, sub.ClientSecret = sub.AddPrincipal()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriptions[sub.ID], s.tenants[sub.TenantID] = sub, sub
	return sub
}

func (s *Server) subscription(id string) *Subscription {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.subscriptions[strings.ToLower(id)]
}

// Configure changes the settings for the requests that follow. The function
// must not call the subscription's methods.
func (sub *Subscription) Configure(change func(*Settings)) {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	change(&sub.settings)
	sub.settings = sub.settings.clone()
}

// Secrets returns every client secret, token and kubeconfig key handed out so
// far, for a test that looks for leaks.
func (sub *Subscription) Secrets() []string {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	return slices.Clone(sub.secrets)
}

// ClusterID returns a cluster's resource ID, which is also its path.
func (sub *Subscription) ClusterID(group, name string) string {
	return sub.resourceID(group, clusterType, name)
}

// resourceID spells "resourcegroups" in lower case, as AKS does.
func (sub *Subscription) resourceID(group, resourceType, name string) string {
	return "/subscriptions/" + sub.ID + "/resourcegroups/" + group + "/providers/" + resourceType + "/" + name
}
