package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/text"
)

// Error is what Azure answered, or the lack of an answer. It keeps nothing of
// the SDK's error, whose chain reaches requests, tokens and signed URLs.
type Error struct {
	// Failure has no outcome if the error is transient.
	failure.Failure
	// Status is that of a refused request; zero if there was no answer, or if it
	// was the operation that failed.
	Status     int
	RetryAfter time.Duration
	// subcode tells apart the causes that share a code.
	subcode string
}

// errorOf quotes what Azure or Entra has answered.
func (c *credential) errorOf(resp *http.Response, code, reason string) *Error {
	return &Error{
		Failure: failure.Failure{
			Code: c.Quote(code), Reason: c.Quote(reason), RequestID: c.Quote(resp.Header.Get("x-ms-request-id")),
		},
		Status: resp.StatusCode, RetryAfter: retryAfter(resp),
	}
}

// Unwrap makes an error that is not transient a [failure.Failure].
func (e *Error) Unwrap() error {
	if e.Outcome == "" {
		return nil
	}
	return new(e.Failure)
}

// Cause says briefly why a transient error holds a step up. It leaves out what
// differs from one try to the next, so that the message stays the same.
func (e *Error) Cause() string {
	switch {
	case e.Status == http.StatusTooManyRequests:
		return "Azure is throttling requests"
	case e.Status == http.StatusConflict:
		return "Azure is busy with another operation"
	case e.Code != "":
		return "retrying after Azure answered " + e.Code
	}
	return "Azure does not answer"
}

// MakeTransient makes a failure transient if it is known to come from a race inside Azure, and reports whether it did.
func (e *Error) MakeTransient() bool {
	if e.Outcome == "" || !e.passes() {
		return false
	}
	e.Outcome = ""
	return true
}

// classify is the one place that turns the SDK's errors into ours.
func (c *credential) classify(err error) error {
	if held, ok := errors.AsType[*heldBack](err); ok {
		return held.reason
	}
	_, ours := errors.AsType[*Error](err)
	if err == nil || ours || failure.Of(err) != nil {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled // Without the SDK's wrapping, which names a signed URL.
	}
	if login, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && login.RawResponse != nil {
		return c.loginError(login.RawResponse)
	}
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return c.answerError(answer.RawResponse)
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err
	}
	return &Error{Failure: failure.Failure{Reason: "no answer from Azure: " + c.Quote(err.Error())}}
}

// accessToken matches by shape: a failed operation may echo an earlier token than its poll's.
var accessToken = regexp.MustCompile(`eyJ[\w-]+(\.[\w-]+)+`)

// Quote makes foreign text safe to store and show.
func (c *credential) Quote(s string) string {
	for _, secret := range []string{c.secret, c.windowsPassword} {
		if secret != "" {
			s = strings.ReplaceAll(s, secret, "[secret]")
		}
	}
	return text.Clip(text.Plain(accessToken.ReplaceAllString(s, "[token]")), 1500)
}

func (c *credential) loginError(resp *http.Response) *Error {
	var body struct {
		Code        string `json:"error"`
		Description string `json:"error_description"`
		// Message is how a managed identity's endpoint gives its reason.
		Message string `json:"message"`
	}
	_ = runtime.UnmarshalAsJSON(resp, &body) // A proxy's error page has only its status to tell.
	reason, _, _ := strings.Cut(body.Description, "\r\n")
	e := c.errorOf(resp, cmp.Or(body.Code, resp.Status), cmp.Or(reason, body.Message, "the login failed"))
	if !transientStatus(resp.StatusCode) {
		e.Status = http.StatusUnauthorized // Whatever Entra sent, it is no 404 for the cluster.
		e.Outcome, e.Remedy = api.OutcomeBlocked, "Correct the cloud credential "+c.name
	}
	return e
}

type errorBody struct {
	Code    string      `json:"code"`
	Subcode string      `json:"subcode"`
	Message string      `json:"message"`
	Details []errorBody `json:"details"`
}

// readError reads both shapes: the gateway wraps its errors, and AKS does not.
func readError(resp *http.Response) errorBody {
	var body struct {
		errorBody
		Error *errorBody `json:"error"`
	}
	_ = runtime.UnmarshalAsJSON(resp, &body) // A proxy's error page has only its status to tell.
	return *cmp.Or(body.Error, &body.errorBody)
}

