//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// requirements are of every kind. No cluster meets most of them, which is the most to store.
var requirements = []string{
	`kubernetesVersion: patch`, `kubernetesVersion: stable`, `kubernetesVersion: "1.29"`, `nodeImage: latest`,
	`{kubernetesVersion: latest, nodeImage: latest}`, `tags: {owner: platform}`, `policies: {deletion: protect}`,
	`settings: {cluster: {sku: {tier: Standard}}}`, `ipRanges: {add: [192.0.2.0/24]}`, `fields: {nodePools.*.maxSurge: 33%}`,
}

// judgeStandards measures the first judgement of ten Standards, in which nothing is remembered, and a quiet period.
func judgeStandards(t *testing.T, r *report) {
	watchPeriod = period
	defer func() { watchPeriod = 0 }()
	f := newFleet(t)
	clusters := f.add(10_000, 50)
	for _, sub := range subscriptionsOf(clusters) {
		sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = "AKSUbuntu-2204gen2containerd-202512.06.0" })
	}
	aksflow := startOperator(t, f.Env, 0)
	f.await(clusters, "read", func(i int) bool { return configs.StatusOf(clusters[i].Config()).KubernetesVersion != "" })
	<-time.After(period)
	began := time.Now()
	for i, require := range requirements {
		s := &v1alpha1.Standard{}
		s.Namespace, s.Name = rig.Namespace, fmt.Sprint("s", i)
		rig.Must(t, yaml.UnmarshalStrict([]byte(require), &s.Spec.Require))
		rig.Must(t, f.Kube.Create(t.Context(), s))
	}
	var largest int
	for i := range requirements {
		f.await(clusters[:1], "judged", func(int) bool {
			s := &v1alpha1.Standard{}
			rig.Must(t, f.Kube.Get(t.Context(), client.ObjectKey{Namespace: rig.Namespace, Name: fmt.Sprint("s", i)}, s))
			data, _ := json.Marshal(s)
			largest = max(largest, len(data))
			return s.Status.Met+s.Status.Unmet == len(clusters)
		})
	}
	r.add(goal{work: "10 new Standards over 10,000 clusters, from the period's end", target: "10 s"},
		"%s, and %s from their creation", seconds(time.Since(lastRead(t, f))), seconds(time.Since(began)))
	pages, others := listCalls(clusters, began)
	r.add(goal{work: "  Azure calls, in 50 subscriptions of one region", target: "none for each cluster"},
		"%d pages, %d others", pages, others)
	r.add(goal{work: "  the largest Standard", target: "256 KiB"}, "%d KiB", largest>>10)

	usage := startMeter(t, f.Env, aksflow)
	<-time.After(period)
	r.add(goal{work: "  a quiet period with them"}, "%s of CPU, %d MiB",
		seconds(cpuByProgram()["aksflow"]-usage.before["aksflow"]), usage.peakMemory()>>20)
	began = time.Now()
	f.Paste(t, "aksflow standard status s3 -o csv")
	r.add(goal{work: "  aksflow standard status"}, "%s", seconds(time.Since(began)))
}

// lastRead returns when the watch last finished a subscription.
func lastRead(t *testing.T, f *fleet) (last time.Time) {
	t.Helper()
	var leases coordinationv1.LeaseList
	rig.Must(t, f.Kube.List(t.Context(), &leases, client.InNamespace(rig.Namespace)))
	for _, lease := range leases.Items {
		if lease.Spec.RenewTime.After(last) {
			last = lease.Spec.RenewTime.Time
		}
	}
	return last
}
