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
	"github.com/aksflow/aksflow/internal/standard/keeper"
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
	// Standards, if set, is shown all that is read.
	Standards *keeper.Keeper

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
	// seen is as much of the record's reading as decides whether its version is supported.
	seen api.Seen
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
	for ctx.Err() == nil {
		next := time.Now().Add(cmp.Or(w.Period, DefaultPeriod))
		if err := work(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Could not watch all of Azure")
		}
		w.await(ctx, next)
	}
}

// standardsInterval is how long a new or edited Standard waits to be judged, at most.
const standardsInterval = 10 * time.Second

// await returns at the next period, or once a Standard has changed.
func (w *Watch) await(ctx context.Context, next time.Time) {
	for azure.Pause(ctx, min(time.Until(next), standardsInterval)) == nil && time.Now().Before(next) {
		if w.Period > 0 && w.Standards != nil && w.Standards.Changed(ctx) {
			return
		}
	}
}

// Look reads every subscription once, and has the Standards judged. It must not be called again before it returns.
func (w *Watch) Look(ctx context.Context) error {
	round, unlisted := (&keeper.Keeper{Store: keeper.Store{Editor: w.Editor}}).RoundFor(ctx, nil), error(nil)
	if w.Standards != nil {
		round, unlisted = w.Standards.Begin(ctx)
	}
	// The configs are read first. A write that depends on their versions then proves that no run came in between.
	byPlace, err := w.listTargets(ctx, w.Configs.Scope, round)
	if err != nil {
		return err
	}
	for _, gone := range collect.Filter(w.places, func(p place) bool { return byPlace[p] == nil }) {
		metrics.WatchOverdue.DeleteLabelValues(gone.namespace, gone.subscription)
	}
	w.places = sortedPlaces(byPlace)
	visits := collect.Map(w.places, func(p place) *visit { return &visit{Watch: w, place: p, round: round} })
	errs := parallel.Map(visits, func(v *visit) error { return v.failed(v.lookAt(ctx, byPlace[v.place])) })
	metrics.SetAgeing(slices.Concat(collect.Map(visits, func(v *visit) []metrics.Ageing { return v.ageing })...))
	if unlisted == nil && ctx.Err() == nil {
		errs = append(errs, round.End(ctx))
	}
	return errors.Join(append(errs, unlisted)...)
}

// Show reads the subscriptions of a namespace once, only to show a round its clusters. It writes nothing.
// The error says which could not be read, unless not even the configs could.
func Show(ctx context.Context, e *edit.Editor, namespace string, round *keeper.Round) (unread, err error) {
	w := &Watch{Editor: e}
	byPlace, err := w.listTargets(ctx, namespace, round)
	return errors.Join(parallel.Map(sortedPlaces(byPlace), func(p place) error {
		v := &visit{Watch: w, place: p, round: round, onlyShows: true}
		return v.failed(v.readAll(ctx, byPlace[p]))
	})...), err
}

func sortedPlaces(byPlace map[place][]*target) []place {
	return slices.SortedFunc(maps.Keys(byPlace), func(a, b place) int { return cmp.Compare(a.String(), b.String()) })
}

func (w *Watch) listTargets(ctx context.Context, namespace string, round *keeper.Round) (map[place][]*target, error) {
	targets, byPlace := map[types.UID]*target{}, map[place][]*target{}
	for next := ""; ; {
		var list api.AKSClusterConfigList
		err := w.Kube.List(ctx, &list,
			client.InNamespace(namespace), client.Limit(configsPerPage), client.Continue(next))
		if err != nil {
			return nil, fmt.Errorf("listing configs: %w", configs.Explain(err))
		}
		for i := range list.Items {
			round.SeeConfig(&list.Items[i])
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
		seen := &c.Record.Seen
		t.seen = api.Seen{
			KubernetesVersion: seen.KubernetesVersion, Region: seen.Region,
			LongTermSupport: seen.LongTermSupport,
		}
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
