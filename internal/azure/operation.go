package azure

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
)

// Operation is a write that Azure has accepted.
type Operation struct {
	poller
	// ID is "" if Azure gave none.
	ID string
}

// poller is the part of the SDK's poller that does not depend on the resource.
type poller interface {
	Poll(ctx context.Context) (*http.Response, error)
	Done() bool
}

// OperationFailure tells an operation that failed from a poll that did.
type OperationFailure struct{ Cause *Error }

func (f *OperationFailure) Error() string { return f.Cause.Error() }

// answer catches Azure's answer to a write, which the SDK's poller does not show.
type answer struct {
	client *Client
	resp   *http.Response
}

func (c *Client) catch(ctx context.Context) (context.Context, *answer) {
	a := &answer{client: c}
	return policy.WithCaptureResponse(ctx, &a.resp), a
}

// operation keeps only the ID of the operation's URL, since the rest is signed.
func (a *answer) operation(started poller, err error) (*Operation, error) {
	if err != nil {
		return nil, a.client.classify(err)
	}
	op := &Operation{poller: started}
	if status, err := url.Parse(a.resp.Header.Get("Azure-AsyncOperation")); err == nil && status.Path != "" {
		op.ID = path.Base(status.Path)
	}
	return op, nil
}

// operationsAPI is one of the versions that Azure puts in the URLs of its operations.
const operationsAPI = "2016-03-30"

// ErrUnreadable means that Azure does not tell how an operation stands.
var ErrUnreadable = errors.New("the operation cannot be read")

// Running asks about an operation that an earlier process started. One that has failed gives an [OperationFailure].
func (c *Client) Running(ctx context.Context, location, id string) (bool, error) {
	status := resource{
		"/subscriptions/" + c.subscription + "/providers/Microsoft.ContainerService/locations/" + location +
			"/operations/" + id,
		operationsAPI,
	}
	var resp *http.Response
	_, err := c.request(policy.WithCaptureResponse(ctx, &resp), http.MethodGet, status, nil)
	switch {
	case failure.Of(err) != nil: // A 404 proves no end, since Azure may answer only its own, signed URL.
		return false, ErrUnreadable
	case err != nil:
		return false, err
	}
	return c.judgeStatus(resp)
}

// Poll asks once how an operation stands. It never calls the poller's Result,
// which would spend another request on a resource that the view already shows.
func (c *Client) Poll(ctx context.Context, op *Operation) (running bool, err error) {
	resp, err := op.Poll(ctx)
	err = c.classify(err)
	if HasStatus(err, http.StatusNotFound) {
		return false, nil // Forgotten: the resource's own state must tell.
	} else if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	if !op.Done() {
		return true, nil
	}
	_, err = c.judgeStatus(resp)
	return false, err
}

// judgeStatus goes by the status alone: an operation that runs or has succeeded may carry an error too.
func (c *Client) judgeStatus(resp *http.Response) (running bool, _ error) {
	var body struct {
		Status string `json:"status"`
	}
	if err := runtime.UnmarshalAsJSON(resp, &body); err != nil {
		return false, c.classify(err)
	}
	switch strings.ToLower(body.Status) {
	case "failed", "canceled", "cancelled":
		return false, &OperationFailure{c.answerError(resp)}
	case "succeeded":
		return false, nil
	}
	return true, nil
}

// Abort asks Azure to cancel whichever operation runs on a pool, or on the cluster for "".
func (c *Client) Abort(ctx context.Context, id aks.ID, pool string) (err error) {
	if pool == "" {
		_, err = c.clusters.BeginAbortLatestOperation(ctx, id.Group, id.Name, nil)
	} else {
		_, err = c.pools.BeginAbortLatestOperation(ctx, id.Group, id.Name, pool, nil)
	}
	return c.classify(err)
}
