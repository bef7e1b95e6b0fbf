package emulator

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// call is one request on its way through a subscription.
type call struct {
	route
	target
	sub                *Subscription
	path, origin       string
	apiVersion         string
	skipToken          string // where the next page of a list starts
	filter             string
	signature          string // of an operation's URL
	header             http.Header
	body               []byte
	clientID, objectID string
	scope              string // of a token request
	role               role   // of the caller
	outside            bool

	// Set under the subscription's lock, just before the handler runs.
	now     time.Time
	cluster *cluster // nil if the path names none, or it does not exist
	pool    *pool    // likewise
}

func (s *Server) serveResourceManager(r *http.Request, subscriptionID string, body []byte) (*reply, error) {
	sub := s.subscription(subscriptionID)
	if sub == nil {
		return gatewayRefusal(http.StatusNotFound, "SubscriptionNotFound", "The subscription '%s' could not be found.",
			subscriptionID).reply(), nil
	}
	c := &call{sub: sub, path: r.URL.Path, origin: origin(r), header: r.Header, body: body}
	c.apiVersion, c.skipToken = r.URL.Query().Get("api-version"), r.URL.Query().Get("skipToken")
	c.signature = r.URL.Query().Get("s")
	c.filter = r.URL.Query().Get("$filter")
	var known bool
	c.route, c.target, known = findRoute(r.Method, r.URL.Path)
	refused := c.authorize()
	switch {
	case refused != nil:
	case !known:
		refused = noRoute(r.Method, r.URL.Path).reply()
	case c.apiVersion == "":
		refused = gatewayRefusal(http.StatusBadRequest, "MissingApiVersionParameter",
			"The api-version query parameter (?api-version=) is required for all requests.").reply()
	default:
		return c.serve(r.Context(), c.actWithinLimits)
	}
	c.record(refused)
	return refused, nil
}

func (c *call) authorize() *reply {
	s := c.sub.server
	s.mu.RLock()
	defer s.mu.RUnlock()
	bearer, sent := strings.CutPrefix(c.header.Get("Authorization"), "Bearer ")
	t, issued := s.tokens[bearer]
	switch {
	case !sent:
		return c.challenge("AuthenticationFailed", "Authentication failed. The 'Authorization' header is missing.")
	case !issued:
		return c.challenge("InvalidAuthenticationToken", "The access token is invalid.")
	case time.Now().After(t.expires):
		return c.challenge("ExpiredAuthenticationToken", "The access token has expired.")
	}
	c.clientID, c.objectID, c.role = t.principal.clientID, t.principal.objectID, t.principal.role
	if !t.principal.reaches[c.sub] || !c.role.allows(c.action) {
		return c.forbidden().reply()
	}
	return nil
}

// challenge names the tenant, which is how a client without one discovers it.
func (c *call) challenge(code, message string) *reply {
	answer := gatewayRefusal(http.StatusUnauthorized, code, "%s", message).reply()
	answer.header.Set("WWW-Authenticate",
		fmt.Sprintf(`Bearer authorization_uri="%s/%s", error="invalid_token", error_description=%q`, c.origin,
			c.sub.TenantID, message))
	return answer
}

func (c *call) forbidden() *refusal {
	return gatewayRefusal(http.StatusForbidden, "AuthorizationFailed",
		"The client '%s' with object id '%s' does not have authorization to perform action '%s' over scope '%s' or the "+
			"scope is invalid. If access was recently granted, please refresh your credentials.",
		c.clientID, c.objectID, c.action, c.path)
}

// serve runs act under the subscription's lock, with the faults that match
// around it, and journals the outcome. An error means that no answer is sent.
func (c *call) serve(ctx context.Context, act func() *reply) (*reply, error) {
	sub := c.sub
	sub.mu.Lock()
	blocked := c.trigger(BlockRequest)
	sub.mu.Unlock()
	if err := blocked.wait(ctx); err != nil {
		c.record(nil)
		return nil, err
	}
	answer, after := c.actUnlessRefused(act)
	if answer == nil || after != nil && after.fault.Effect == LoseAnswer {
		return nil, errDropped
	}
	return answer, after.wait(ctx)
}

// actUnlessRefused returns the answer, nil for a dropped request, and the
// fault that is to befall the answer, if any.
func (c *call) actUnlessRefused(act func() *reply) (answer *reply, after *Injection) {
	c.sub.mu.Lock()
	defer c.sub.mu.Unlock()
	c.now = time.Now()
	switch before := c.trigger(Refuse, Drop, Garble); {
	case before == nil:
		answer = act()
		after = c.trigger(LoseAnswer, BlockAnswer)
	case before.fault.Effect == Garble:
		answer = emptyReply(http.StatusOK)
		answer.body = []byte(before.fault.Message)
	case before.fault.Effect == Refuse:
		answer = c.injectedRefusal(before.fault).reply()
	}
	c.recordLocked(answer)
	return answer, after
}

func (c *call) actWithinLimits() *reply {
	if throttled := c.throttle(); throttled != nil {
		return throttled.reply()
	}
	answer := c.act()
	c.reportRemaining(answer.header)
	return answer
}

// act finds what the path names, and runs the route's handler.
func (c *call) act() *reply {
	if c.clusterName != "" {
		c.cluster = c.sub.findCluster(c.group, c.clusterName, c.now)
	}
	if c.cluster != nil {
		c.pool = c.cluster.findPool(c.poolName)
	}
	switch {
	case c.needs >= needsGroup && c.sub.groups[strings.ToLower(c.group)] == nil:
		return gatewayRefusal(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.",
			c.group).reply()
	case c.needs >= needsCluster && c.cluster == nil:
		return resourceNotFound(clusterType, c.group, c.clusterName).reply()
	case c.needs >= needsPool && c.pool == nil:
		missing := refuse(http.StatusNotFound, "NotFound",
			"Could not find the agentpool: %s in subscription: %s, resourceGroup: %s, clusterName: %s.",
			c.poolName, c.sub.ID, c.group, c.clusterName)
		missing.subcode = "GetAgentPool_NotFound"
		return missing.reply()
	}
	if locked := c.checkLocks(); locked != nil {
		return locked.reply()
	}
	return c.handle(c)
}

// checkPreconditions applies If-Match and If-None-Match. An empty eTag stands
// for a resource that does not exist.
func (c *call) checkPreconditions(eTag string) *refusal {
	ifMatch, ifNoneMatch := strings.Trim(c.header.Get("If-Match"), `"`), c.header.Get("If-None-Match")
	switch {
	case ifMatch != "" && ifNoneMatch != "":
		return badRequest("BadRequest", "If-Match and If-None-Match cannot both be given.")
	case ifNoneMatch != "" && ifNoneMatch != "*":
		return badRequest("BadRequest", "The only value allowed for If-None-Match is *.")
	case ifNoneMatch != "" && eTag != "":
		return refuse(http.StatusPreconditionFailed, "PreconditionFailed",
			"Operation is not allowed: If-None-Match is * and %s already exists.", cmp.Or(c.poolName, c.clusterName))
	case ifMatch != "" && (eTag == "" || ifMatch != "*" && ifMatch != eTag):
		return refuse(http.StatusPreconditionFailed, "PreconditionFailed",
			"Operation is not allowed: the If-Match value %s is not the eTag of %s.",
			ifMatch, cmp.Or(c.poolName, c.clusterName))
	}
	return nil
}
