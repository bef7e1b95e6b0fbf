package commands

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// watched is a sandbox whose worker watches Azure, and sends every notification to the receiver.
type watched struct {
	*rig.Env
	receiver *rig.Receiver
}

func TestTheWatch(t *testing.T) {
	t.Parallel()
	w := watched{Env: rig.Private(t, rig.Rancher215.Options()), receiver: rig.NewReceiver(t)}
	routes := filepath.Join(t.TempDir(), "routes.yaml")
	rig.Must(t, os.WriteFile(routes, fmt.Appendf(nil,
		"routes: [{name: ops, type: webhook, url: %q, events: [drift, standard]}]", w.receiver.URL+"/ops"), 0o600))
	w.Operate(t, rig.Operator{WatchPeriod: time.Second, Notifications: routes})
	for name, test := range map[string]func(*testing.T){
		"reports an opened API server once, also after Rancher has copied it": w.reportsOnce,
		"takes a cluster for gone only if it is":                              w.tellsGoneFromUnread,
		"puts a field back three times":                                       w.givesUp,
		"follows the clusters that a command has imported":                    w.followsImports,
		"judges a Standard by Azure":                                          w.judgesByAzure,
		"has a Standard catch up with a cluster":                              w.catchesUp,
		"has a Standard stop when its change is taken back":                   w.stopsTrying,
		"has a Standard's open rollout yield to a conflict":                   w.yieldsToAConflict,
		"has a Standard stop when Azure keeps losing its change":              w.stopsFightingAzure,
		"names a Standard's mistakes":                                         w.namesMistakes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func waitStatus(t *testing.T, c *rig.Cluster, what string, holds func(status.Status) bool) {
	t.Helper()
	rig.Eventually(t, func() error {
		said := configs.StatusOf(c.Config())
		return rig.Unless(holds(said), "%s is not %s: %+v", c.Name, what, said)
	})
}

// waitForLooks returns once a look has begun and ended.
func waitForLooks(t *testing.T, c *rig.Cluster) {
	t.Helper()
	lists := func() (n int) {
		for _, entry := range c.Sub.Journal() {
			if entry.Kind == emulator.ListClusters {
				n++
			}
		}
		return n
	}
	before := lists()
	rig.Eventually(t, func() error { return rig.Unless(lists() > before+2, "the watch has not looked again") })
}

func (w watched) reportsOnce(t *testing.T) {
	sh := shellIn(t, w.Env)
	c := w.ActiveCluster(t, rig.Created, func(c *rig.Cluster) { c.Spec.AuthorizedIPRanges = []string{"192.0.2.0/24"} })
	sh.edit(c, 0, "set", "--pool", "np2", "--count", "3")
	c.WaitSettled()
	c.Forget()
	c.InPortal(http.MethodPut, "",
		`{"location":"eastus","tags":{"Account Type":"group"},"properties":{"apiServerAccessProfile":{"authorizedIPRanges":[]}}}`)
	w.receiver.Wait(t, "/ops", c.Name, "io.aksflow.drift", "the API server is open to every address")
	sh.run(0, "status", c.Name).has("settled,unhealthy", "192.0.2.0/24", "Azure was:      read ")
	sh.run(0, "history", c.Name).has("changed in Azure: authorizedIpRanges: ")
	sh.run(0, "versions", c.Name).has("The oldest of these was read ")
	if drifted := meta.FindStatusCondition(c.Config().Status.Conditions,
		api.ConditionDrifted); drifted.Reason != "Exposed" {
		t.Errorf("the condition is %+v", drifted)
	}

	c.Refresh()
	waitStatus(t, c, "settled with the copy", func(s status.Status) bool {
		return s.State == api.OutcomeSettled && len(c.Config().Spec.AuthorizedIPRanges) == 0
	})
	waitForLooks(t, c)
	c.ExpectWrites()
	sh.run(0, "drift", "fix", c.Name, "--yes")
	waitStatus(t, c, "closed", func(s status.Status) bool { return !s.Exposed && s.State == api.OutcomeSettled })
	waitForLooks(t, c)
	if got, seen := w.receiver.Got("/ops", c.Name), configs.StatusOf(c.Config()).Sightings; len(got) != 1 ||
		len(seen) != 1 {
		t.Errorf("the notifications are %q, and the sightings %+v", got, seen)
	}
}

func (w watched) tellsGoneFromUnread(t *testing.T) {
	sh, c := shellIn(t, w.Env), w.ActiveCluster(t)
	refusal := c.Sub.Inject(emulator.Fault{
		Effect: emulator.Refuse, Kind: emulator.ListClusters, Status: http.StatusServiceUnavailable,
		Code: "ServiceUnavailable",
	})
	rig.Eventually(t, func() error {
		shown := sh.run(0, "status", c.Name).stdout
		return rig.Unless(strings.Contains(shown, "settled,stale"), "the status is not stale: %s", shown)
	})
	refusal.Remove()
	blind := c.Sub.Inject(emulator.Fault{Effect: emulator.Garble, Kind: emulator.ListClusters, Message: `{"value":[]}`})
	c.ScaleInPortal("np2", 5)
	w.receiver.Wait(t, "/ops", c.Name, `is \"5\" in Azure and \"2\" in the spec`)
	blind.Remove()

	rig.Must(t, c.Sub.RemoveCluster(c.Spec.ResourceGroup, c.Spec.ClusterName))
	w.receiver.Wait(t, "/ops", c.Name, "the cluster was deleted in Azure")
	waitStatus(t, c, "failed", func(s status.Status) bool { return s.Gone && s.Group() == status.GroupFailed })
	if meta.IsStatusConditionTrue(c.Config().Status.Conditions, api.ConditionReady) {
		t.Error("a cluster that is gone is Ready")
	}
	sh.run(exitFailed, "wait", c.Name).has("but the cluster no longer exists in Azure")
	sh.run(0, "history", c.Name, "-o", "csv").has("noticed", "cluster,present,deleted")
	c.ExpectWrites()
}

func (w watched) givesUp(t *testing.T) {
	sh, c := shellIn(t, w.Env), w.ActiveCluster(t)
	sh.edit(c, 0, "set", "--policy", "drift=fix")
	c.WaitSettled()
	for range 3 {
		_, err := c.Sub.Outside(http.MethodPut, c.Azure().ID+"/agentPools/np2", `{"properties":{"count":1}}`)
		rig.Must(t, err)
		waitStatus(t, c, "fixed", func(s status.Status) bool {
			return c.AzurePool("np2").Count == 2 && !c.Azure().Busy && s.State == api.OutcomeSettled && s.Drift == nil
		})
	}
	c.ScaleInPortal("np2", 1)
	w.receiver.Wait(t, "/ops", c.Name, "after aksflow had put it back 3 times")
	waitForLooks(t, c)
	c.ExpectWrites("PutPool np2", "PutPool np2", "PutPool np2")
	sh.run(0, "status", c.Name).has("so it is left as it is")
	sh.run(0, "drift", "accept", c.Name, "--yes")
	waitStatus(t, c, "quiet", func(s status.Status) bool { return s.Drift == nil && len(s.Notes) == 0 })
}

func (w watched) followsImports(t *testing.T) {
	sh, c := shellIn(t, w.Env), w.NewCluster(t, emulator.Settings{ClustersPerPage: 1})
	for _, seed := range [][3]string{{"one", "twin", "prod"}, {"two", "twin", "dev"}, {"two", "Odd_One", "not a label"}} {
		rig.Must(t, c.Sub.SeedCluster(seed[0], seed[1], fmt.Sprintf(`{"tags":{"Env":%q},"properties":{"dnsPrefix":"d",
"agentPoolProfiles":[{"name":"sys","mode":"System","count":1,"vmSize":"Standard_DS2_v2"}]}}`, seed[2])))
	}
	importing := func(code int, args ...string) result {
		t.Helper()
		return sh.run(code, append([]string{"import", "--credential", c.Spec.AzureCredentialSecret}, args...)...)
	}
	importing(0).has("Odd_One", "Env=prod", "Env=dev")
	importing(exitError, "twin", "--yes").has("Name one of one/twin, two/twin")
	importing(exitError, "--all", "--yes", "--label-from-tag",
		"env").has("nothing was imported: the tag env of two/Odd_One")
	importing(0, "one/twin", "--label-from-tag", "env", "--dry-run", "-o", "yaml").has("env: prod", "imported: true")
	importing(0, "one/twin", "two/twin", "--label-from-tag", "tier=env", "--yes").has("Importing 2 clusters")
	importing(0, "one/twin", "--yes").has("twin is managed already")
	importing(0, "--all", "--yes").has("Importing 1 cluster")
	rig.Eventually(t, func() error {
		shown := sh.run(0, "status", "-l", "tier=prod").stdout
		return rig.Unless(strings.Contains(shown, "settled"), "the import has not settled: %s", shown)
	})
	rig.Must(t, c.Sub.StopCluster("one", "twin"))
	w.receiver.Wait(t, "/ops", `"tier":"prod"`, "the cluster was stopped in Azure")
	c.ExpectWrites()
}
