package activities

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

// announce logs the ending, and records an Event unless nothing happened.
func (a *activities) announce(ctx context.Context, c *configs.Config, ending Ending, steps int) {
	log.FromContext(ctx).Info("Run ended", "namespace", c.Namespace, "config", c.Name, "outcome", ending.Outcome,
		"steps", steps, "detail", ending.Message)
	report := c.Record.Report
	notes := slices.Concat(report.Notes, report.Drift)
	if len(report.ForeignPools) > 0 {
		notes = append(notes, "foreign node pools are left alone: "+text.List(report.ForeignPools, 10))
	}
	switch {
	case ending.Outcome.Failed():
		a.Configs.Event(ctx, c, corev1.EventTypeWarning, "Failed", ending.Message)
	case ending.Outcome == api.OutcomeWaiting:
		a.Configs.Event(ctx, c, corev1.EventTypeNormal, "Waiting", ending.Message)
	case ending.Outcome == api.OutcomeSettled && c.Deleting() && ending.Message != "":
		a.Configs.Event(ctx, c, corev1.EventTypeWarning, "LeftInAzure", ending.Message)
	case ending.Outcome == api.OutcomeSettled && !c.Deleting() && steps+len(notes) > 0:
		summary := append([]string{fmt.Sprintf("Cluster [%s] meets its spec", c.Name)}, notes...)
		a.Configs.Event(ctx, c, corev1.EventTypeNormal, "Settled", text.Plain(strings.Join(summary, "; ")))
	}
}

// tell hands the run's end to the notifications, which go their own way from there.
func (a *activities) tell(ctx context.Context, c *configs.Config) error {
	if a.sender.File == "" {
		return nil
	}
	reading, cancel := context.WithTimeout(ctx, mirrorTimeout)
	defer cancel()
	c.Cluster, _ = a.Rancher.Read(reading, c.AKSClusterConfig) // Without its labels, fewer routes may want the event.
	return a.sender.Announce(ctx, notify.OfRun(c))
}

// forgetSignatures takes a settled update's names off Rancher's cluster, unless that has been edited again.
// If it cannot, those people count as editors of the next update too.
func (a *activities) forgetSignatures(ctx context.Context, c *configs.Config, authors *api.Authors) {
	if !c.Settled() || authors != nil && len(authors.Editors) == 0 && authors.Rollout+authors.Approver.Name == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, mirrorTimeout)
	defer cancel()
	// Rancher writes its cluster several times when an update ends.
	err := retry.RetryOnConflict(wait.Backoff{Steps: 10, Duration: 20 * time.Millisecond, Factor: 1.5}, func() error {
		cluster, err := a.Rancher.Read(ctx, c.AKSClusterConfig)
		spent := configs.SpentSignatures(cluster.Annotations())
		if len(spent) == 0 || plan.SpecDigest(cluster.Spec) != plan.SpecDigest(c.Spec) ||
			!maps.Equal(policy.Controls(cluster.Annotations()), c.Record.Inherited) {
			return err
		}
		return a.Rancher.Save(ctx, cluster, cluster.Spec, spent)
	})
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not remove the editors' names from the cluster in Rancher", "namespace",
			c.Namespace, "config", c.Name)
	}
}
