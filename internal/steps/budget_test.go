package steps_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// throttled has the clients read a pool 100 times each, and counts Azure's 429s.
func (c *cloud) throttled(clients ...*azure.Client) int {
	c.Configure(func(s *emulator.Settings) { s.Throttle = true })
	for _, client := range clients {
		succeeds(c.t, client.CheckLogin(c.t.Context()))
	}
	_ = together(clients, func(client *azure.Client) error { // The journal tells what failed.
		for range 100 {
			if _, err := client.Observe(c.t.Context(), c.id, "work"); err != nil {
				return err
			}
		}
		return nil
	})
	return len(slices.DeleteFunc(c.Journal(), func(e emulator.Entry) bool {
		return e.Status != http.StatusTooManyRequests
	}))
}

func (c *cloud) anotherProcess() (*azure.Clients, *azure.Client) {
	clients := azure.NewClients(azure.Options{HTTP: &http.Client{Transport: c}})
	return clients, must(clients.For(c.t.Context(), credential, secretOf(c.Subscription)))
}

func TestTwoCredentialsShareTheirSubscriptionsBudget(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		equal(t, c.throttled(c.client, must(c.clients.For(t.Context(), "ns:other", secretOf(c.Subscription)))), 0)
	})
}

func TestProcessesThatKnowOfEachOtherStayWithinTheLimit(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		clients, other := c.anotherProcess()
		c.clients.Share(2)
		clients.Share(2)
		equal(t, c.throttled(c.client, other), 0)
	})
}

func TestProcessesThatDoNotAreThrottled(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		_, other := c.anotherProcess()
		equal(t, c.throttled(c.client, other) > 0, true)
	})
}

func TestAThrottledSubscriptionWaitsAsAWholeAndHoldsUpNoOther(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		other := server.AddSubscription(emulator.Settings{})
		c.Inject(emulator.Fault{
			Effect: emulator.Refuse, Times: 1, Status: http.StatusTooManyRequests,
			Code: "SubscriptionRequestsThrottled", RetryAfter: 10 * time.Minute,
		})
		_, err := c.client.Observe(t.Context(), c.id)
		fails(t, err, "", "SubscriptionRequestsThrottled")
		_, err = must(c.clients.For(t.Context(), "ns:neighbour", secretOf(c.Subscription))).Observe(t.Context(), c.id)
		fails(t, err, "", "throttling the subscription")

		start := time.Now()
		must(must(c.clients.For(t.Context(), "ns:elsewhere", secretOf(other))).Observe(t.Context(), c.id))
		equal(t, time.Since(start).Round(time.Minute), 0)

		// A step that has met no 429 of its own must still say why it waits.
		equal(t, c.applied(tag("k", "v")).causes[0], "Azure is throttling requests")
		equal(t, c.requests(emulator.GetCluster)[1].Time.Sub(start).Round(time.Minute), 10*time.Minute)
	})
}

func TestAFleetDoesNotRushAtAThrottledSubscriptionWhenItsWaitEnds(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		throttling := c.Inject(emulator.Fault{
			Effect: emulator.Refuse, Status: http.StatusTooManyRequests,
			Code: "SubscriptionRequestsThrottled", RetryAfter: 10 * time.Second,
		})
		time.AfterFunc(55*time.Second, throttling.Remove)
		_, err := c.client.Observe(t.Context(), c.id)
		fails(t, err, "", "SubscriptionRequestsThrottled")

		succeeds(t, together(make([]struct{}, 200), func(struct{}) error {
			return c.clients.Retry(t.Context(), func(string) {}, func() error {
				_, err := c.client.Observe(t.Context(), c.id)
				return err
			})
		}))
		if hits := throttling.Hits(); hits > 20 {
			t.Errorf("%d requests were throttled, want about one every 10 s", hits)
		}
	})
}

func TestParallelStepsRunSideBySideOnSharedReadings(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.ClusterUpdatesWithPools = true })
		c.applied(addition("alone"))
		alone, start := len(c.requests(emulator.GetCluster)), time.Now()

		steps := []plan.Step{addition("a"), addition("b"), addition("c"), addition("d"), deleteWork}
		succeeds(t, together(steps, func(step plan.Step) error { return c.carryOut(t.Context(), &step, &witness{}) }))
		if shared := len(c.requests(emulator.GetCluster)) - alone; shared > alone*3/2 {
			t.Errorf("five steps read the cluster %d times, and one alone %d times", shared, alone)
		}
		equal(t, time.Since(start).Round(time.Minute), time.Minute)
		equal(t, len(c.requests(emulator.GetOperation)), 6)
	})
}

func TestPollsGiveWayToOtherReadsAndDoNotStop(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		const polls = 40
		var answered atomic.Int64
		var polling sync.WaitGroup
		defer polling.Wait()
		for i := range polls {
			polling.Go(func() {
				pass(time.Second)
				watch := c.client.Watch(aks.ID{
					Subscription: c.id.Subscription, Group: c.id.Group, Name: fmt.Sprint("other-", i),
				})
				defer watch.Close()
				must(watch.Since(t.Context(), time.Now(), true))
				answered.Add(1)
			})
		}
		// These keep the queue for reads full for some 10 s.
		succeeds(t, together(make([]struct{}, 10), func(struct{}) (err error) {
			for i := 0; i < 45 && err == nil; i++ {
				_, err = c.client.Read(t.Context(), c.id)
			}
			return err
		}))
		if n := answered.Load(); n == 0 || n > polls/4 {
			t.Errorf("%d of %d polls were answered meanwhile, want a few", n, polls)
		}
	})
}

func TestEarlyLooksAreLeftOutOnlyWhileOperationsAreSlow(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		add := func(pool string, takes time.Duration) (looks int, late time.Duration) {
			c.Configure(func(s *emulator.Settings) { s.OperationTime = takes })
			before, start := len(c.requests(emulator.GetCluster)), time.Now()
			c.applied(addition(pool))
			return len(c.requests(emulator.GetCluster)) - before, time.Since(start) - takes
		}
		first, _ := add("a", 10*time.Minute)
		if second, _ := add("b", 10*time.Minute); second > first-10 {
			t.Errorf("the second slow operation took %d looks, and the first %d", second, first)
		}
		if _, late := add("c", time.Second); late > 30*time.Second {
			t.Errorf("a quick operation after a slow one was seen to end %s late", late)
		}
		if _, late := add("d", time.Second); late > 2*time.Second {
			t.Errorf("a quick operation after a quick one was seen to end %s late", late)
		}
	})
}
