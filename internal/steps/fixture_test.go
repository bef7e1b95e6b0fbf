package steps_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/steps"
)

// These tests reach the emulator in process and run on synctest's clock, so the
// client keeps its real intervals and limits, and a wait of an hour costs nothing.

const (
	group      = "rg"
	name       = "aks"
	credential = "cattle-global-data:cc-test"
	latency    = 10 * time.Millisecond

	twoPools = `{"tags":{"team":"a"},"properties":{"kubernetesVersion":"1.32.7","dnsPrefix":"aks","agentPoolProfiles":[
		{"name":"sys","mode":"System","count":1},{"name":"work","mode":"User","count":2}]}}`
)

var server *emulator.Server

func TestMain(m *testing.M) {
	flag.Parse()
	explore := false
	flag.Visit(func(f *flag.Flag) { explore = explore || f.Name == "rapid.checks" || f.Name == "rapid.seed" })
	if !explore {
		check(flag.Set("rapid.seed", "1"))
	}
	check(flag.Set("rapid.nofailfile", "true"))
	server = must(emulator.Start())
	defer server.Close()
	m.Run()
}

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Context() context.Context
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// cloud is a subscription of the emulator, and a client for it.
type cloud struct {
	*emulator.Subscription
	t       tester
	id      aks.ID
	clients *azure.Clients
	client  *azure.Client
	// intercept, if set, stands between the client and the emulator.
	intercept func(*http.Request) (*http.Response, error)
}

func newCloud(t tester, settings emulator.Settings, options azure.Options) *cloud {
	c := &cloud{Subscription: server.AddSubscription(settings), t: t}
	c.id = aks.ID{Subscription: c.ID, Group: group, Name: name}
	options.HTTP = &http.Client{Transport: c}
	c.clients = azure.NewClients(options)
	c.client = must(c.clients.For(t.Context(), credential, secretOf(c.Subscription)))
	return c
}

// RoundTrip opens no socket, whatever host the request names.
func (c *cloud) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-time.After(latency):
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
	if c.intercept != nil {
		return c.intercept(r)
	}
	return server.RoundTrip(r)
}

// inCloud runs a test against an empty subscription, whose operations take a minute.
func inCloud(t *testing.T, test func(*testing.T, *cloud)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(t, newCloud(t, emulator.Settings{OperationTime: time.Minute}, azure.Options{}))
	})
}

// onCluster is inCloud with a cluster that has the pools sys and work.
func onCluster(t *testing.T, test func(*testing.T, *cloud)) {
	t.Helper()
	inCloud(t, func(t *testing.T, c *cloud) {
		check(c.SeedCluster(group, name, twoPools))
		test(t, c)
	})
}

// secretOf returns a credential Secret's data.
func secretOf(sub *emulator.Subscription) map[string][]byte {
	data := map[string][]byte{}
	for key, value := range map[string]string{
		"subscriptionId": sub.ID, "tenantId": sub.TenantID, "clientId": sub.ClientID, "clientSecret": sub.ClientSecret,
	} {
		data["azurecredentialConfig-"+key] = []byte(value)
	}
	return data
}

// cluster returns the true state.
func (c *cloud) cluster() emulator.Cluster {
	cluster, _ := c.Cluster(group, name)
	return cluster
}

func (c *cloud) pool(name string) emulator.Pool {
	pool, _ := c.cluster().Pool(name)
	return pool
}

// outside changes the cluster, or what lies at the path below it, as a person in the portal would.
func (c *cloud) outside(method, below, body string) {
	c.t.Helper()
	c.t.Logf("outside: %s %s %s", method, below, body)
	if _, err := c.Outside(method, c.ClusterID(group, name)+below, body); err != nil {
		c.t.Fatalf("the outside change was refused: %v", err)
	}
}

// writes lists each write as its kind, its pool and, if it was refused, its status.
func (c *cloud) writes() []string {
	var all []string
	for _, e := range c.Writes() {
		line := strings.TrimSpace(string(e.Kind) + " " + e.Pool)
		if !e.Accepted {
			line += fmt.Sprintf(" (%d)", e.Status)
		}
		all = append(all, line)
	}
	return all
}

func (c *cloud) requests(kind emulator.Kind) []emulator.Entry {
	return slices.DeleteFunc(c.Journal(), func(e emulator.Entry) bool { return e.Kind != kind || e.Outside })
}

