package activities

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/record"
)

// mirrorTimeout keeps a slow Rancher webhook from holding up a run.
const mirrorTimeout = 5 * time.Second

// SyncInput is the message to publish.
type SyncInput struct {
	Ticket
	Message string `json:"message"`
}

// sync puts the current step on the config, on Rancher's clusters and in an Event.
func (a *activities) sync(ctx context.Context, in SyncInput) error {
	c, err := a.update(ctx, in.Ticket, func(c *configs.Config) error {
		if err := in.checkOpen(ctx, c); err != nil {
			return err
		}
		if c.Status.Phase == api.PhaseActive && c.Describe().Undecided && !c.Edited() && !c.Deleting() {
			return failure.Superseded("slow planning alone must not move an unedited cluster out of active")
		}
		record.Progress(&c.Record, in.Message, time.Now())
		return nil
	})
	if failure.Of(orGone(err)) != nil {
		return nil // The config is not this run's to speak for.
	} else if err != nil {
		return forTemporal(err)
	}
	a.mirror(ctx, c)
	log.FromContext(ctx).Info(in.Message, "namespace", c.Namespace, "config", c.Name)
	a.Configs.Event(ctx, c, corev1.EventTypeNormal, "Progressing", in.Message)
	return nil
}

// mirror never fails a run. The starter puts right what it could not write.
func (a *activities) mirror(ctx context.Context, c *configs.Config) {
	ctx, cancel := context.WithTimeout(ctx, mirrorTimeout)
	defer cancel()
	if err := a.Rancher.Mirror(ctx, c.AKSClusterConfig, c.Banner()); err != nil {
		log.FromContext(ctx).Error(err, "Could not show progress in Rancher", "namespace", c.Namespace, "config", c.Name)
	}
}
