package azure

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/aksflow/aksflow/internal/aks"
)

// aksAPI is the SDK's version, whose models the settings follow.
const aksAPI = "2026-04-01"

// resource is something that is read as Azure sends it, or for which a whole SDK module would be too much.
type resource struct {
	id string
	// apiVersion may be followed by more of the query.
	apiVersion string
}

// inCluster returns a cluster of the client's subscription, or what is below it.
func (c *Client) inCluster(id aks.ID, below ...string) resource {
	id.Subscription = c.subscription
	return resource{strings.Join(append([]string{id.String()}, below...), "/"), aksAPI}
}

func get[T any](ctx context.Context, c *Client, r resource) (doc T, err error) {
	body, err := c.request(ctx, http.MethodGet, r, nil)
	if err == nil {
		err = c.classify(json.Unmarshal(body, &doc))
	}
	return doc, err
}

func (c *Client) put(ctx context.Context, r resource, body json.RawMessage) error {
	_, err := c.request(ctx, http.MethodPut, r, body)
	return err
}

func (c *Client) request(ctx context.Context, method string, r resource, body json.RawMessage) ([]byte, error) {
	req, err := runtime.NewRequest(ctx, method,
		runtime.JoinPaths(c.arm.Endpoint(), (&url.URL{Path: r.id}).EscapedPath())+"?api-version="+r.apiVersion)
	if err == nil && body != nil {
		err = runtime.MarshalAsJSON(req, body)
	}
	if err != nil {
		return nil, c.classify(err)
	}
	resp, err := c.arm.Pipeline().Do(req)
	if err != nil {
		return nil, c.classify(err)
	}
	defer resp.Body.Close()
	if !runtime.HasStatusCode(resp, http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent) {
		return nil, c.answerError(resp)
	}
	answer, err := runtime.Payload(resp)
	return answer, c.classify(err)
}
