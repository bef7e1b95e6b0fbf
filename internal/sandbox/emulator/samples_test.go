package emulator_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

const samples = "../../../../shared/azure-samples"

// sample returns a body that real Azure sent.
func sample(t *testing.T, name string) string {
	t.Helper()
	if _, err := os.Stat(samples); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there are no recorded Azure answers in %s", samples)
	}
	return string(must(os.ReadFile(filepath.Join(samples, name+".json"))))
}

// hasShape checks that got has every property of want, with the same JSON type.
func hasShape(t *testing.T, path string, got, want any) {
	t.Helper()
	if fmt.Sprintf("%T", got) != fmt.Sprintf("%T", want) {
		t.Errorf("%s is %#v, where Azure sent %#v", path, got, want)
		return
	}
	switch want := want.(type) {
	case map[string]any:
		for key, value := range want {
			inner, present := got.(map[string]any)[key]
			if !present {
				t.Errorf("%s.%s is missing", path, key)
				continue
			}
			hasShape(t, path+"."+key, inner, value)
		}
	case []any:
		if len(got.([]any)) == 0 {
			t.Errorf("%s is empty", path)
			return
		}
		hasShape(t, path+"[0]", got.([]any)[0], want[0])
	}
}

func TestAnswersHaveTheShapesThatAzureSent(t *testing.T) {
	t.Parallel()
	a := empty(t, emulator.Settings{RefuseRetiredRouting: true})
	like := func(name string, got answer) { hasShape(t, name, parse[any](got.body), parse[any](sample(t, name))) }
	same := func(name string, got answer) { equal(t, parse[any](got.body), parse[any](sample(t, name))) }
	poll := func(of answer) answer { return a.send(http.MethodGet, of.Header.Get("Azure-AsyncOperation"), "") }
	like("error-404-cluster", a.send(http.MethodGet, a.path(), ""))

	hold := a.hold()
	created := a.send(http.MethodPut, a.path(), patched(twoPools, properties(`"networkProfile":null`)))
	like("cluster-put-201-creating-2025-08-01", created)
	like("operation-custom-status", poll(created))
	hold.Remove()
	like("operation-succeeded", poll(created))

	// The recorded cluster had been given an add-on, whose identity the emulator does not make, and Defender.
	recorded := patched(sample(t, "cluster-get-2024-09-01"), `{"properties":{"addonProfiles":null,"securityProfile":{"defender":null}}}`)
	hasShape(t, "cluster-get", parse[any](a.send(http.MethodGet, a.path(), "").body), parse[any](recorded))
	like("admin-credential", a.send(http.MethodPost, a.path()+"/listClusterAdminCredential", ""))
	same("error-400-http-app-routing",
		a.send(http.MethodPut, a.path(), properties(`"addonProfiles":{"httpApplicationRouting":{"enabled":true}}`)))
	same("error-400-new-pool-in-cluster-put",
		a.send(http.MethodPut, a.path(), properties(`"agentPoolProfiles":[{"name":"new"}]`)))

	a.hold()
	added := a.send(http.MethodPut, a.path()+"/agentPools/new",
		properties(`"mode":"User","tags":{"key1":"","key2":""},"nodeLabels":{"label1":""}`))
	like("pool-put-201-creating", added)
	like("operation-inprogress", poll(added))
	like("pool-get", a.send(http.MethodGet, a.path()+"/agentPools/new", ""))

	form := "grant_type=client_credentials&scope=a/.default&client_secret=wrong&client_id=" + a.ClientID
	like("entra-401-wrong-secret",
		do(must(http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL()+"/"+a.TenantID+"/oauth2/v2.0/token",
			strings.NewReader(form)))))
}

func TestARecordedClusterIsReturnedAsItWasSeededEvenAfterAPut(t *testing.T) {
	t.Parallel()
	recorded := sample(t, "cluster-get-2024-09-01")
	a := empty(t, emulator.Settings{OmitETags: true})
	succeeds(t, a.SeedClusterVerbatim(group, name, recorded))
	want := parse[any](patched(recorded, fmt.Sprintf(`{"id":%q,"name":%q}`, a.path(), name)))
	equal(t, parse[any](a.send(http.MethodGet, a.path(), "").body), want)
	succeeds(t, a.putCluster(recorded))
	equal(t, parse[any](a.send(http.MethodGet, a.path(), "").body), want)
	contains(t, a.SeedCluster(group, name, twoPools).Error(), "exists already")
}
