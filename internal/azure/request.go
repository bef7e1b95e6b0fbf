package azure

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// resource is something outside AKS, for which a whole SDK module would be too much.
type resource struct {
	id string
	// apiVersion may be followed by more of the query.
	apiVersion string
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