func (c *cloud) carryOut(ctx context.Context, step *plan.Step, s steps.Supervisor) error {
	return (&steps.Job{Step: step, ID: c.id, Azure: c.client, Supervisor: s}).Run(ctx)
}

func (c *cloud) remove(w *witness) error {
	return c.carryOut(c.t.Context(), &plan.Step{Kind: plan.RemoveCluster}, w)
}

// apply gives a step two hours.
func (c *cloud) apply(step plan.Step) (*witness, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), 2*time.Hour)
	defer cancel()
	w := &witness{}
	return w, c.carryOut(ctx, &step, w)
}

func (c *cloud) applied(step plan.Step) *witness {
	c.t.Helper()
	w, err := c.apply(step)
	succeeds(c.t, err)
	return w
}

func scale(pool string, count int64) plan.Step {
	return plan.Step{
		Kind: plan.UpdatePool, Risk: api.RiskHarmless,
		Pool: aks.PoolEdit{NodePool: api.NodePool{Name: pool, Count: &count}},
	}
}

var deleteWork = plan.Step{Kind: plan.DeletePool, Pool: aks.PoolEdit{NodePool: api.NodePool{Name: "work"}}}

func addition(pool string) plan.Step {
	step := scale(pool, 1)
	step.Kind, step.Pool.Mode = plan.AddPool, api.ModeUser
	return step
}

func upgradeTo(version string) plan.Step {
	return plan.Step{Kind: plan.UpgradeControlPlane, Cluster: aks.ClusterEdit{Version: version}}
}

func tag(key, value string) plan.Step {
	return plan.Step{Kind: plan.UpdateTags, Cluster: aks.ClusterEdit{Tags: map[string]string{key: value}}}
}

// witness is a supervisor that notes what it is told.
type witness struct {
	mu sync.Mutex
	// veto is its answer to every request to write.
	veto   error
	record api.Record
	spec   api.Spec
	events []string
	causes []string
}

// configOf returns a config whose UID, and so the mark of its creates, is "mark".
func configOf(spec api.Spec, r api.Record) *configs.Config {
	return &configs.Config{
		AKSClusterConfig: &api.AKSClusterConfig{ObjectMeta: metav1.ObjectMeta{Name: name, UID: "mark"}, Spec: spec},
		Record:           r,
	}
}

func (w *witness) Config() *configs.Config { return configOf(w.spec, w.record) }

func (w *witness) forbid(reason error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.veto = reason
}

func (w *witness) Allow(context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.veto
}

func (w *witness) Intend(ctx context.Context, note func(*configs.Config)) error {
	w.events = append(w.events, "intend")
	if err := w.Allow(ctx); err != nil {
		return err
	}
	c := w.Config()
	note(c)
	w.record = c.Record
	return nil
}

func (w *witness) Amend(_ context.Context, note func(*api.Record)) error {
	claimed := !w.record.CreateSent.IsZero()
	note(&w.record)
	if claimed && !w.record.Created {
		w.events = append(w.events, "rejected")
	} else if claimed && w.record.CreateSent.IsZero() {
		w.events = append(w.events, "accepted")
	}
	return nil
}

func (w *witness) SaveEndpoint(context.Context, string, []byte) error { return errors.ErrUnsupported }

func (w *witness) Waiting(cause string) {
	if cause != "" && !slices.Contains(w.causes, cause) {
		w.causes = append(w.causes, cause)
	}
}

// together runs do for every item at once.
func together[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var all sync.WaitGroup
	for i, item := range items {
		all.Go(func() { errs[i] = do(item) })
	}
	all.Wait()
	return errors.Join(errs...)
}

// pass moves synctest's clock on.
func pass(d time.Duration) { <-time.After(d) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func succeeds(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func equal[T any](t tester, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// fails checks an error's outcome, which is empty if it is transient, and its text.
func fails(t tester, err error, outcome api.Outcome, fragments ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", fragments)
	}
	var got api.Outcome
	text := err.Error()
	if failed := failure.Of(err); failed != nil {
		got, text = failed.Outcome, failed.Error()
	}
	if got != outcome {
		t.Fatalf("the outcome is %q, want %q: %v", got, outcome, err)
	}
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Fatalf("%q lacks %q", text, fragment)
		}
	}
}
