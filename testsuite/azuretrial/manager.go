package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/internal/settings"
)

// aksVersion is that of the SDK which aksflow uses.
const aksVersion = "?api-version=2026-04-01"

// manager asks Azure Resource Manager directly, since aksflow avoids the requests whose answer is in doubt.
type manager struct {
	*arm.Client
	interval time.Duration
	// strayError says that an operation which had not failed came with an error.
	strayError bool
}

func (t *trial) connect() (*manager, error) {
	options := azcore.ClientOptions{}
	if t.azure.Endpoint != "" {
		service := cloud.ServiceConfiguration{
			Endpoint: t.azure.Endpoint, Audience: cloud.AzurePublic.Services[cloud.ResourceManager].Audience,
		}
		options.Transport = t.azure.HTTP
		options.Cloud = cloud.Configuration{
			ActiveDirectoryAuthorityHost: t.azure.Endpoint,
			Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: service},
		}
	}
	credential, err := azidentity.NewClientSecretCredential(t.tenant, t.client, t.secret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	if err != nil {
		return nil, err
	}
	client, err := arm.NewClient("aksflow/azuretrial", "v0.0.0", credential, &arm.ClientOptions{ClientOptions: options})
	return &manager{Client: client, interval: cmp.Or(t.azure.Tick, 10*time.Second)}, err
}

type answer struct {
	status int
	// operation is the address of the one that the request has started, or "".
	operation string
	body      []byte
	document
}

// document has what the trial reads of a cluster, a pool, an operation or an error.
type document struct {
	ETag     string          `json:"eTag"`
	Status   string          `json:"status"`
	Name     string          `json:"name"`
	Identity json.RawMessage `json:"identity"`
	Error    struct{ Code, Message string }
	// AKS puts these two at the top of a refusal.
	Code, Message string
	Properties    struct {
		properties
		Pools   []properties `json:"agentPoolProfiles"`
		Earlier []struct{}   `json:"recentlyUsedVersions"`
	}
}

type properties struct {
	Name    string `json:"name"`
	Count   int    `json:"count"`
	State   string `json:"provisioningState"`
	Running string `json:"currentOrchestratorVersion"`
}

func (a answer) ok() bool { return a.status/100 == 2 }

func (a answer) String() string {
	return strings.TrimSpace(fmt.Sprintf("Azure answered %d %s %s",
		a.status, cmp.Or(a.Error.Code, a.Code), cmp.Or(a.Error.Message, a.Message)))
}

func (a answer) unexpected() error { return errors.New(a.String()) }

// send takes a path with its query, or a whole address. It fails only if Azure gives no answer.
func (m *manager) send(ctx context.Context, method, path string, body json.RawMessage) (a answer, _ error) {
	if strings.HasPrefix(path, "/") {
		path = strings.TrimSuffix(m.Endpoint(), "/") + path
	}
	req, err := runtime.NewRequest(ctx, method, path)
	if err == nil && body != nil {
		err = runtime.MarshalAsJSON(req, body)
	}
	if err != nil {
		return a, err
	}
	resp, err := m.Pipeline().Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return a, failed.Err // An operation's address is signed.
	} else if err != nil {
		return a, err
	}
	defer resp.Body.Close()
	a.status, a.operation = resp.StatusCode, resp.Header.Get("Azure-AsyncOperation")
	a.body, err = runtime.Payload(resp)
	if len(a.body) > 0 {
		err = json.Unmarshal(a.body, &a.document)
	}
	return a, err
}

func (m *manager) get(ctx context.Context, path string) (answer, error) {
	a, err := m.send(ctx, http.MethodGet, path, nil)
	if err == nil && !a.ok() {
		err = a.unexpected()
	}
	return a, err
}

// edit sends a resource back without what is read-only, and with a JSON merge patch applied.
func (m *manager) edit(ctx context.Context, scope settings.Scope, path, patch string) (answer, error) {
	now, err := m.get(ctx, path)
	if err != nil {
		return now, err
	}
	body, err := jsonpatch.MergePatch(scope.Sendable(now.body), []byte(patch))
	if err != nil {
		return now, err
	}
	return m.send(ctx, http.MethodPut, path, body)
}

// await waits for the end of the operation that a request has started, if any, and returns how it ended.
func (m *manager) await(ctx context.Context, started answer) (end answer, _ error) {
	if started.operation == "" {
		return end, nil
	}
	err := wait.PollUntilContextCancel(ctx, m.interval, true, func(ctx context.Context) (_ bool, err error) {
		end, err = m.get(ctx, started.operation)
		failed := slices.Contains([]string{"Failed", "Canceled"}, end.Status)
		m.strayError = m.strayError || err == nil && !failed && end.Error.Code != ""
		return failed || end.Status == "Succeeded", err
	})
	return end, err
}

// complete is [manager.await] for a request that must succeed.
func (m *manager) complete(ctx context.Context, started answer, err error) error {
	if err != nil || !started.ok() {
		return cmp.Or(err, started.unexpected())
	}
	end, err := m.await(ctx, started)
	if err == nil && end.Status != "" && end.Status != "Succeeded" {
		return fmt.Errorf("the operation ended as %s: %s %s", end.Status, end.Error.Code, end.Error.Message)
	}
	return err
}
