// Package watch notices what others change in Azure, with one list for each subscription and principal.
//
// It starts no run and writes nothing to Azure. Where a policy asks for it, it makes the edit that aksflow drift fix
// would. All that it must remember is in the configs' records and in Leases, so it needs no workflow.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/plan"
)

// DefaultPeriod is that of Rancher's own refresher.
const DefaultPeriod = 5 * time.Minute

// configsPerPage bounds the memory that a list of configs takes.
const configsPerPage = 500

// Watch looks at every cluster in its editor's scope.
type Watch struct {
	*edit.Editor
	Period time.Duration
	// Holder tells this worker from the others.
	Holder   string
	Announce func(context.Context, notify.Event) error
	// OnlyLogs has it write nothing, and keep its findings in memory.
	OnlyLogs bool

	targets map[types.UID]*target
	places  []place
}

// place is a subscription, as the configs of one namespace reach it.
type place struct{ namespace, subscription string }

func (p place) String() string { return p.namespace + "/" + p.subscription }

// target is one version of a config, and what the last look has made of it.
// It does not hold the config, since a fleet of those would double a worker's memory.
type target struct {
	configs.Ref
	version, credential string
	// id is empty if the config has no cluster yet.
	id aks.ID
	// busy says that a run is open or due, which reads Azure itself. With queued it is only due.
	busy, queued bool

	// judged is the state of the cluster that needs no further look, until expires if that is set.
	judged  azure.Digest
	expires time.Time
	// remembered stands for the record of a watch that only logs.
	remembered *api.Record
}

// Run looks once in every period, until ctx ends. Without a period, it only forgets the readings of an earlier watch.
func (w *Watch) Run(ctx context.Context) {
	work := w.Look
	if w.Period == 0 && w.OnlyLogs {
		return
	} else if w.Period == 0 { // Again and again, since an older worker may still write one.
		work = w.Configs.ForgetReadings
	}
	wait.NonSlidingUntilWithContext(ctx, func(ctx context.Context) {
		if err := work(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Could not watch all of Azure")
		}
	}, cmp.Or(w.Period, DefaultPeriod))
}

// Look reads every subscription once. It must not be called again before it returns.
func (w *Watch) Look(ctx context.Context) error {
	// The configs are read first. A write that depends on their versions then proves that no run came in between.
	byPlace, err := w.listTargets(ctx)
	if err != nil {
		return err
	}
	for _, gone := range collect.Filter(w.places, func(p place) bool { return byPlace[p] == nil }) {
		metrics.WatchOverdue.DeleteLabelValues(gone.namespace, gone.subscription)
	}
	w.places = slices.SortedFunc(maps.Keys(byPlace), func(a, b place) int { return cmp.Compare(a.String(), b.String()) })
	return errors.Join(parallel.Map(w.places, func(p place) error {
		if err := w.lookAt(ctx, p, byPlace[p]); err != nil {
			return fmt.Errorf("subscription %s: %w", p.subscription, err)
		}
		return nil
	})...)
}

func (w *Watch) listTargets(ctx context.Context) (map[place][]*target, error) {
	targets, byPlace := map[types.UID]*target{}, map[place][]*target{}
	for next := ""; ; {
		var list api.AKSClusterConfigList
		err := w.Kube.List(ctx, &list,
			client.InNamespace(w.Configs.Scope), client.Limit(configsPerPage), client.Continue(next))
		if err != nil {
			return nil, fmt.Errorf("listing configs: %w", configs.Explain(err))
		}
		for i := range list.Items {
			t := w.targetOf(&list.Items[i])
			targets[t.UID] = t
			if t.id.Name != "" {
				p := place{t.Namespace, strings.ToLower(t.id.Subscription)}
				byPlace[p] = append(byPlace[p], t)
			}
		}
		next = list.Continue
		if next == "" {
			w.targets = targets
			return byPlace, nil
		}
	}
}

func (w *Watch) targetOf(object *api.AKSClusterConfig) *target {
	last := cmp.Or(w.targets[object.UID], &target{})
	if last.version == object.ResourceVersion {
		return last
	}
	t := &target{
		Ref: configs.RefTo(object), version: object.ResourceVersion, credential: object.Spec.AzureCredentialSecret,
		remembered: last.remembered,
	}
	// The starter reports a record that cannot be read.
	if c, err := configs.Open(object); err == nil && (w.OnlyLogs || c.Record.Cluster != "") {
		t.id, _ = plan.Bound(&c.Record, "")
		t.busy = !w.atRest(c)
		t.queued = t.busy && !c.Deleting() && c.Record.Attempt.Outcome != api.OutcomeRunning
	}
	return t
}

// atRest reports whether no run is open on a config or due for an edit.
func (w *Watch) atRest(c *configs.Config) bool {
	if c.Deleting() {
		return false
	} else if w.OnlyLogs {
		return c.Status.Phase == api.PhaseActive
	}
	outcome := c.Record.Attempt.Outcome
	return c.Current() && outcome != api.OutcomeRunning && outcome != api.OutcomeSuperseded &&
		c.Record.CreateSent.IsZero()
}
