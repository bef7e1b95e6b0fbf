package driver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/status"
)

// doneInterval is how often the members that are done are read while others update. Where
// there are so many that this takes long, it gets only one part in doneShare of the time.
const (
	doneInterval = 15 * time.Second
	doneShare    = 20
)

// observeStage reads all that the next decision needs.
func (d *Driver) observeStage(ctx context.Context, r *v1alpha1.Rollout, of *v1alpha1.Standard) rollout.Observation {
	// The time is that before the first read, so that no gate opens on what was seen before the soak ended.
	seen := rollout.Observation{Now: time.Now(), Members: map[string]rollout.MemberStatus{}}
	retries := map[string]string{}
	for _, m := range rollout.Unfinished(r) {
		retries[m.Name] = m.Retry
	}
	observe := func(name string) rollout.MemberStatus { return d.Observe(ctx, r, name, retries[name]) }
	verify := func(name string) rollout.MemberStatus { return d.verify(ctx, r, name, retries[name]) }
	verdicts := d.conflictsOf(ctx, of)
	add := func(names []string, read func(string) rollout.MemberStatus) {
		for i, member := range parallel.Map(names, read) {
			member.Exempt = standard.WhyLeftAlone(of, verdicts.Of(member.UID), names[i], member.ClusterName, seen.Now)
			seen.Members[names[i]] = member
		}
	}

	due, known := d.doneDue.Load(r.UID)
	withDone := !known || seen.Now.After(due.(time.Time))
	names, query := rollout.Watched(r, withDone)
	add(names, observe)
	add(rollout.InDoubt(r, seen, withDone), verify)
	if withDone {
		d.doneDue.Store(r.UID, time.Now().Add(max(doneInterval, doneShare*time.Since(seen.Now))))
	}
	add(rollout.Candidates(r, seen), observe)
	if query != "" {
		seen.Queried = true
		if err := d.Prometheus.Healthy(ctx, query); errors.Is(err, ErrNoAnswer) {
			seen.Unanswered = err.Error()
		} else if err != nil {
			seen.Unhealthy = err.Error()
		}
	}
	add(rollout.ToVerify(r, seen), verify)
	return seen
}

// conflictsOf returns the Standard's last verdicts, unless every Standard that it was in conflict with has gone since.
func (s Store) conflictsOf(ctx context.Context, of *v1alpha1.Standard) (none standard.Verdicts) {
	conflicts := func(group v1alpha1.VerdictGroup) bool { return group.State == v1alpha1.Conflicting }
	if !slices.ContainsFunc(of.Status.Groups, conflicts) {
		return none
	}
	opposes := func(other v1alpha1.Standard) bool {
		return rollout.OpposedField(&of.Spec.Require, &other.Spec.Require) != ""
	}
	var all v1alpha1.StandardList
	if s.Kube.List(ctx, &all, client.InNamespace(of.Namespace)) == nil && !slices.ContainsFunc(all.Items, opposes) {
		return none
	}
	return standard.VerdictsOf(of)
}

// verify is [Store.Observe] with a reading of Azure, which it leaves in the config's record for everybody to see.
func (s Store) verify(ctx context.Context, r *v1alpha1.Rollout, name, retry string) rollout.MemberStatus {
	m, err := s.member(ctx, r, name)
	if err != nil {
		return s.Observe(ctx, r, name, retry)
	}
	found, err := s.Verify(ctx, r, m)
	if err == nil {
		err = s.keepReading(ctx, m, found.Seen)
	}
	seen := s.Observe(ctx, r, name, retry)
	if faults := status.SeenOf(found.Seen).Faults(); err == nil && faults != "" { // The record may not have taken it.
		seen.Unready, seen.Faulty = faults, true
	}
	switch {
	case err != nil && seen.Condition == rollout.Settled:
		seen.Condition, seen.Reason = rollout.Unknown, err.Error()
	case found.Drift != "" && seen.Overwritten == "":
		seen.Overwritten, seen.Reverted = "Azure no longer has the change: "+found.Drift, true
	}
	return seen
}

// keepReading leaves the record alone if a run may have read Azure since.
func (s Store) keepReading(ctx context.Context, m edit.Member, seen api.Seen) error {
	before, err := configs.Open(m.AKSClusterConfig)
	if err != nil || equality.Semantic.DeepEqual(before.Record.Seen, seen) {
		return err
	}
	_, err = s.Configs.Update(ctx, configs.RefTo(m.AKSClusterConfig), func(c *configs.Config) error {
		if last := before.Record.Attempt; last.Outcome != api.OutcomeRunning && last.RunID == c.Record.Attempt.RunID {
			c.Record.Seen = seen
		}
		return nil
	})
	return err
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
		UID:         m.UID,
		Condition:   conditionOf(&now),
		Reason:      now.Reason(),
		Unready:     cmp.Or(now.Unhealthy, m.Owned.Unready()),
		Faulty:      now.Faults() != "",
		Lacks:       strings.Join(m.Lacks(r, &now), "; "),
		Runs:        m.Runs(r, &now),
		TurnTaken:   m.Marked(r, retry),
		Altered:     m.Altered(r),
	}
	seen.Edited, seen.Overwritten, seen.Reverted = m.Check(r)

	// Until Rancher has passed an edit on, the config speaks of the spec before, however settled it looks.
	c.SeeCluster(m.Owned)
	if plan.SpecDigest(m.Owned.Spec) != plan.SpecDigest(m.Spec) || !c.Current() && c.CheckRoom() == nil {
		seen.Condition = rollout.Working
	}
	if power, managed := c.Policy().Power[""]; managed && isOff(c, power, &seen) {
		seen.Off = cmp.Or(power.Schedule, "a stop by hand")
	}
	if r.Spec.Standard != nil && (r.Spec.Change.AsksForImages() || r.Spec.Change.AsksForVersions()) {
		// By the time that held steps could start, Azure may have another image than the earlier stages run.
		pol, at := c.Policy(), time.Now()
		if opens := pol.Next(at).Start; opens.After(at) {
			seen.Opens = opens
		}
	}
	switch {
	case now.Power == status.Stopped:
		seen.Resting = "it is stopped"
		if seen.Off != "" { // On purpose, so it is no failure.
			seen.Unready = now.Faults()
		}
	case now.Paused:
		seen.Resting = "it is paused; run aksflow resume " + name
	}
	return seen
}

// reconnection is how long Rancher may take to reach a cluster again after its start.
const reconnection = 15 * time.Minute

// isOff reports whether a cluster whose power is managed is stopped, or is on its way down or up.
func isOff(c *configs.Config, power policy.Power, seen *rollout.MemberStatus) bool {
	switching := seen.Condition == rollout.Working || time.Since(c.Record.LastWrite) < reconnection
	return c.Record.Seen.Stopped || seen.Unready != "" && !seen.Faulty && (switching || power.At(time.Now()).Stopped)
}

func conditionOf(s *status.Status) rollout.Condition {
	switch {
	case s.State == status.Queued, s.State == api.OutcomeRunning:
		return rollout.Working
	case s.State == api.OutcomeBlocked:
		return rollout.Blocked
	case s.State.Failed() || s.Failure != "":
		return rollout.Broken
	case s.State == api.OutcomeSettled:
		return rollout.Settled
	}
	return rollout.Held
}
