package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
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
)

// A redirect would turn the POST into a GET, which would seem to succeed.
var httpClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// send makes one request. Every failure is worth another try, since the file or the receiver may be mended.
func send[T any](ctx context.Context, s *Sender, r *route, contentType string, payload T) error {
	body, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	turns, _ := s.turns.LoadOrStore(r.Name, semaphore.NewWeighted(maxOpen))
	if turns.(*semaphore.Weighted).Acquire(ctx, 1) != nil {
		return fmt.Errorf("route %s is busy with other events", r.Name)
	}
	defer turns.(*semaphore.Weighted).Release(1)

	problem, retryAfter := r.post(ctx, contentType, body)
	if problem == "" {
		metrics.Notifications.WithLabelValues(r.Name, "sent").Inc()
		return nil
	}
	metrics.Notifications.WithLabelValues(r.Name, "failed").Inc()
	log.FromContext(ctx).Info("A notification will be sent again", "route", r.Name, "problem", problem)
	return temporal.NewApplicationErrorWithOptions("route "+r.Name+": "+problem, "transient",
		temporal.ApplicationErrorOptions{NextRetryDelay: retryAfter})
}

// post describes a failure in its own words. Go's errors have the address in them, and an answer may too.
func (r *route) post(ctx context.Context, contentType string, body []byte) (problem string, retryAfter time.Duration) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return "its url cannot be used", 0
	}
	req.Header.Set("Content-Type", contentType)
	if r.Authorization != "" {
		req.Header.Set("Authorization", r.Authorization)
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return whyNoAnswer(err), 0
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return "", 0
	}
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // Without a number, the usual back-off applies.
	return fmt.Sprintf("the receiver answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)),
		min(time.Duration(max(seconds, 0))*time.Second, maxRetryAfter)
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
