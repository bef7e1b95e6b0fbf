package driver

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/rollout"
)

// staleNews is within the shortest time for which Temporal remembers that an event was sent.
const staleNews = 24 * time.Hour

// announce tells of what the stored status shows. Another driver's events have the same IDs.
func (d *Driver) announce(ctx context.Context, r *v1alpha1.Rollout) error {
	for _, m := range rollout.Milestones(r, time.Now()) {
		id := string(r.UID) + "." + m.ID
		if _, announced := d.announced.Load(id); announced || time.Since(m.Time) > staleNews {
			continue
		}
		e := notify.Event{
			ID: id, Kind: notify.Rollout, Time: m.Time.UTC(), Namespace: r.Namespace, Rollout: r.Name,
			Phase: string(m.Phase), State: string(m.State), Message: m.Message,
			Labels: labels.Merge(selected(r.Spec.Selector), r.Labels),
			Next:   "aksflow rollout " + cmp.Or(string(m.Next), "status") + " " + r.Name + " -n " + r.Namespace,
		}
		if m.Stage != nil {
			e.Stage = m.Stage.Name
			e.Labels = labels.Merge(selected(m.Stage.Selector), e.Labels)
		}
		if m.Approval != nil {
			e.Approver, e.ApprovalReason = m.Approval.By, m.Approval.Reason
		}
		if err := d.Announce(ctx, e); err != nil {
			return err
		}
		d.announced.Store(id, true)
	}
	return nil
}

// selected returns the labels that a selector asks for, so that a route for env=prod hears of that stage.
func selected(selector *metav1.LabelSelector) map[string]string {
	return cmp.Or(selector, &metav1.LabelSelector{}).MatchLabels
}
