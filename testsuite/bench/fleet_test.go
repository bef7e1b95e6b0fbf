package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// idleTime is the least time for which a settled fleet is watched after a restart.
const idleTime = 3 * time.Second

type fleetSize struct {
	clusters, subscriptions int
	// spread is the time over which the edits are made.
	spread time.Duration
	target string
}

type fleet struct {
	*rig.Env
	t             *testing.T
	subscriptions []*emulator.Subscription
	clusters      []*rig.Cluster
}

func upgradeFleet(t *testing.T, r *report, size fleetSize) {
	f := newFleet(t, size)
	restarted := time.Now()
	aksflow := startOperator(t, f.Env)
	quiet := idleTime + time.Duration(size.clusters)*10*time.Millisecond
	<-time.After(quiet)
	idleCalls, _ := f.calls(restarted)
	idleRuns := strings.Count(aksflow[len(aksflow)-1].Output(), "Run started")

	clocks := make([]*stopwatch, size.clusters)
	for i, c := range f.clusters {
		clocks[i] = watch(c)
	}
	for _, sub := range f.subscriptions {
		sub.Configure(slowAzure)
	}
	began := time.Now()
	f.each(func(ctx context.Context, i int) error {
		<-time.After(time.Until(began.Add(size.spread * time.Duration(i) / time.Duration(size.clusters))))
		return f.Kube.Patch(ctx, f.config(i), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"kubernetesVersion":"1.30.0"}}`)))
	})
	editing := time.Since(began)
	f.await("upgraded", func(i int) bool {
		_, _, settled := clocks[i].read()
		return !settled.IsZero()
	})

	var total, worstLeave time.Duration
	for i, clock := range clocks {
		edited, left, settled := clock.read()
		total, worstLeave = max(total, settled.Sub(began)), max(worstLeave, left.Sub(edited))
		if f.clusters[i].Spec.KubernetesVersion = "1.30.0"; sandbox.Unmet(f.clusters[i].Spec, f.clusters[i].Sub) != nil {
			t.Errorf("%s is active and not upgraded", f.clusters[i].Name)
		}
	}
	all, throttled := f.calls(began)
	r.add(fmt.Sprintf("%d clusters in %d subscription(s), edited in %s", size.clusters, size.subscriptions, seconds(editing)), size.target, "%s, %d throttled", seconds(total), throttled)
	r.add("  edit to leaving active, worst", "5 s", "%s", seconds(worstLeave))
	r.add("  cost", "", "%.1f Azure calls each, %s", float64(all)/float64(size.clusters), aksflow.stop())
	r.add("  settled, for "+seconds(quiet)+" after a restart", "none", "%d Azure calls, %d runs", idleCalls, idleRuns)
}

// newFleet makes settled clusters, as an earlier process would have left them.
// Rancher's objects are there to be written to, but its controllers are stopped:
// in production they do not share aksflow's cores.
func newFleet(t *testing.T, size fleetSize) *fleet {
	f := &fleet{Env: rig.Private(t, rig.Rancher214.Options()), t: t}
	f.Rancher.Stop()
	var credentials []string
	for i := range size.subscriptions {
		sub := f.Azure.AddSubscription(emulator.Settings{})
		credential, err := f.AddCredential(t.Context(), fmt.Sprintf("cc-%d", i), sub)
		rig.Must(t, err)
		f.subscriptions, credentials = append(f.subscriptions, sub), append(credentials, credential)
	}
	for i := range size.clusters {
		f.clusters = append(f.clusters, &rig.Cluster{
			Env: f.Env, Name: fmt.Sprintf("c-%05d", i), Sub: f.subscriptions[i%size.subscriptions],
			Spec: sandbox.Example(fmt.Sprintf("shop-%05d", i), credentials[i%size.subscriptions]),
		})
	}
	f.each(f.settled)
	f.await("seen", func(i int) bool { return f.clusters[i].Config() != nil })
	return f
}

func (f *fleet) settled(ctx context.Context, i int) error {
	c := f.clusters[i]
	management, provisioning := rancherCluster("management.cattle.io/v3", "", c.Name), rancherCluster("provisioning.cattle.io/v1", standin.WorkspaceNamespace, c.Name)
	management.Object["spec"] = map[string]any{"fleetWorkspaceName": standin.WorkspaceNamespace, "aksConfig": c.Spec}
	if err := errors.Join(rig.SeedExample(c.Sub, c.Spec), f.Kube.Create(ctx, management), f.Kube.Create(ctx, provisioning)); err != nil {
		return err
	}
	config := f.config(i)
	config.Spec, config.Finalizers = c.Spec, []string{api.Finalizer}
	config.OwnerReferences = []metav1.OwnerReference{{APIVersion: management.GetAPIVersion(), Kind: "Cluster", Name: c.Name, UID: management.GetUID()}}
	config.Status.Phase = api.PhaseActive
	opened, err := configs.Open(config)
	if err != nil {
		return err
	}
	opened.Record.Cluster = c.Sub.ClusterID(c.Spec.ResourceGroup, c.Spec.ClusterName)
	opened.Record.Attempt = api.Attempt{Fingerprint: opened.Fingerprint, Outcome: api.OutcomeSettled}
	record, err := json.Marshal(opened.Record)
	config.Annotations = map[string]string{api.AnnotationRecord: string(record)}
	return errors.Join(err,
		f.Kube.Status().Patch(ctx, provisioning, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"clusterName":%q}}`, c.Name))),
		f.Kube.Create(ctx, &corev1.Secret{ObjectMeta: f.config(i).ObjectMeta}),
		f.Kube.Create(ctx, config),
		f.Kube.Status().Patch(ctx, config, client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"active"}}`))),
	)
}

func rancherCluster(apiVersion, namespace, name string) *unstructured.Unstructured {
	cluster := &unstructured.Unstructured{}
	cluster.SetAPIVersion(apiVersion)
	cluster.SetKind("Cluster")
	cluster.SetNamespace(namespace)
	cluster.SetName(name)
	return cluster
}

func (f *fleet) config(i int) *api.AKSClusterConfig {
	return &api.AKSClusterConfig{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: f.clusters[i].Name}}
}

func (f *fleet) each(do func(context.Context, int) error) {
	group, ctx := errgroup.WithContext(f.t.Context())
	group.SetLimit(20)
	for i := range f.clusters {
		group.Go(func() error { return do(ctx, i) })
	}
	rig.Must(f.t, group.Wait())
}

func (f *fleet) await(what string, done func(int) bool) {
	next := 0
	err := wait.PollUntilContextTimeout(f.t.Context(), 200*time.Millisecond, 20*time.Minute, true, func(context.Context) (bool, error) {
		for next < len(f.clusters) && done(next) {
			next++
		}
		return next == len(f.clusters), nil
	})
	if err != nil {
		f.t.Fatalf("%s is not %s: %v", f.clusters[next].Name, what, err)
	}
}

func (f *fleet) calls(since time.Time) (all, throttled int) {
	for _, sub := range f.subscriptions {
		a, t := calls(sub, since)
		all, throttled = all+a, throttled+t
	}
	return all, throttled
}
