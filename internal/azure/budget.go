package azure

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/metrics"
)

type bucket int

const (
	reads bucket = iota
	writes
	operations
	otherAKS
	lists
	polls
	bucketCount
)

// limits are Azure's documented token buckets for one subscription. The last is
// ours: polls get only part of the reads, which leaves room for Rancher's
// own while hundreds of clusters are merely waiting.
var limits = [bucketCount]struct{ perSecond, burst float64 }{
	reads:      {25, 250},
	writes:     {10, 200},
	operations: {2, 200},
	otherAKS:   {1, 60},
	lists:      {1, 500},
	polls:      {16, 32},
}

// headroom is the part of each limit that aksflow uses. The rest absorbs
// requests that bunch up on the way, and Rancher's own.
const headroom = 0.9

const (
	// Polls wait while the reads bucket is less full than savedReads, but each for no longer than pollPatience.
	savedReads   = 0.8
	pollPatience = time.Second
)

// budget holds requests back so that a subscription is not throttled.
type budget struct {
	subscription string
	unlimited    bool
	buckets      [bucketCount]*rate.Limiter
	// pollTurn keeps the polls that wait for a spare read in order.
	pollTurn *semaphore.Weighted

	mu sync.Mutex
	// resume is when Resource Manager takes requests again; zero unless it has throttled one.
	resume time.Time
	// used is when a client last had or asked for the budget.
	used atomic.Pointer[time.Time]
}

func newBudget(subscription string, sharers int, unlimited bool) *budget {
	b := &budget{subscription: subscription, unlimited: unlimited, pollTurn: semaphore.NewWeighted(1)}
	for i := range b.buckets {
		b.buckets[i] = rate.NewLimiter(part(bucket(i), sharers))
	}
	return b
}

func part(of bucket, sharers int) (rate.Limit, int) {
	share := headroom / float64(sharers)
	return rate.Limit(limits[of].perSecond * share), max(int(limits[of].burst*share), 1)
}

func (b *budget) share(sharers int) {
	for i, limiter := range b.buckets {
		limit, burst := part(bucket(i), sharers)
		limiter.SetLimit(limit)
		limiter.SetBurst(burst)
	}
}

type pollKey struct{}

// asPoll marks the requests made with the returned context as able to wait.
func asPoll(ctx context.Context) context.Context { return context.WithValue(ctx, pollKey{}, true) }

var (
	clusterPath   = regexp.MustCompile(`/managedclusters/[^/]+$`)
	poolPath      = regexp.MustCompile(`/managedclusters/[^/]+/agentpools/[^/]+$`)
	operationPath = regexp.MustCompile(`/locations/[^/]+/operation(s|results)/`)
)

// bucketsFor lists the scarcest bucket first, so that a token is not taken from
// a quick one and then spent late.
func bucketsFor(req *http.Request) []bucket {
	path := strings.ToLower(req.URL.Path)
	gateway := writes
	if req.Method == http.MethodGet || req.Method == http.MethodHead {
		gateway = reads
	}
	switch {
	case operationPath.MatchString(path):
		return []bucket{operations, gateway}
	case strings.HasSuffix(path, "/managedclusters"):
		return []bucket{lists, gateway}
	case req.Context().Value(pollKey{}) != nil:
		return []bucket{polls} // takeSpareRead takes its read too.
	case !strings.Contains(path, "/microsoft.containerservice/"),
		strings.Contains(path, "/providers/microsoft.insights/"),
		strings.Contains(path, "/providers/microsoft.authorization/"),
		req.Method == http.MethodPut && (clusterPath.MatchString(path) || poolPath.MatchString(path)),
		req.Method == http.MethodGet && clusterPath.MatchString(path):
		return []bucket{gateway} // AKS limits these per resource, far above our pace.
	}
	return []bucket{otherAKS, gateway}
}

// Do implements [policy.Policy].
func (b *budget) Do(req *policy.Request) (*http.Response, error) {
	b.use()
	if err := b.wait(req.Raw()); err != nil {
		return nil, err
	}
	resp, err := req.Next()
	if _, unsent := errors.AsType[*heldBack](err); unsent {
		return nil, err
	}
	code := 0
	if resp != nil {
		code = resp.StatusCode
	}
	metrics.AzureCalls.WithLabelValues(b.subscription, req.Raw().Method, strconv.Itoa(code)).Inc()
	if code == http.StatusTooManyRequests && readError(resp).Code == "SubscriptionRequestsThrottled" {
		// Asking early earns a longer delay, so every cluster waits.
		b.throttle(retryAfter(resp))
	}
	return resp, err
}

func (b *budget) wait(req *http.Request) error {
	start := time.Now()
	defer func() { metrics.AzureBudgetWait.WithLabelValues(b.subscription).Add(time.Since(start).Seconds()) }()
	if err := b.checkThrottled(); err != nil || b.unlimited {
		return err
	}
	for _, i := range bucketsFor(req) {
		take := b.buckets[i].Wait
		if i == polls {
			take = b.takeSpareRead
		}
		if err := take(req.Context()); err != nil {
			return err
		}
	}
	return b.checkThrottled() // A request that was ahead in the queue may have been.
}

// takeSpareRead gives a poll a read that no other request needs, since most polls only learn
// that an operation is still running. After pollPatience it queues like any other, so polls never stop.
func (b *budget) takeSpareRead(ctx context.Context) error {
	if err := b.pollTurn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer b.pollTurn.Release(1)
	// A poll's own token is taken during its turn, so that polls which have queued do not all leave at once.
	if err := b.buckets[polls].Wait(ctx); err != nil {
		return err
	}
	limiter := b.buckets[reads]
	for began := time.Now(); b.savesReads() || !limiter.Allow(); {
		if time.Since(began) >= pollPatience {
			return limiter.Wait(ctx)
		}
		if err := Pause(ctx, time.Duration(float64(time.Second)/float64(limiter.Limit()))); err != nil {
			return err
		}
	}
	return nil
}

// savesReads reports whether polls must leave the stored reads alone. They may spend them while
// operations are ending. Each end is confirmed by a request, so the operations bucket is then not full.
func (b *budget) savesReads() bool {
	filled := func(i bucket) float64 { return b.buckets[i].Tokens() / float64(b.buckets[i].Burst()) }
	return filled(reads) < savedReads && filled(operations) == 1
}

func (b *budget) use() { b.used.Store(new(time.Now())) }

func (b *budget) idle() time.Duration { return time.Since(value(b.used.Load())) }

func (b *budget) throttle(d time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.resume = time.Now().Add(d)
}

// checkThrottled answers as Azure would while the subscription takes no request.
// The caller does the waiting, so that it says why and checks a write again.
func (b *budget) checkThrottled() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.resume.IsZero() {
		return nil
	}
	if left := time.Until(b.resume); left > 0 {
		return &Error{
			Failure: failure.Failure{Reason: "Azure is throttling the subscription's requests"},
			Status:  http.StatusTooManyRequests, RetryAfter: left,
		}
	}
	// Azure's buckets are all but empty now. If ours were not, all that have
	// waited would go at once and be throttled again.
	for _, gateway := range []*rate.Limiter{b.buckets[reads], b.buckets[writes]} {
		gateway.AllowN(b.resume, max(int(gateway.TokensAt(b.resume)), 0))
	}
	b.resume = time.Time{}
	return nil
}
