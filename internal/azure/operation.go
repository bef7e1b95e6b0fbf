package azure

import (
	"context"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// Operation is a write that Azure has accepted. It is the part of the SDK's poller that does not depend on the resource.
type Operation interface {
	Poll(ctx context.Context) (*http.Response, error)
	Done() bool
}

// OperationFailure tells an operation that failed from a poll that did.
type OperationFailure struct{ Cause *Error }

func (f *OperationFailure) Error() string { return f.Cause.Error() }

func (c *Client) begun(op Operation, err error) (Operation, error) {
	if err != nil {
		return nil, c.classify(err)
	}
	return op, nil
}

// Poll asks once how an operation stands. It never calls the poller's Result,
// which would spend another request on a resource that the view already shows.
func (c *Client) Poll(ctx context.Context, op Operation) (running bool, err error) {
	resp, err := op.Poll(ctx)
	if err = c.classify(err); HasStatus(err, http.StatusNotFound) {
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
		return false, &OperationFailure{c.answerError(resp)}
	}
	return false, nil
}
