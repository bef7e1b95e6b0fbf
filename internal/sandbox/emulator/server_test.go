package emulator_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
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
