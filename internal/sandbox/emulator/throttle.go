package emulator

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// bucketKey names a token bucket, and gives its size.
type bucketKey struct {
	name, scope string
	burst       int
	perSecond   rate.Limit
}

// gatewayBucket is Resource Manager's limit on one principal.
func (c *call) gatewayBucket() bucketKey {
	switch c.method {
	case http.MethodGet, http.MethodHead:
		return bucketKey{"reads", c.clientID, 250, 25}
	case http.MethodDelete:
		return bucketKey{"deletes", c.clientID, 200, 10}
	default:
		return bucketKey{"writes", c.clientID, 200, 10}
	}
}

// serviceBucket is AKS's own limit, if the request is for AKS.
func (c *call) serviceBucket() (bucketKey, bool) {
	if !strings.HasPrefix(c.action, "Microsoft.ContainerService/") {
		return bucketKey{}, false
	}
	resource := strings.ToLower(c.path)
	region := c.location
	if cl := c.sub.findCluster(c.group, c.clusterName, c.now); cl != nil {
		region = cl.spec.Location
	}
	region = regionName(region)
	switch {
	case c.kind == PutCluster || c.kind == PutPool:
		return bucketKey{"put", resource, 20, rate.Every(time.Minute)}, true
	case c.kind == GetCluster:
		return bucketKey{"get", resource, 60, 1}, true
	case c.kind == ListClusters && c.group == "":
		return bucketKey{"list", resource, 500, 1}, true
	case c.kind == ListClusters:
		return bucketKey{"list", resource, 60, 1}, true
	case c.kind == GetOperation:
		return bucketKey{"operations", region, 200, 2}, true
	default:
		return bucketKey{"other", region, 60, 1}, true
	}
}

func (c *call) throttle() *refusal {
	if !c.sub.settings.Throttle {
		return nil
	}
	gateway := c.gatewayBucket()
	if wait := c.take(gateway); wait > 0 {
		r := gatewayRefusal(http.StatusTooManyRequests, "SubscriptionRequestsThrottled",
			"Number of '%s' requests for subscription '%s' actor '%s' exceeded. "+
				"Please try again after '%d' seconds after additional tokens are available.",
			gateway.name, c.sub.ID, c.objectID, wholeSeconds(wait))
		r.retryAfter = wait
		return r
	}
	if service, limited := c.serviceBucket(); limited {
		if wait := c.take(service); wait > 0 {
			return c.throttled(wait)
		}
	}
	return nil
}

func (c *call) throttled(wait time.Duration) *refusal {
	handler := strings.NewReplacer("Cluster", "ManagedCluster", "Pool", "AgentPool").Replace(string(c.kind))
	r := refuse(http.StatusTooManyRequests, "Throttled",
		"The %sHandler.%s request limit has been exceeded for SubID='%s', please retry again in %d seconds. "+
			"For more information, please visit aka.ms/aks/throttling",
		handler, c.method, c.sub.ID, cmp.Or(wholeSeconds(wait), 1))
	r.retryAfter = wait
	return r
}

// take takes a token, or says how long it is until there is one.
func (c *call) take(key bucketKey) time.Duration {
	bucket := c.sub.buckets[key]
	if bucket == nil {
		bucket = rate.NewLimiter(key.perSecond, key.burst)
		c.sub.buckets[key] = bucket
	}
	reservation := bucket.ReserveN(c.now, 1)
	wait := reservation.DelayFrom(c.now)
	if wait > 0 {
		reservation.CancelAt(c.now)
	}
	return wait
}

func (c *call) reportRemaining(header http.Header) {
	key := c.gatewayBucket()
	remaining := key.burst - 1
	if bucket := c.sub.buckets[key]; bucket != nil {
		remaining = int(bucket.TokensAt(c.now))
	}
	header.Set("x-ms-ratelimit-remaining-subscription-"+key.name, strconv.Itoa(remaining))
}
