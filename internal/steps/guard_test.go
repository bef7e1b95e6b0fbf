package steps_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// spendBudget leaves the next call for anything but a cluster's GET or a PUT a queue of about a minute.
func (c *cloud) spendBudget() (wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		check(together(make([]int, 110), func(int) error {
			_, _, err := c.client.Endpoint(c.t.Context(), c.id)
			return err
		}))
	}()
	pass(time.Second)
	return func() { <-done }
}

func TestAWriteThatIsForbiddenWhileItWaitsForTheBudgetNeverLeaves(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		defer c.spendBudget()()
		w := &witness{}
		time.AfterFunc(10*time.Second, func() { w.forbid(failure.Superseded("paused")) })
		fails(t, c.remove(w), api.OutcomeSuperseded, "paused")
		equal(t, c.writes(), nil)
	})
}

func TestAClusterThatIsReplacedWhileAWriteWaitsForTheBudgetIsLeftAlone(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.OmitETags = true })
		w := must(c.create(newSpec(), false))
		defer c.spendBudget()()
		time.AfterFunc(10*time.Second, func() {
			check(c.RemoveCluster(group, name))
			check(c.SeedCluster(group, name, twoPools))
		})
		succeeds(t, c.remove(w))
		equal(t, strings.Contains(w.record.Report.Notes[0], "left alone"), true)
		equal(t, c.writes(), []string{"PutResourceGroup", "PutCluster"})
	})
}

func TestTheGuardIsAskedAgainAfterEveryOtherWait(t *testing.T) {
	t.Parallel()
	monitor := plan.Step{Kind: plan.UpdateMonitoring, Cluster: aks.ClusterEdit{
		Monitoring: new(true), ConnectLogs: true, Workspace: aks.Workspace{Group: "ops", Name: "logs", Location: "eastus"},
	}}
	for what, c := range map[string]struct {
		step plan.Step
		// after is the method and the resource of the request during which the step is forbidden.
		after  string
		fault  emulator.Fault
		writes []string
	}{
		"for a resend": {
			scale("work", 3), "PUT work",
			emulator.Fault{Effect: emulator.Refuse, Kind: emulator.PutPool},
			[]string{"PutPool work (500)"},
		},
		"for a prerequisite": {monitor, "PUT ops", emulator.Fault{}, []string{"PutResourceGroup"}},
		"for the cluster": {
			monitor, "PUT " + name, emulator.Fault{}, []string{"PutResourceGroup", "PutWorkspace", "PutCluster"},
		},
	} {
		t.Run(what, func(t *testing.T) {
			onCluster(t, func(t *testing.T, az *cloud) {
				if c.fault.Effect != "" {
					az.Inject(c.fault)
				}
				w := &witness{}
				az.intercept = func(r *http.Request) (*http.Response, error) {
					if r.Method+" "+r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:] == c.after {
						w.forbid(failure.Superseded("paused"))
					}
					return server.RoundTrip(r)
				}
				fails(t, az.carryOut(t.Context(), &c.step, w), api.OutcomeSuperseded, "paused")
				equal(t, az.writes(), c.writes)
			})
		})
	}
}

func TestAClientThatIsNoLongerAskedForIsForgotten(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		client := func(secret string) *azure.Client {
			return must(c.clients.For(t.Context(), secret, secretOf(c.Subscription)))
		}
		idle := client("ns:idle")
		for range 3 {
			pass(30 * time.Minute)
			equal(t, client(credential) == c.client, true)
		}
		equal(t, client("ns:idle") == idle, false)
	})
}
