package azure

import (
	"context"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// operation is the part of the SDK's poller that does not depend on the resource.
type operation interface {
	Poll(ctx context.Context) (*http.Response, error)
	Done() bool
}

// operationFailure tells an operation that failed from a poll that did.
type operationFailure struct{ cause *Error }

func (f *operationFailure) Error() string { return f.cause.Error() }

// poll asks once how an operation stands. It never calls the poller's Result,
// which would spend another request on a resource that the view already shows.
func (c *Client) poll(ctx context.Context, op operation) (running bool, err error) {
	resp, err := op.Poll(ctx)
	if err = c.classify(err); hasStatus(err, http.StatusNotFound) {
		return false, nil // Forgotten: the resource's own state must tell.
	} else if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	if !op.Done() {
		return true, nil
	}
	var body struct {
		Status string `json:"status"`
	}
	if err := runtime.UnmarshalAsJSON(resp, &body); err != nil {
		return false, c.classify(err)
	}
	if status := strings.ToLower(body.Status); status == "failed" || strings.HasPrefix(status, "cancel") {
		return false, &operationFailure{c.answerError(resp)}
	}
	return false, nil
}
