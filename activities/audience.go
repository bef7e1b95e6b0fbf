package activities

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/text"
)

// rancherTimeout keeps a slow Rancher webhook from holding up a run.
const rancherTimeout = 5 * time.Second

// audience is the [run.Audience]: Rancher's dashboard, Events, notifications, the log and Prometheus.
type audience struct {
	store   *configs.Store
	rancher *rancher.Client
	sender  *notify.Sender
}

func (a audience) Progressed(ctx context.Context, c *configs.Config) {
	a.mirror(ctx, c)
	logger(ctx, c).Info(c.Record.Attempt.Message)
	a.store.Event(ctx, c, corev1.EventTypeNormal, "Progressing", c.Record.Attempt.Message)
}

func (a audience) NodesMoved(ctx context.Context, c *configs.Config) { a.mirror(ctx, c) }

func (a audience) Releasing(ctx context.Context, c *configs.Config) error { return a.notify(ctx, c) }

func (a audience) Ended(ctx context.Context, c *configs.Config, in run.FinishInput, out run.FinishOutput) error {
	a.mirror(ctx, c)
	a.forgetSignatures(ctx, c, out.Authors)
	if !configs.Released(c.AKSClusterConfig) {
		if err := a.notify(ctx, c); err != nil {
			return err
		}
	}
	message := api.WithUndo(out.Message, out.Undo)
	logger(ctx, c).Info("Run ended", "outcome", out.Outcome, "steps", in.Steps, "detail", message)
	a.recordEvent(ctx, c, message, in.Steps)
	metrics.Runs.WithLabelValues(string(out.Outcome)).Observe(time.Since(in.Started).Seconds())
	return nil
}

// mirror never fails a run. The starter puts right what it could not write.
func (a audience) mirror(ctx context.Context, c *configs.Config) {
	ctx, cancel := context.WithTimeout(ctx, rancherTimeout)
	defer cancel()
	if err := a.rancher.Mirror(ctx, c.AKSClusterConfig, c.Banner()); err != nil {
		logger(ctx, c).Error(err, "Could not show progress in Rancher")
	}
}

// recordEvent records none for a run in which nothing happened.
func (a audience) recordEvent(ctx context.Context, c *configs.Config, message string, steps int) {
	report := c.Record.Report
	notes := slices.Concat(report.Notes, report.Drift)
	if len(report.ForeignPools) > 0 {
		notes = append(notes, "foreign node pools are left alone: "+text.List(report.ForeignPools, 10))
	}
	switch outcome := c.Record.Attempt.Outcome; {
	case outcome.Failed():
		a.store.Event(ctx, c, corev1.EventTypeWarning, "Failed", message)
	case outcome == api.OutcomeWaiting:
		a.store.Event(ctx, c, corev1.EventTypeNormal, "Waiting", message)
	case outcome == api.OutcomeSettled && c.Deleting() && message != "":
		a.store.Event(ctx, c, corev1.EventTypeWarning, "LeftInAzure", message)
	case outcome == api.OutcomeSettled && !c.Deleting() && steps+len(notes) > 0:
		summary := append([]string{fmt.Sprintf("Cluster [%s] meets its spec", c.Name)}, notes...)
		a.store.Event(ctx, c, corev1.EventTypeNormal, "Settled", text.Plain(strings.Join(summary, "; ")))
	}
}

// notify hands the run's end to the notifications, which go their own way from there.
func (a audience) notify(ctx context.Context, c *configs.Config) error {
	if a.sender.File == "" {
		return nil
	}
	reading, cancel := context.WithTimeout(ctx, rancherTimeout)
	defer cancel()
	c.Cluster, _ = a.rancher.Read(reading, c.AKSClusterConfig) // Without its labels, fewer routes may want the event.
	return a.sender.Announce(ctx, notify.OfRun(c))
}

// forgetSignatures takes a settled update's names off Rancher's cluster, unless that has been edited again.
// If it cannot, those people count as editors of the next update too.
func (a audience) forgetSignatures(ctx context.Context, c *configs.Config, authors *api.Authors) {
	if !c.Settled() || authors != nil && len(authors.Editors) == 0 && authors.Rollout+authors.Approver.Name == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, rancherTimeout)
	defer cancel()
	// Rancher writes its cluster several times when an update ends.
	err := retry.RetryOnConflict(wait.Backoff{Steps: 10, Duration: 20 * time.Millisecond, Factor: 1.5}, func() error {
		cluster, err := a.rancher.Read(ctx, c.AKSClusterConfig)
		spent := configs.SpentSignatures(cluster.Annotations())
		if len(spent) == 0 || plan.SpecDigest(cluster.Spec) != plan.SpecDigest(c.Spec) ||
			!maps.Equal(policy.Controls(cluster.Annotations()), c.Record.Inherited) {
			return err
		}
		return a.rancher.Save(ctx, cluster, cluster.Spec, spent)
	})
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not remove the editors' names from the cluster in Rancher", "namespace",
			c.Namespace, "config", c.Name)
	}
}

func logger(ctx context.Context, c *configs.Config) logr.Logger {
	return log.FromContext(ctx).WithValues("namespace", c.Namespace, "config", c.Name)
}
