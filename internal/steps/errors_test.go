package steps_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestEachOfAzuresErrorsIsRetriedBlockedOrRefused(t *testing.T) {
	t.Parallel()
	const retried, blocked, refused = api.Outcome(""), api.OutcomeBlocked, api.OutcomeRefused
	// A status of 0 fails the operation. The advice of a retried error is the cause of the wait.
	for _, want := range []struct {
		status        int
		code, message string
		outcome       api.Outcome
		advice        string
	}{
		{408, "RequestTimeout", "Late", retried, "retrying after Azure answered RequestTimeout"},
		{429, "Throttled", "Slow down", retried, "Azure is throttling requests"},
		{503, "ServiceUnavailable", "Later", retried, "retrying after Azure answered ServiceUnavailable"},
		{409, "EtagMismatch", "Raced", retried, "Azure is busy with another operation"},
		{409, "OperationNotAllowed", "There's an in progress operation", retried, "Azure is busy with another operation"},
		{400, "OperationNotAllowed", "Another operation is in-progress", retried, "Azure is busy with another operation"},
		{0, "AKSOperationPreemptedByDelete", "Preempted", retried, ""},
		{
			400, "OperationNotAllowed",
			"Operations are not allowed when the managed cluster is not in the Running power state",
			blocked, "Start the cluster",
		},
		{400, "ErrCode_InsufficientVCPUQuota", "No cores", blocked, "Raise the quota"},
		{409, "OperationNotAllowed", "It exceeds the approved cores quota", blocked, "Raise the quota"},
		{0, "QuotaExceeded", "No cores", blocked, "Raise the quota"},
		{0, "ZonalAllocationFailed", "No room", blocked, "aksflow tries again"},
		{401, "InvalidAuthenticationTokenTenant", "Wrong tenant", blocked, "Correct the cloud credential " + credential},
		{403, "AuthorizationFailed", "No action agentPools/write", blocked, "Grant that permission"},
		{403, "RequestDisallowedByPolicy", "Denied", refused, "Change the spec to satisfy the Azure Policy"},
		{400, "OperationNotAllowed", "Upgrading is not allowed", refused, "Correct the spec"},
		{400, "PropertyChangeNotAllowed", "Fixed", refused, "Correct the spec"},
		{0, "UpgradeFailed", "Eviction failed with Too Many Requests", refused, "Fix the cause, then retry"},
		{0, "OverconstrainedAllocationRequest", "Impossible", refused, "Fix the cause, then retry"},
	} {
		t.Run(fmt.Sprint(want.status, " ", want.code, " ", want.message), func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				fault := emulator.Fault{
					Effect: emulator.Refuse, Kind: emulator.PutPool, Times: 5, Status: want.status,
					Code: want.code, Message: want.message + ".",
				}
				if want.status == 0 {
					fault.Effect = emulator.FailOperation
				}
				c.Inject(fault)
				c.Configure(func(s *emulator.Settings) { s.OperationTime = 0 })
				w, err := c.apply(scale("work", 5))
				if want.outcome == retried {
					succeeds(t, err)
					equal(t, strings.Join(w.causes, "; "), want.advice)
					equal(t, len(c.Writes()), 6)
					return
				}
				fails(t, err, want.outcome, "Azure answered "+want.code+": "+want.message+" (request ID ", "). "+want.advice)
				equal(t, len(c.Writes()), 1)
			})
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PutPool, Times: 1, Status: http.StatusTooManyRequests,
			RetryAfter: 90 * time.Second,
		})
		c.applied(scale("work", 5))
		equal(t, c.Writes()[1].Time.Sub(c.Writes()[0].Time).Round(time.Second), 90*time.Second)
	})
}

func TestOnlyAzuresOwn404MeansThatAClusterDoesNotExist(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		equal(t, must(c.client.Observe(t.Context(), aks.ID{Group: group, Name: "other"})), nil)
		equal(t, must(c.client.Observe(t.Context(), aks.ID{Group: "other", Name: name})), nil)
		for _, fault := range []emulator.Fault{
			{Status: 403},
			{Status: 404, Code: "SubscriptionNotFound"},
			{Status: 404, Code: "InvalidResourceType"},
			{Status: 404, Code: "NoRegisteredProviderFound"},
		} {
			fault.Effect, fault.Times = emulator.Refuse, 1
			c.Inject(fault)
			_, err := c.client.Observe(t.Context(), c.id)
			fails(t, err, api.OutcomeBlocked)
		}
		c.intercept = func(r *http.Request) (*http.Response, error) {
			return &http.Response{
				StatusCode: http.StatusNotFound, Request: r,
				Body: io.NopCloser(strings.NewReader("<h1>Unknown to this proxy</h1>")),
			}, nil
		}
		_, err := c.client.Observe(t.Context(), c.id)
		fails(t, err, api.OutcomeBlocked, "404")
	})
}

