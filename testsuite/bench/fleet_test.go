//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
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

// fleet is a sandbox for many clusters. Rancher's objects are there to be written
// to, but its controllers are stopped: in production they do not share aksflow's cores.
type fleet struct {
	*rig.Env
	t    *testing.T
	size int
	// width is how many requests the benchmark has in flight.
	width int
	// scales makes its edit one more node, not a new version.
	scales bool
	// standalone has configs own their specs, since nothing would pass an edit on from Rancher.
	standalone bool
	// autoscales turns that on in each cluster's second pool.
	autoscales bool
	// labels, if set, gives those of the config with that index.
	labels func(int) map[string]string
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{Env: rig.Isolated(t, rig.Rancher214.Options()), t: t, width: 20}
	f.Rancher.Stop()
	return f
}

// add deals settled clusters out to new subscriptions, as an earlier process would have left them.
func (f *fleet) add(size, subscriptions int) []*rig.Cluster {
	clusters := make([]*rig.Cluster, size)
	for first := range min(subscriptions, size) {
		sub := f.Azure.AddSubscription(emulator.Settings{})
		credential, err := f.AddCredential(f.t.Context(), fmt.Sprintf("cc-%05d", f.size+first), sub)
		rig.Must(f.t, err)
		for i := first; i < size; i += subscriptions {
			clusters[i] = &rig.Cluster{
				Env: f.Env, Name: fmt.Sprintf("c-%05d", f.size+i), Sub: sub,
				Spec: sandbox.Example(fmt.Sprintf("shop-%05d", f.size+i), credential),
			}
		}
	}
	f.size += size
	f.each(size, func(ctx context.Context, i int) error { return f.createSettled(ctx, i, clusters[i]) })
	f.await(clusters, "seen", func(i int) bool {
		config := clusters[i].Config()
		return config != nil && config.Status.Phase == api.PhaseActive
	})
	for _, sub := range subscriptionsOf(clusters) {
		sub.Configure(slowAzure)
	}
	return clusters
}

func (f *fleet) createSettled(ctx context.Context, index int, c *rig.Cluster) error {
	if err := rig.SeedExample(c.Sub, c.Spec); err != nil {
		return err
	}
	if f.autoscales {
		pool := rig.Pool(&c.Spec, "np2")
		pool.EnableAutoScaling, pool.MinCount, pool.MaxCount = new(true), new(int64(1)), new(int64(9))
		_, err := c.Sub.Outside(http.MethodPut, poolID(c, "np2"),
			`{"properties":{"enableAutoScaling":true,"minCount":1,"maxCount":9}}`)
		if err != nil {
			return err
		}
	}
	config := configOf(c)
	config.Spec, config.Finalizers = c.Spec, []string{api.Finalizer}
	if f.labels != nil {
		config.Labels = f.labels(index)
	}
	if !f.standalone {
		owner, err := f.createInRancher(ctx, c)
		if err != nil {
			return err
		}
		config.OwnerReferences = []metav1.OwnerReference{owner}
	}
	config.Status.Phase = api.PhaseActive
	opened, err := configs.Open(config)
	if err != nil {
		return err
	}
	opened.Record.Cluster = c.Sub.ClusterID(c.Spec.ResourceGroup, c.Spec.ClusterName)
	opened.Record.UpdateRecord = api.UpdateRecord{}
	opened.Record.Attempt = api.Attempt{Fingerprint: opened.Fingerprint, Outcome: api.OutcomeSettled}
	record, err := json.Marshal(opened.Record)
	config.Annotations = map[string]string{api.AnnotationRecord: string(record)}
	return errors.Join(err,
		f.Kube.Create(ctx, &corev1.Secret{ObjectMeta: configOf(c).ObjectMeta}),
		f.Kube.Create(ctx, config, client.FieldOwner("aksflow")), // A record of anybody else's would be planned again.
		f.Kube.Status().Patch(ctx, config, mergePatch(`{"status":{"phase":%q}}`, api.PhaseActive)),
	)
}

func (f *fleet) createInRancher(ctx context.Context, c *rig.Cluster) (metav1.OwnerReference, error) {
	management, provisioning := rancherCluster("management.cattle.io/v3", "", c.Name),
		rancherCluster("provisioning.cattle.io/v1", standin.WorkspaceNamespace, c.Name)
	management.Object["spec"] = map[string]any{"fleetWorkspaceName": standin.WorkspaceNamespace, "aksConfig": c.Spec}
	management.Object["status"] = map[string]any{"appliedSpec": map[string]any{"aksConfig": c.Spec}}
	err := errors.Join(
		f.Kube.Create(ctx, management), f.Kube.Create(ctx, provisioning),
		f.Kube.Status().Patch(ctx, provisioning, mergePatch(`{"status":{"clusterName":%q}}`, c.Name)),
	)
	return metav1.OwnerReference{
		APIVersion: management.GetAPIVersion(), Kind: "Cluster", Name: c.Name, UID: management.GetUID(),
	}, err
}

func rancherCluster(apiVersion, namespace, name string) *unstructured.Unstructured {
	cluster := &unstructured.Unstructured{}
	cluster.SetAPIVersion(apiVersion)
	cluster.SetKind("Cluster")
	cluster.SetNamespace(namespace)
	cluster.SetName(name)
	return cluster
}

func configOf(c *rig.Cluster) *api.AKSClusterConfig {
	return &api.AKSClusterConfig{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: c.Name}}
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// each calls do with the numbers below n, a few at a time.
func (f *fleet) each(n int, do func(context.Context, int) error) {
	group, ctx := errgroup.WithContext(f.t.Context())
	group.SetLimit(f.width)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	rig.Must(f.t, group.Wait())
}

// await waits until done has held for the index of each cluster.
func (f *fleet) await(clusters []*rig.Cluster, what string, done func(int) bool) {
	next := 0
	err := wait.PollUntilContextTimeout(f.t.Context(), 200*time.Millisecond, 20*time.Minute, true,
		func(context.Context) (bool, error) {
			for next < len(clusters) && done(next) {
				next++
			}
			return next == len(clusters), nil
		})
	if err != nil {
		f.t.Fatalf("%s is not %s: %v", clusters[next].Name, what, err)
	}
}

func subscriptionsOf(clusters []*rig.Cluster) (subs []*emulator.Subscription) {
	for _, c := range clusters {
		if !slices.Contains(subs, c.Sub) {
			subs = append(subs, c.Sub)
		}
	}
	return subs
}

// calls counts the requests to the clusters' subscriptions since a time, and those among them that were throttled.
func calls(clusters []*rig.Cluster, since time.Time) (all, throttled int) {
	for _, sub := range subscriptionsOf(clusters) {
		for _, entry := range sub.Journal() {
			if entry.Time.After(since) {
				all++
				if entry.Status == http.StatusTooManyRequests {
					throttled++
				}
			}
		}
	}
	return all, throttled
}

func attemptOf(t *testing.T, c *rig.Cluster) api.Attempt {
	config, err := configs.Open(c.Config())
	rig.Must(t, err)
	return config.Record.Attempt
}
