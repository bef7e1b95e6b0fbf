package fleet

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/status"
)

// FollowInterval is the time between two looks at a cluster.
const FollowInterval = 500 * time.Millisecond

// Follower looks at one cluster, once or until its update ends.
type Follower struct {
	*Fleet
	config    *api.AKSClusterConfig
	withSteps bool
	// temporal is nil until it has answered.
	temporal *history.Client
	// misses are as they were at missesRead. A Standard is large, and is judged only once in a period.
	misses     []Miss
	missesRead time.Time
}

// Follower returns one for the config. With withSteps it asks Temporal too. The caller must close it.
func (f *Fleet) Follower(config *api.AKSClusterConfig, withSteps bool) *Follower {
	return &Follower{Fleet: f, config: config, withSteps: withSteps}
}

// Close ends the connection to Temporal.
func (f *Follower) Close() {
	if f.temporal != nil {
		f.temporal.Close()
	}
}

// Follow shows each status to see, up to one that is settled or failed, which it
// returns. It outlasts an outage of Kubernetes, as an update does.
func (f *Follower) Follow(ctx context.Context, see func(*Details) error) (*Details, error) {
	last := &Details{Status: configs.StatusOf(f.config)}
	err := wait.PollUntilContextCancel(ctx, FollowInterval, true, func(ctx context.Context) (bool, error) {
		now, err := f.reread(ctx)
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case errors.Is(err, configs.ErrGone), IsDenied(err):
			return false, err
		case err != nil:
			last.Note = "This may be out of date: " + configs.Explain(err).Error()
			return false, see(last)
		}
		last = now
		return last.Ended(), see(last)
	})
	return last, err
}

// IsDenied reports whether Kubernetes has turned the person away, which waiting does not cure.
func IsDenied(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) }

func (f *Follower) reread(ctx context.Context) (*Details, error) {
	object, err := f.Configs.Object(ctx, configs.RefTo(f.config))
	if err != nil {
		return nil, err
	}
	return f.Details(ctx, object)
}

// Details returns the status of the config. With an error, that may be out of date.
func (f *Follower) Details(ctx context.Context, object *api.AKSClusterConfig) (*Details, error) {
	c, err := configs.Open(object)
	if err != nil {
		return &Details{Status: configs.StatusOf(object)}, nil
	}
	s := &Details{Status: c.Describe()}
	s.Reading = f.Configs.Readings(ctx, c.Namespace).Of(object)
	current := c.Current()
	if err := f.Inherit(ctx, c); err != nil {
		return s, err
	}
	if current && !c.Current() {
		s.Expect(status.RancherAnnotations)
	}
	inherited := c.Describe()
	s.Paused, s.PauseReason = inherited.Paused, inherited.PauseReason
	if f.withSteps {
		s.addPolicies(c)
		s.Misses = f.readMisses(ctx, object)
	}
	if s.Ended() {
		if err := f.checkStale(ctx, c, s); err != nil {
			return s, err
		}
	}
	if f.withSteps && s.State != status.Queued && c.Record.Attempt.RunID != "" {
		f.addRun(ctx, c, s)
	}
	return s, nil
}

func (f *Follower) readMisses(ctx context.Context, object *api.AKSClusterConfig) []Miss {
	if time.Since(f.missesRead) > ListTimeout {
		all, _ := f.Standards().List(ctx, object.Namespace) // Whoever may not list them does without.
		f.misses = MissesOf(object, collect.Map(all, func(s v1alpha1.Standard) *v1alpha1.Standard { return &s }))
		f.missesRead = time.Now()
	}
	return f.misses
}

// checkStale queues a cluster whose outcome a change already made will replace.
// What the user may not read is not waited for.
func (f *Follower) checkStale(ctx context.Context, c *configs.Config, s *Details) error {
	// Semantic equality, since Rancher's copy may drop an empty list.
	if c.Cluster != nil && !c.Deleting() &&
		!equality.Semantic.DeepEqual(aks.Normalize(c.Cluster.Spec), aks.Normalize(c.Spec)) {
		s.Expect(status.RancherEdit)
		return nil
	}
	if s.State != api.OutcomeBlocked {
		return nil
	}
	due, err := run.WhyDue(ctx, f.Configs, c, time.Now())
	if due == run.DueCredential {
		s.Expect(status.NewCredential)
	}
	return err
}

func (f *Follower) addRun(ctx context.Context, c *configs.Config, s *Details) {
	var err error
	if f.temporal == nil {
		f.temporal, err = f.Temporal.Dial(ctx)
	}
	if err == nil {
		s.Run, err = f.temporal.Last(ctx, c)
	}
	switch {
	case err != nil:
		s.Note = "Temporal does not answer, so this is from the config alone, without the steps. Run aksflow doctor."
	case s.Run == nil:
		s.Note = "Temporal no longer has the last run, so its steps are not shown."
	default:
		s.Note = s.Run.Note
	}
}
