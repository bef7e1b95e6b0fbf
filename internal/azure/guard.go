package azure

import (
	"context"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/aksflow/aksflow/internal/failure"
)

type guardKey struct{}

// Guarded returns a context whose writes leave only if check allows it. A request
// may wait minutes for the budget or a token, and the SDK may send it again, so
// check is called from the very end of the pipeline.
func Guarded(ctx context.Context, check func(context.Context) error) context.Context {
	// With ctx, since the request's own context carries its body and a shorter deadline.
	return context.WithValue(ctx, guardKey{}, func() error { return check(ctx) })
}

type requestsKey struct{}

// NotingRequests returns a context that passes note the ID which Azure gives each guarded request.
func NotingRequests(ctx context.Context, note func(id string)) context.Context {
	return context.WithValue(ctx, requestsKey{}, note)
}

// heldBack is the error of a request that its guard did not let go.
type heldBack struct{ reason error }

func (h *heldBack) Error() string { return h.reason.Error() }

type guardPolicy struct{}

func (guardPolicy) Do(req *policy.Request) (*http.Response, error) {
	check, ok := req.Raw().Context().Value(guardKey{}).(func() error)
	switch method := req.Raw().Method; {
	case method == http.MethodGet, method == http.MethodPost && !ok: // Listing a kubeconfig is a POST.
		return req.Next()
	case !ok:
		return nil, &heldBack{failure.Blocked("aksflow met an internal error: a %s request has no guard", method)}
	}
	if err := check(); err != nil {
		return nil, &heldBack{err}
	}
	resp, err := req.Next()
	if note, ok := req.Raw().Context().Value(requestsKey{}).(func(string)); ok && err == nil {
		note(resp.Header.Get("x-ms-request-id"))
	}
	return resp, err
}
