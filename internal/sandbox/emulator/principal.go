package emulator

import (
	"crypto/rand"
	"fmt"

	"github.com/google/uuid"
)

const identityPath = "/msi/token"

// principal is an Entra application or managed identity. The server's lock guards it.
type principal struct {
	clientID, objectID string
	home               *Subscription
	reaches            map[*Subscription]bool
	role               role
	secret, assertion  string
	secretExpired      bool
}

// ManagedIdentity is what App Service tells a process about its identity.
type ManagedIdentity struct {
	// ClientID may be named in a token request, but need not be.
	ClientID string
	// Endpoint and Header are the values of IDENTITY_ENDPOINT and IDENTITY_HEADER.
	Endpoint, Header string
}

// AddPrincipal creates another application that may use the subscription.
func (sub *Subscription) AddPrincipal() (clientID, clientSecret string) {
	clientID = sub.register(&principal{})
	return clientID, sub.RotateSecret(clientID)
}

// AddWorkloadIdentity creates an application that signs in with this assertion,
// the content of a federated token file, and may use the subscription.
func (sub *Subscription) AddWorkloadIdentity(assertion string) (clientID string) {
	return sub.register(&principal{assertion: assertion})
}

// AddManagedIdentity creates a managed identity that may use the subscription.
func (sub *Subscription) AddManagedIdentity() ManagedIdentity {
	p := &principal{}
	identity := ManagedIdentity{
		ClientID: sub.register(p), Endpoint: sub.server.url + identityPath, Header: uuid.NewString(),
	}
	sub.server.mu.Lock()
	defer sub.server.mu.Unlock()
	sub.server.identities[identity.Header] = p
	return identity
}

// Grant lets a principal of another subscription use this one too. It panics
// if there is no such principal.
func (sub *Subscription) Grant(clientID string) {
	sub.server.changePrincipal(clientID, func(p *principal) { p.reaches[sub] = true })
}

// RotateSecret replaces a principal's secret and returns the new one. As in
// Entra, tokens already issued stay valid. It panics if there is no such principal.
func (sub *Subscription) RotateSecret(clientID string) string {
	secret := sub.newSecret("secret~")
	sub.server.changePrincipal(clientID, func(p *principal) { p.secret, p.secretExpired = secret, false })
	return secret
}

// ExpireSecret lets a principal's secret lapse. As in Entra, tokens already
// issued stay valid. It panics if there is no such principal.
func (sub *Subscription) ExpireSecret(clientID string) {
	sub.server.changePrincipal(clientID, func(p *principal) { p.secretExpired = true })
}

func (sub *Subscription) register(p *principal) (clientID string) {
	p.clientID, p.objectID = uuid.NewString(), uuid.NewString()
	p.home, p.reaches = sub, map[*Subscription]bool{sub: true}
	sub.server.mu.Lock()
	defer sub.server.mu.Unlock()
	sub.server.principals[p.clientID] = p
	return p.clientID
}

func (sub *Subscription) newSecret(prefix string) string {
	secret := prefix + rand.Text()
	sub.mu.Lock()
	defer sub.mu.Unlock()
	sub.secrets = append(sub.secrets, secret)
	return secret
}

func (s *Server) changePrincipal(clientID string, change func(*principal)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.principals[clientID]
	if p == nil {
		panic(fmt.Sprintf("emulator: no principal has the client ID %q", clientID))
	}
	change(p)
}
