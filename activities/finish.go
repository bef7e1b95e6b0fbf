package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
)

const (
	// A failure is stored in the record and three times in the status, and a
	// condition's message may not pass 32 KiB.
	maxFailure = 4000
	maxUndo    = 12000
)

// Ending is how a run ended, and what it leaves on display.
type Ending struct {
	Outcome api.Outcome `json:"outcome"`
	Message string      `json:"message,omitempty"`
}

// FinishInput is the end that the workflow reached. The config has the last word.
type FinishInput struct {
	Ticket
	Ending
	// NotBefore is when a waiting update is due again; zero if only a person can end the wait.
	NotBefore time.Time `json:"notBefore,omitzero"`
	Started   time.Time `json:"started"`
	// Steps counts those that ran.
	Steps int `json:"steps,omitempty"`
}

// finish is the one exit of every run: it writes the outcome to the record, the
// status and Rancher's clusters.
func (a *activities) finish(ctx context.Context, in FinishInput) (Ending, error) {
	var ours bool
	c, err := a.update(ctx, in.Ticket, func(c *configs.Config) error {
		attempt := &c.Record.Attempt
		ours = attempt.ID == in.Attempt && (attempt.Outcome == api.OutcomeRunning || attempt.RunID == runID(ctx))
		switch {
		case ours && attempt.Outcome == api.OutcomeRunning:
			conclude(c, in, runID(ctx))
		case !ours && attempt.Outcome.Failed() && (attempt.ID == in.Attempt || attempt.Fingerprint == in.Fingerprint):
			// This run was reset to a point from which it could do nothing. Whoever
			// did that wants the failed update retried, so the starter is asked to.
			record.Requeue(&c.Record)
		}
		return nil
	})
	failure := plan.AsFailure(err)
	switch {
	case errors.Is(err, configs.ErrGone):
		return Ending{Outcome: api.OutcomeSuperseded, Message: err.Error()}, nil
	case failure != nil: // The record is unreadable, which the starter reports.
		return Ending{Outcome: failure.Outcome, Message: failure.Text}, nil
	case err != nil:
		return Ending{}, forTemporal(err)
	case !ours && in.Outcome == api.OutcomeStopped:
		return in.Ending, nil // Cancelled before it began, which the starter records.
	case !ours:
		return Ending{Outcome: api.OutcomeSuperseded, Message: "this run no longer speaks for the config"}, nil
	}

	a.mirror(ctx, c)
	attempt := c.Record.Attempt
	ending := Ending{Outcome: attempt.Outcome, Message: cmp.Or(attempt.Failure, attempt.Message)}
	a.announce(ctx, c, ending, in.Steps)
	metrics.Runs.WithLabelValues(string(ending.Outcome)).Observe(time.Since(in.Started).Seconds())
	return ending, nil
}

func conclude(c *configs.Config, in FinishInput, runID string) {
	outcome, message := in.Outcome, text.Clip(in.Message, maxFailure)
	if !c.Current() {
		outcome = api.OutcomeSuperseded
	}
	switch outcome {
	case api.OutcomeSettled:
		record.Settle(&c.Record, c.Spec, plan.Listed(c.Spec), c.Policy().Retry)
		if c.Deleting() {
			controllerutil.RemoveFinalizer(c, api.Finalizer)
			message = text.Plain(strings.Join(c.Record.Report.Notes, "; ")) // The run's history outlasts the config.
		}
	case api.OutcomeSuperseded:
		if message = ""; c.Status.Phase != api.PhaseActive {
			message = plan.Waiting(c.Name, "plan its update")
		}
	case api.OutcomeBlocked, api.OutcomeRefused:
		message = withWayOut(c, outcome, message)
	case api.OutcomeStopped:
		message = c.Stopped("cancelled")
	}
	record.End(&c.Record, record.Ending{RunID: runID, Outcome: outcome, Message: message, NotBefore: in.NotBefore}, time.Now())
}

// withWayOut adds how to give up: on a deletion, or on an edit, which Rancher's
// form cannot always take back.
func withWayOut(c *configs.Config, outcome api.Outcome, message string) string {
	message = strings.TrimSuffix(message, ".")
	if c.Deleting() && !strings.Contains(message, api.AnnotationDeletion) {
		return fmt.Sprintf("%s. To let go of the cluster without deleting it: kubectl annotate --overwrite akscc -n %s %s %s=%s",
			message, c.Namespace, c.Name, api.AnnotationDeletion, policy.DeletionOrphan)
	}
	if patch := undoPatch(c); outcome == api.OutcomeRefused && !c.Deleting() && patch != nil {
		return message + "." + plan.UndoLead + text.Plain(rancher.PatchCommand(c.AKSClusterConfig, patch))
	}
	return message
}

// undoPatch returns the merge patch from the spec back to the one that the edit
// started from, or nil if there is none worth printing.
func undoPatch(c *configs.Config) []byte {
	base := record.Baseline(&c.Record)
	// Azure never takes back a pool's deletion. Only a rotation has a copy to rebuild it from.
	deleting := slices.ContainsFunc(c.Record.Pending, func(w api.Pending) bool { return w.Risk == api.RiskDeletes })
	if base == nil || deleting && len(c.Record.Rotations) == 0 {
		return nil
	}
	now, nowErr := json.Marshal(c.Spec)
	before, beforeErr := json.Marshal(base)
	patch, err := jsonpatch.CreateMergePatch(now, before)
	if errors.Join(nowErr, beforeErr, err) != nil || string(patch) == "{}" || len(patch) > maxUndo {
		return nil
	}
	return patch
}

// announce logs the ending, and records an Event unless nothing happened.
func (a *activities) announce(ctx context.Context, c *configs.Config, ending Ending, steps int) {
	log.FromContext(ctx).Info("Run ended", "namespace", c.Namespace, "config", c.Name, "outcome", ending.Outcome, "steps", steps, "detail", ending.Message)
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
