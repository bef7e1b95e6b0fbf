// Package steps carries out the steps of a plan, with one file for each kind. A step
// is safe to run twice, and beside itself: it reads, waits while Azure is busy, writes
// only if needed, and waits for the end. Transient errors are retried until its context ends.
package steps

import (
	"context"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
)

// registry has the function for each of [plan.Kinds].
var registry = map[plan.Kind]func(context.Context, *Job) error{
	plan.CreateCluster:       createCluster,
	plan.UpdateTags:          updateTags,
	plan.UpdateRouting:       updateCluster,
	plan.UpdateMonitoring:    updateMonitoring,
	plan.UpdateIPRanges:      updateCluster,
	plan.UpgradeControlPlane: updateCluster,
	plan.ReconcileCluster:    updateCluster,
	plan.AddPool:             addPool,
	plan.UpdatePool:          updatePool,
	plan.UpgradePool:         upgradePool,
	plan.DeletePool:          deletePool,
	plan.SaveEndpoint:        saveEndpoint,
	plan.RemoveCluster:       removeCluster,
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
	ID    plan.ID
	Azure *azure.Client
	Supervisor
}

// Run carries out the step.
func (j *Job) Run(ctx context.Context) error {
	carryOut, known := registry[j.Step.Kind]
	if !known {
		return plan.Blocked("this worker does not know the step %s", j.Step.Kind)
	}
	return carryOut(ctx, j)
}

func (j *Job) retry(ctx context.Context, try func() error) error {
	return j.Azure.Retry(ctx, j.Waiting, try)
}

func (j *Job) amend(ctx context.Context, note func(*api.Record)) error {
	return j.retry(ctx, func() error { return j.Amend(ctx, note) })
}