func TestTheRetiredRoutingAddOnIsRefusedWithTheWayOut(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.RefuseRetiredRouting = true })
		step := plan.Step{Kind: plan.UpdateRouting, Cluster: aks.ClusterEdit{AddOnRouting: new(true)}}
		_, err := c.apply(step)
		fails(t, err, api.OutcomeRefused, "can no longer be enabled", "aksflow.io/routing to app-routing")

		c.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PutCluster, Status: 400,
			Message: "userDefinedRouting needs a route table",
		})
		_, err = c.apply(step)
		fails(t, err, api.OutcomeRefused, "Correct the spec")
	})
}

func TestAzuresTextIsMadeSafeToShow(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Inject(emulator.Fault{Effect: emulator.Refuse, Status: 400, Message: "a\x1b[2J\nb" + strings.Repeat("c", 9000)})
		_, err := c.client.Observe(t.Context(), c.id)
		fails(t, err, api.OutcomeRefused, `a\x1b[2J bc`, "c… (request ID")
	})
}

func TestNoErrorHoldsASecretOrLeadsToARequest(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		_, err := c.client.Observe(t.Context(), c.id) // This gets it a token.
		succeeds(t, err)
		echo := "you sent " + strings.Join(c.Secrets(), " ")
		var errs []error
		for _, fault := range []emulator.Fault{
			{Effect: emulator.Refuse, Status: 400, Message: echo},
			{Effect: emulator.Refuse, Status: 500, Message: echo},
			{Effect: emulator.FailOperation, Message: echo},
			{Effect: emulator.Drop},
		} {
			injected := c.Inject(fault)
			_, err := c.apply(scale("work", 5))
			errs = append(errs, err)
			injected.Remove()
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(latency/2, cancel)
		_, err = c.client.Observe(ctx, c.id)
		errs = append(errs, err)

		c.intercept = func(r *http.Request) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, "/token") {
				return nil, errors.New("you sent " + c.ClientSecret)
			}
			return server.RoundTrip(r)
		}
		errs = append(errs, must(c.clients.For(t.Context(), "ns:other", secretOf(c.Subscription))).CheckLogin(t.Context()))

		for _, err := range errs {
			_, answer := errors.AsType[*azcore.ResponseError](err)
			_, request := errors.AsType[*url.Error](err)
			if err == nil || answer || request {
				t.Errorf("want an error with none of the SDK's behind it, got %#v", err)
			}
			for _, secret := range c.Secrets() {
				if text := fmt.Sprintf("%v %#[1]v %v", err, failure.Of(err)); strings.Contains(text, secret) {
					t.Errorf("a secret is in %s", text)
				}
			}
		}
	})
}

func TestAFailureThatIsKnownToPassIsSentAgainAndThenOnlyBlocks(t *testing.T) {
	t.Parallel()
	for _, code := range []string{
		"SetVNetOwnershipFailed", "AnotherOperationInProgress", "RetryableError", "ReferencedResourceNotProvisioned",
	} {
		t.Run(code, func(t *testing.T) {
			onCluster(t, func(t *testing.T, c *cloud) {
				c.Inject(emulator.Fault{Effect: emulator.FailOperation, Pool: "b", Times: 1, Code: code})
				succeeds(t, together([]string{"a", "b"}, func(pool string) error {
					_, err := c.apply(addition(pool))
					return err
				}))
				equal(t, []string{c.pool("a").State, c.pool("b").State}, []string{"Succeeded", "Succeeded"})

				lasting := c.Inject(emulator.Fault{Effect: emulator.FailOperation, Code: code})
				_, err := c.apply(addition("c"))
				fails(t, err, api.OutcomeBlocked, code, "tries again by itself")
				equal(t, lasting.Hits(), 4)
			})
		})
	}
}
