package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/standard/keeper"
)

const (
	clusterTimeout  = 2 * time.Minute
	announceTimeout = 10 * time.Second
	// sideReadLife is how long what the list lacks, such as maintenance configurations, is not read again.
	sideReadLife = time.Hour
)

// errOvertaken means that the config has changed since it was listed, so the next period judges it.
var errOvertaken = errors.New("the config has changed")

func (w *Watch) lookAtCluster(ctx context.Context, az *azure.Client, t *target, found keeper.Found) error {
	listed := found.Digest != azure.Digest{}
	if t.busy || listed && found.Digest == t.judged && (t.expires.IsZero() || time.Now().Before(t.expires)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(log.IntoContext(ctx,
		log.FromContext(ctx).WithValues("namespace", t.Namespace, "config", t.Name)), clusterTimeout)
	defer cancel()
	x := &examination{Watch: w, target: t, az: az}
	t.judged, t.expires = azure.Digest{}, time.Time{}
	switch err := x.run(ctx, found); {
	case errors.Is(err, errOvertaken), errors.Is(err, configs.ErrGone):
	case err != nil:
		return err
	case !x.unfinished:
		t.judged = found.Digest
	}
	return nil
}

// examination is a look at a cluster that may have changed.
type examination struct {
	*Watch
	*target
	az     *azure.Client
	config *configs.Config
	// unfinished has the next period look again, whatever the list shows.
	unfinished bool
}

func (x *examination) run(ctx context.Context, found keeper.Found) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // One odd cluster must not end the worker, in every period anew.
			err = fmt.Errorf("aksflow met an internal error: %v", cause)
			log.FromContext(ctx).Error(err, "Could not compare a cluster with its spec", "stack", string(debug.Stack()))
		}
	}()
	if err := x.open(ctx); err != nil {
		return err
	}
	live, err := found.Decode()
	if err != nil {
		return err
	}
	v, err := x.judge(ctx, live)
	if err != nil || v.idle(&x.config.Record) {
		return err
	}
	if err := x.Inherit(ctx, x.config); err != nil {
		return err
	} else if !x.atRest(x.config) {
		return errOvertaken
	}
	// The list may lag behind aksflow's own last write, and a cluster's view of its pools behind those.
	if v.news && live != nil {
		live, err = x.az.Observe(ctx, x.id, v.pools...)
	}
	if err == nil {
		v, err = x.judge(ctx, live)
	}
	if err != nil {
		return err
	}
	return x.act(ctx, v)
}

func (x *examination) open(ctx context.Context) (err error) {
	x.config, err = x.Configs.Get(ctx, x.Ref)
	switch {
	case err != nil:
		return err
	case x.config.ResourceVersion != x.version:
		return errOvertaken
	case x.remembered != nil:
		x.config.Record = withSight(x.config.Record, x.remembered)
	}
	return nil
}

func (x *examination) judge(ctx context.Context, live *aks.Cluster) (verdict, error) {
	c := x.config
	if live != nil && live.State.Busy() { // What an operation is doing counts once it has ended.
		x.unfinished = true
		return verdict{record: c.Record}, nil
	}
	sight, beyond, err := x.Planner.Look(ctx, x.az, c, live)
	x.unfinished = x.unfinished || sight.Partial
	if beyond {
		x.expires = time.Now().Add(sideReadLife)
	}
	pol, _ := c.PolicySources(x.Defaults).Policy() // With a mistake in it, the config has not settled.
	fixes := pol.FixesDrift && !pol.Paused && c.Settled() && !x.OnlyLogs
	return decide(c.Record, &sight, changedBy(live, x.az), fixes, time.Now().UTC()), err
}

// changedBy leaves out aksflow's own principal, whose last write says nothing of what others have done since.
func changedBy(live *aks.Cluster, az *azure.Client) string {
	if live == nil || az.Is(live.ChangedBy) {
		return ""
	}
	return live.ChangedBy
}

// act stores a verdict, tells people of it, and asks for its fixes.
func (x *examination) act(ctx context.Context, v verdict) error {
	if v.sighting != nil {
		log.FromContext(ctx).Info("Changed in Azure", "cluster", x.id.Name, "detail", v.sighting.Unsent)
	}
	if x.OnlyLogs {
		x.remembered, v.record.Watch.Sightings = &v.record, nil
		return nil
	}
	fix := x.proposeFix(ctx, &v)
	stored, err := x.Configs.Amend(ctx, x.config, func(c *configs.Config) error {
		if c.ResourceVersion != x.version {
			return errOvertaken
		}
		c.Record = withSight(c.Record, &v.record)
		return nil
	})
	if err != nil {
		return err
	}
	if s := v.sighting; s != nil && s.Drift {
		x.Configs.Event(ctx, stored, corev1.EventTypeWarning, "Drift", s.Unsent)
	} else if s != nil {
		x.Configs.Event(ctx, stored, corev1.EventTypeNormal, "ChangedInAzure", s.Unsent)
	}
	// Neither of these makes the reading old, so a failure is only logged, and tried again.
	if err := errors.Join(x.announce(ctx, stored), x.apply(ctx, fix)); err != nil {
		log.FromContext(ctx).Error(err, "Could not act on a change in Azure; a later look tries again")
	}
	return nil
}

func (x *examination) announce(ctx context.Context, c *configs.Config) error {
	ctx, cancel := context.WithTimeout(ctx, announceTimeout)
	defer cancel()
	for _, s := range slices.Backward(unsent(&c.Record)) {
		err := x.Announce(ctx, notify.OfSighting(c, s))
		if err == nil {
			_, err = x.Configs.Update(ctx, x.Ref, func(c *configs.Config) error {
				record.NoteSent(&c.Record, s.Time)
				return nil
			})
		}
		if err != nil {
			x.unfinished = true
			return fmt.Errorf("sending the notification: %w", err)
		}
	}
	return nil
}

// proposeFix returns nil if there is no edit to make.
func (x *examination) proposeFix(ctx context.Context, v *verdict) *edit.Proposal {
	if len(v.fix) == 0 {
		return nil
	}
	p := x.Propose(ctx, x.config.AKSClusterConfig, edit.ResolveDrift{Only: v.fix})
	if p.Ready() {
		return p
	}
	v.callOffFixes(&x.config.Record)
	x.unfinished = x.unfinished || p.Error != ""
	x.expires = time.Now().Add(sideReadLife) // What is refused now will be for a while.
	log.FromContext(ctx).Info("Drift is not put back", "fields", v.fix, "reason", cmp.Or(p.Error, p.Failure, p.Needless))
	return nil
}

func (x *examination) apply(ctx context.Context, fix *edit.Proposal) error {
	if fix == nil {
		return nil
	}
	x.unfinished = true
	log.FromContext(ctx).Info("Putting back what was changed in Azure")
	return x.Apply(ctx, fix)
}
