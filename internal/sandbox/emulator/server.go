// Package emulator stands in for Azure's servers: Entra's token service, the
// Resource Manager gateway and AKS. The unmodified Azure SDK talks to it.
//
// One [Server] serves many parallel tests. State, settings, faults and the
// journal all belong to a [Subscription], so tests do not see each other.
//
// Resources are kept as JSON, so properties that the emulator has no rule for
// are stored and returned like any other. Nothing runs in the background: an
// operation ends when a request first finds that its time is up.
package emulator

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/google/uuid"
)

const maxRequestBytes = 4 << 20 // Resource Manager's own limit

var errDropped = errors.New("emulator: connection dropped")

// Server is Entra and Resource Manager on one loopback HTTPS address.
type Server struct {
	url       string
	certPEM   []byte
	server    http.Server
	client    http.Client
	closed    chan struct{}
	closeOnce sync.Once
	resources store

	mu            sync.RWMutex
	subscriptions map[string]*Subscription // by subscription ID
	tenants       map[string]*Subscription // by tenant ID
	principals    map[string]*principal    // by client ID
	identities    map[string]*principal    // by identity header
	tokens        map[string]token
}

// New returns a server with no socket, which only its own [Server.Client] reaches.
func New() *Server {
	s := &Server{
		url:           "https://127.0.0.1",
		closed:        make(chan struct{}),
		resources:     store{resources: map[string]object{}},
		subscriptions: map[string]*Subscription{},
		tenants:       map[string]*Subscription{},
		principals:    map[string]*principal{},
		identities:    map[string]*principal{},
		tokens:        map[string]token{},
	}
	s.client.Transport = s
	return s
}

// Start serves on a free loopback port, with a certificate of its own.
func Start() (*Server, error) {
	pair, err := newServerCertificate()
	if err != nil {
		return nil, fmt.Errorf("create the Azure emulator's certificate: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the Azure emulator: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(pair.cert)
	s := New()
	s.url, s.certPEM = "https://"+listener.Addr().String(), pair.certPEM
	s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	s.server.Handler = http.HandlerFunc(s.serveHTTP)
	s.server.TLSConfig = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{pair.cert.Raw}, PrivateKey: pair.key}},
	}
	// Clients are killed on purpose, and each would be logged.
	s.server.ErrorLog = log.New(io.Discard, "", 0)
	go func() { _ = s.server.ServeTLS(listener, "", "") }() // Returns only on Close.
	return s, nil
}

// URL is both the authority host and the Resource Manager endpoint.
func (s *Server) URL() string { return s.url }

// CertPEM is the certificate that a client has to trust.
func (s *Server) CertPEM() []byte { return bytes.Clone(s.certPEM) }

// Client returns a client that reaches the server and trusts it.
func (s *Server) Client() *http.Client { return new(s.client) }

// Close stops the server and drops the requests that faults are blocking.
func (s *Server) Close() {
	s.closeOnce.Do(func() {
		close(s.closed)
		_ = s.server.Close() // It could only report a listener that is closed already.
		s.client.CloseIdleConnections()
	})
}

// RoundTrip answers a request in process, whatever host it names. It makes the
// server an [http.RoundTripper] that opens no socket.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	// The wire would hide how the client spelled its headers.
	received := r.Clone(r.Context())
	for name, values := range r.Header {
		received.Header[http.CanonicalHeaderKey(name)] = values
	}
	answer, err := s.answer(received)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", answer.status, http.StatusText(answer.status)),
		StatusCode:    answer.status,
		Proto:         "HTTP/2.0",
		ProtoMajor:    2,
		Header:        answer.header,
		Body:          io.NopCloser(bytes.NewReader(answer.body)),
		ContentLength: int64(len(answer.body)),
		Request:       r,
	}, nil
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := s.answer(r)
	if err != nil {
		// On HTTP/2 this resets one stream and spares the others on the connection.
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.header)
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // The client may be gone.
}

// answer serves a request. An error means that the client gets no answer.
func (s *Server) answer(r *http.Request) (*reply, error) {
	var body []byte
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		if body, err = io.ReadAll(io.LimitReader(r.Body, maxRequestBytes)); err != nil {
			return nil, err
		}
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	answer, err := s.dispatch(r, body)
	if err != nil {
		return nil, err
	}
	answer.header.Set("x-ms-request-id", uuid.NewString())
	if r.Method == http.MethodHead {
		answer.body = nil
	}
	return answer, nil
}

func (s *Server) dispatch(r *http.Request, body []byte) (*reply, error) {
	first, rest, _ := strings.Cut(strings.ToLower(strings.Trim(r.URL.Path, "/")), "/")
	switch {
	case first == "subscriptions":
		id, _, _ := strings.Cut(rest, "/")
		return s.serveResourceManager(r, id, body)
	case r.Method == http.MethodGet && rest == "v2.0/.well-known/openid-configuration":
		return s.openIDConfiguration(r, first), nil
	case r.Method == http.MethodPost && rest == "oauth2/v2.0/token":
		return s.serveToken(r, first, body)
	case r.Method == http.MethodGet && "/"+first+"/"+rest == identityPath:
		return s.serveManagedIdentityToken(r)
	}
	return noRoute(r.Method, r.URL.Path).reply(), nil
}

// origin is the server's address as the client wrote it.
func origin(r *http.Request) string {
	if r.URL.Host != "" {
		return "https://" + r.URL.Host
	}
	return "https://" + r.Host
}
