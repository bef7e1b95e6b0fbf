// Package steps carries out the steps of a plan, with one file for each kind. A step
// is safe to run twice, and beside itself: it reads, waits while Azure is busy, writes
// only if needed, and waits for the end. Transient errors are retried until its context ends.
package steps

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// registry has the function for each of [plan.Kinds].
var registry = map[plan.Kind]func(context.Context, *Job) error{
	plan.CreateCluster:         createCluster,
	plan.UpdateTags:            updateTags,
	plan.UpdateRouting:         updateCluster,
	plan.UpdateMonitoring:      updateMonitoring,
	plan.UpdateIPRanges:        updateCluster,
	plan.UpgradeControlPlane:   updateCluster,
	plan.ReconcileCluster:      updateCluster,
	plan.AddPool:               addPool,
	plan.UpdatePool:            updatePool,
	plan.UpgradePool:           upgradePool,
	plan.RollBackPool:          rollBackPool,
	plan.UpdateSettings:        updateCluster,
	plan.UpdateMaintenance:     updateMaintenance,
	plan.UpgradeNodeImage:      upgradeNodeImage,
	plan.StopCluster:           switchCluster,
	plan.StartCluster:          switchCluster,
	plan.StopPool:              switchPool,
	plan.StartPool:             switchPool,
	plan.AbortOperation:        abortOperation,
	plan.DeletePool:            deletePool,
	plan.SaveEndpoint:          saveEndpoint,
	plan.RemoveCluster:         removeCluster,
	plan.RotateCertificates:    renew,
	plan.ResetServicePrincipal: renew,
}

// Supervisor stands between a step and its config.
type Supervisor interface {
	// Config returns the config as it was last read.
	Config() *configs.Config
	// Allow returns an error if the step may no longer write. It is asked as each request leaves.
	Allow(ctx context.Context) error
	// Intend is Allow for the step's own resource, and stores what note changes in the record.
	Intend(ctx context.Context, note func(*configs.Config)) error
	// Amend stores a fact in the record that stays true after a newer edit.
	Amend(ctx context.Context, note func(*api.Record)) error
	// SaveEndpoint gives Rancher the cluster's address and CA certificate.
	SaveEndpoint(ctx context.Context, server string, ca []byte) error
	// Waiting gives the cause of a lasting wait, or "" when it is over.
	Waiting(cause string)
}

// Job is one step for one cluster.
type Job struct {
	Step  *plan.Step
	ID    aks.ID
	Azure *azure.Client
	Supervisor
	// Working, if set, is called whenever Azure is seen at work on the step's resource.
	Working func()
	// RequestIDs are Azure's, for the last writes that [Job.Run] has sent.
	RequestIDs []string
	// landed says that Azure was read with the values of the last write.
	landed bool
}

// maxRequestIDs bounds those of a write that Azure throttles for long.
const maxRequestIDs = 10

// Run carries out the step.
func (j *Job) Run(ctx context.Context) error {
	carryOut, known := registry[j.Step.Kind]
	if !known {
		return failure.Blocked("this worker does not know the step %s", j.Step.Kind)
	}
	err := carryOut(azure.NotingRequests(ctx, func(id string) {
		if id != "" {
			j.RequestIDs = append(j.RequestIDs[max(len(j.RequestIDs)+1-maxRequestIDs, 0):], j.Azure.Quote(id))
		}
	}), j)
	if failed := failure.Of(err); failed != nil && failed.Outcome.Failed() {
		if j.Step.Scheduled && j.Step.Risk == api.RiskHarmless {
			// Nobody is watching a scheduled start, and the cluster must not stay down until they do.
			failed.Outcome, failed.Remedy = api.OutcomeBlocked, "aksflow tries again by itself"
		}
		answer, _ := errors.AsType[*azure.Error](err)
		failed.Rejected = answer != nil && answer.Rejected()
		_ = j.noteFailure(ctx, failed) // If this is lost, the next plan asks Azure how the operation ended.
		// Each unwrapping of Azure's error gives a new failure, and only this one says that it is recorded.
		return failed
	}
	if err == nil && j.Step.Pool.Name == "" && len(j.Step.Lands) > 0 {
		return j.amend(ctx, j.noteLanding)
	}
	return err
}

// noteLanding settles the step's fields at once. By the next plan, somebody may have changed them in Azure again.
func (j *Job) noteLanding(r *api.Record) {
	if j.landed && len(j.Step.Lands) > 0 {
		record.Handle(r, j.Step.Lands)
	}
}

// noteFailure keeps the failure with its resource, where it outlasts the run.
func (j *Job) noteFailure(ctx context.Context, failed *failure.Failure) error {
	if slices.Contains([]plan.Kind{plan.AbortOperation, plan.SaveEndpoint, plan.RemoveCluster, plan.UpdateMaintenance},
		j.Step.Kind) || j.Config().Record.Cluster == "" && j.Step.Create != nil {
		return nil
	}
	write := j.Step.Write(j.Config().Spec, &j.Config().Record, time.Now())
	// This reads the config again: a retry that was given while the step ran is not about its failure.
	if err := j.amend(ctx, func(*api.Record) {}); err != nil {
		return err
	}
	write.Retry = j.Config().Policy().Retry
	return j.amend(ctx, func(r *api.Record) {
		if earlier, _ := record.PendingOn(r, write.Pool); write.Beside && earlier.Step != "" && earlier.Step != write.Step {
			return // The failure of an upgrade matters more than that of a tag.
		}
		write.Failure, write.Fields = "could not "+j.Step.Action+": "+failed.Error(), j.Step.Fields()
		record.Fail(r, write.Pending, failed.Outcome)
		failed.Recorded = []string{write.Pool}
	})
}

func (j *Job) retry(ctx context.Context, try func() error) error {
	return j.Azure.Retry(ctx, j.Waiting, try)
}

func (j *Job) amend(ctx context.Context, note func(*api.Record)) error {
	return j.retry(ctx, func() error { return j.Amend(ctx, note) })
}
