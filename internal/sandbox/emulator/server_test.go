package emulator_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestAServerIsTrustedByItsCertificateUntilItCloses(t *testing.T) {
	t.Parallel()
	own := must(emulator.Start())
	t.Cleanup(own.Close)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(own.CertPEM())
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	get := func(url string) error {
		response, err := client.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	succeeds(t, get(own.URL()))
	contains(t, fmt.Sprint(get(server.URL())), "certificate")
	own.Close()
	equal(t, get(own.URL()) != nil, true)
}

func TestTheServerSpeaksHTTP2AndRoutesWithoutCase(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	for path, status := range map[string]int{
		strings.ToUpper(a.path()):                         http.StatusOK,
		"/subscriptions/" + a.ID:                          http.StatusOK,
		a.ClusterID(group, "absent"):                      http.StatusNotFound,
		"/subscriptions/absent":                           http.StatusNotFound,
		a.path() + "/unheardOf":                           http.StatusBadRequest,
		server.URL() + a.path() + "?without=api-version":  http.StatusBadRequest,
		server.URL() + "/neither/entra/nor/the/resources": http.StatusBadRequest,
	} {
		got := a.send(http.MethodGet, path, "")
		if got.StatusCode != status || got.ProtoMajor != 2 || got.Header.Get("x-ms-request-id") == "" {
			t.Errorf("%s: want %d over HTTP/2 with a request ID, got %s %s %v",
				path, status, got.Proto, got.Status, got.Header)
		}
	}
}

func TestTheSDKWorksInProcess(t *testing.T) {
	t.Parallel()
	sub, client := empty(t, emulator.Settings{}).Subscription, &http.Client{Transport: server}
	a := connect(t, sub, client, secretCredential(client, sub.TenantID, sub.ClientID, sub.ClientSecret))
	succeeds(t, a.putCluster(twoPools))
	a.Inject(emulator.Fault{Effect: emulator.Drop})
	contains(t, a.read().Error(), "connection dropped")
}

func TestMalformedBodiesAreRefused(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	for _, body := range []string{
		``, `null`, `[]`,
		`{"location":"eastus","tags":7,"properties":7}`,
		`{"location":"eastus","tags":{"a":1},"properties":{"count":"2"}}`,
	} {
		for _, request := range [][2]string{
			{http.MethodPut, ""}, {http.MethodPatch, ""}, {http.MethodPut, "/agentPools/work"},
		} {
			contains(t, a.send(request[0], a.path()+request[1], body).body, "InvalidRequestContent")
		}
	}
}

func BenchmarkReadingOneOfTwoThousandClusters(b *testing.B) {
	sub := server.AddSubscription(emulator.Settings{})
	for i := range 2000 {
		if err := sub.SeedCluster(group, fmt.Sprint("c", i), twoPools); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		must(sub.Outside(http.MethodGet, sub.ClusterID(group, "c1000"), ""))
	}
}