// answerError classifies a refused request, or the poll that reports a failed operation.
func (c *credential) answerError(resp *http.Response) *Error {
	body := readError(resp)
	for _, detail := range body.Details {
		body.Message += " " + detail.Message
	}
	e := c.errorOf(resp, body.Code, body.Message)
	e.subcode = body.Subcode
	if resp.StatusCode < http.StatusBadRequest {
		e.Status, e.Reason = 0, cmp.Or(e.Reason, "the operation was cancelled in Azure, or failed with no reason given")
	} else {
		e.Code, e.Reason = cmp.Or(e.Code, strconv.Itoa(e.Status)), cmp.Or(e.Reason, http.StatusText(e.Status))
	}
	e.Outcome, e.Remedy = c.judge(e)
	return e
}

// judge returns no outcome for an error that is worth trying again at once.
func (c *credential) judge(e *Error) (api.Outcome, string) {
	const again = "aksflow tries again by itself"
	code, message := strings.ToLower(e.Code), strings.ToLower(e.Reason)
	switch {
	case transientStatus(e.Status), e.Status == http.StatusPreconditionFailed,
		code == "etagmismatch", strings.HasPrefix(code, "aksoperationpreempted"):
		return "", ""
	// Azure uses this one code for "busy", "stopped" and "never"; only its text tells them apart.
	case code == "operationnotallowed" && strings.Contains(strings.ReplaceAll(message, "-", " "), "in progress"):
		e.Status = http.StatusConflict
		return "", ""
	case code == "operationnotallowed" && strings.Contains(message, "running power state"):
		return api.OutcomeBlocked, "Start the cluster or the node pool; " + again
	case strings.Contains(code, "quota"), code == "operationnotallowed" && strings.Contains(message, "quota"):
		return api.OutcomeBlocked, "Raise the quota or ask for less; " + again
	case code == "requestdisallowedbypolicy":
		return api.OutcomeRefused, "Change the spec to satisfy the Azure Policy, or get an exemption and retry"
	case e.Status == http.StatusUnauthorized, code == "subscriptionnotfound":
		return api.OutcomeBlocked, "Correct the cloud credential " + c.name
	case e.Status == http.StatusForbidden:
		return api.OutcomeBlocked, "Grant that permission to the principal of cloud credential " + c.name + "; " + again
	case e.passes(), code == "allocationfailed", code == "zonalallocationfailed", strings.HasPrefix(code, "internal"),
		e.Status == http.StatusNotFound, e.Status == http.StatusConflict && code != "operationnotallowed":
		return api.OutcomeBlocked, again
	case e.Status == 0:
		return api.OutcomeRefused, "Fix the cause, then retry"
	}
	return api.OutcomeRefused, "Correct the spec, or fix the cause and retry"
}

// passingCodes are those of failures that come from a race inside Azure, and are
// gone when the same request is sent again. Most are the network provider's.
var passingCodes = []string{
	"SetVNetOwnershipFailed", "VirtualNetworkNotInSucceededState", "ReferencedResourceNotProvisioned",
	"AnotherOperationInProgress", "CanceledAndSupersededDueToAnotherOperation", "OperationPreempted",
	"RetryableError", "RetryableErrorDueToAnotherOperation",
	"Throttled", "TooManyRequests", "SubscriptionRequestsThrottled", "ServiceUnavailable", "GatewayTimeout",
}

// passes reports whether sending the request again is known to help.
func (e *Error) passes() bool {
	return HasCode(e, passingCodes...) ||
		HasCode(e, "ReconcileVMSSAgentPoolFailed") && strings.Contains(e.Reason, "due to an internal error")
}

// HasCode reports whether Azure answered with one of the codes.
func HasCode(err error, codes ...string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (collect.ContainsFold(codes, e.Code) || collect.ContainsFold(codes, e.subcode))
}

func transientStatus(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError
}

func retryAfter(resp *http.Response) time.Duration {
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	return time.Duration(seconds) * time.Second
}

// HasStatus reports whether Azure refused a request with that status.
func HasStatus(err error, status int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == status
}

// Rejected reports whether Azure has turned the request away, so that it has certainly not been carried out.
func (e *Error) Rejected() bool {
	return e.Status >= http.StatusBadRequest && e.Status < http.StatusInternalServerError
}
