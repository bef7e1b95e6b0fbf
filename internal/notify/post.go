package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/internal/metrics"
)

const (
	// RequestTimeout bounds the wait for a turn and the request together.
	RequestTimeout = 45 * time.Second
	// maxOpen is how many requests a worker has open to one receiver.
	maxOpen       = 4
	maxRetryAfter = time.Hour
	longestDelay  = 2 * time.Minute
)

// A redirect would turn the POST into a GET, which would seem to succeed.
var httpClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// The results of a request, as the metric has them.
const (
	sent    = "sent"
	failed  = "failed"
	dropped = "dropped"
)

// FailedRoute returns the route that an activity or a workflow could not send to, and why. Both are empty for any
// other error.
func FailedRoute(err error) (route, message string) {
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok && failed.Details(&route) == nil {
		return route, failed.Message()
	}
	return "", ""
}

// problem is why a receiver has not taken a message.
type problem struct {
	// cause has none of Go's or the receiver's own words, which may have the address in them.
	cause string
	// final says that the receiver would refuse this message again.
	final bool
	// rest is the time until which the receiver wants no request, or zero.
	rest time.Time
}

// send makes one request. A failure is worth another try unless it is about the message,
// since the file or the receiver may be mended.
func send[T any](ctx context.Context, s *Sender, r *route, contentType string, payload T) error {
	body, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	turns, _ := s.turns.LoadOrStore(r.Name, semaphore.NewWeighted(maxOpen))
	if turns.(*semaphore.Weighted).Acquire(ctx, 1) != nil {
		return fmt.Errorf("the route %s is busy with other events", r.Name)
	}
	defer turns.(*semaphore.Weighted).Release(1)

	p := s.postUnlessResting(ctx, r, contentType, body)
	if p == nil {
		metrics.Notifications.WithLabelValues(r.Name, sent).Inc()
		return nil
	}
	message := "route " + r.Name + ": " + p.cause
	if p.final {
		metrics.Notifications.WithLabelValues(r.Name, dropped).Inc()
		log.FromContext(ctx).Info("A notification is dropped", "route", r.Name, "problem", p.cause)
		return temporal.NewNonRetryableApplicationError(message, "refused", nil, r.Name)
	}
	metrics.Notifications.WithLabelValues(r.Name, failed).Inc()
	log.FromContext(ctx).Info("A notification will be sent again", "route", r.Name, "problem", p.cause)
	// The next try does not outwait a long rest, so that it notices a new address.
	delay := min(max(time.Until(p.rest), 0).Round(time.Second), longestDelay)
	return temporal.NewApplicationErrorWithOptions(message, "transient",
		temporal.ApplicationErrorOptions{NextRetryDelay: delay, Details: []any{r.Name}})
}

// postUnlessResting sends no event to a receiver that has asked for a rest in answer to another.
func (s *Sender) postUnlessResting(ctx context.Context, r *route, contentType string, body []byte) *problem {
	if last, ok := s.resting.Load(r.URL); ok && time.Now().Before(last.(*problem).rest) {
		return last.(*problem)
	}
	p := r.post(ctx, contentType, body)
	if p != nil && !p.rest.IsZero() {
		s.resting.Store(r.URL, p)
	}
	return p
}

func (r *route) post(ctx context.Context, contentType string, body []byte) *problem {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return &problem{cause: "its url cannot be used"}
	}
	req.Header.Set("Content-Type", contentType)
	if r.Authorization != "" {
		req.Header.Set("Authorization", r.Authorization)
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return &problem{cause: whyNoAnswer(err)}
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return nil
	}
	return r.problemWith(resp)
}

// errorCode matches a body such as channel_is_archived, which is all that Slack tells of a cause.
var errorCode = regexp.MustCompile(`^[a-z]+(_[a-z]+)+$`)

func (r *route) problemWith(resp *http.Response) *problem {
	p := &problem{cause: fmt.Sprintf("the receiver answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64)) // The status tells enough.
	code := strings.TrimSpace(string(body))
	if errorCode.MatchString(code) && !strings.Contains(r.URL+r.Authorization, code) {
		p.cause += " (" + code + ")"
	}
	switch resp.StatusCode {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		p.final = true
	case http.StatusForbidden:
		p.final = code == "action_prohibited"
	case http.StatusGone:
		p.rest = time.Now().Add(Patience)
	default:
		if wait := retryAfter(resp.Header.Get("Retry-After")); wait > 0 {
			p.rest = time.Now().Add(min(wait, maxRetryAfter))
		}
	}
	return p
}

// retryAfter reads both of the header's forms. For anything else, the usual back-off applies.
func retryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.Atoi(header)
	return time.Duration(seconds) * time.Second
}

func whyNoAnswer(err error) string {
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case unknownHost:
		return "the receiver's host name cannot be resolved"
	case untrusted:
		return "the receiver's certificate is not trusted"
	case errors.Is(err, context.DeadlineExceeded):
		return "the receiver did not answer in time"
	}
	return "the connection to the receiver failed"
}
