package driver

import (
	"cmp"
	"context"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
)

// doneInterval is how often the members that are done are read while others update. Where
// there are so many that this takes long, it gets only one part in doneShare of the time.
const (
	doneInterval = 15 * time.Second
	doneShare    = 20
)

// observeStage reads all that the next decision needs.
func (d *Driver) observeStage(ctx context.Context, r *v1alpha1.Rollout) rollout.Observation {
	// The time is that before the first read, so that no gate opens on what was seen before the soak ended.
	seen := rollout.Observation{Now: time.Now(), Members: map[string]rollout.MemberStatus{}}
	retries := map[string]string{}
	for _, m := range rollout.Unfinished(r) {
		retries[m.Name] = m.Retry
	}
	one := func(name string) rollout.MemberStatus { return d.Observe(ctx, r, name, retries[name]) }
	add := func(names []string) {
		for i, member := range parallel.Map(names, one) {
			seen.Members[names[i]] = member
		}
	}

	due, known := d.doneDue.Load(r.UID)
	withDone := !known || seen.Now.After(due.(time.Time))
	names, query := rollout.Watched(r, withDone)
	add(names)
	if withDone {
		d.doneDue.Store(r.UID, time.Now().Add(max(doneInterval, doneShare*time.Since(seen.Now))))
	}
	add(rollout.Candidates(r, seen))
	if query != "" {
		seen.Queried = true
		if err := Healthy(ctx, d.Prometheus, query); err != nil {
			seen.Unhealthy = err.Error()
		}
	}
	return seen
}

// Observe reads a member, whose last retry had that mark. It asks Azure nothing.
func (s Store) Observe(ctx context.Context, r *v1alpha1.Rollout, name, retry string) rollout.MemberStatus {
	m, err := s.member(ctx, r, name)
	var c *configs.Config
	if err == nil {
		c, err = configs.Open(m.AKSClusterConfig)
	}
	if failure.Of(err) != nil {
		return rollout.MemberStatus{ClusterName: m.Spec.ClusterName, Condition: rollout.Broken, Reason: err.Error()}
	} else if err != nil {
		return rollout.MemberStatus{Reason: err.Error()}
	}
	now := c.Describe()
	seen := rollout.MemberStatus{
		ClusterName: m.Spec.ClusterName,
		Condition:   conditionOf(&now),
		Reason:      now.Reason(),
		Unready:     cmp.Or(now.Unhealthy, m.Owned.Unready()),
		TurnTaken:   m.Marked(r, retry),
	}
	seen.Edited, seen.Overwritten, seen.Reverted = m.Check(r)

	// Until Rancher has passed an edit on, the config speaks of the spec before, however settled it looks.
	c.SeeCluster(m.Owned)
	if plan.SpecDigest(m.Owned.Spec) != plan.SpecDigest(m.Spec) || !c.Current() && c.CheckRoom() == nil {
		seen.Condition = rollout.Working
	}
	switch {
	case now.Power == status.Stopped:
		seen.Resting = "it is stopped"
		if power := c.Policy().Power; power.String() != "" { // On purpose, so it is no failure.
			seen.Unready = ""
		}
	case now.Paused:
		seen.Resting = "it is paused"
	}
	return seen
}

func conditionOf(s *status.Status) rollout.Condition {
	switch {
	case s.State == status.Queued, s.State == api.OutcomeRunning:
		return rollout.Working
	case s.State == api.OutcomeBlocked:
		return rollout.Blocked
	case s.Group() == status.GroupFailed:
		return rollout.Broken
	case s.State == api.OutcomeSettled:
		return rollout.Settled
	}
	return rollout.Held
}
