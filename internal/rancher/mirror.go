package rancher

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/aksflow/aksflow/api"
)

// Our two condition types. Rancher's summary knows both, and its controllers
// write neither. The first reads "updating" and the second "provisioning".
const (
	updating     = "Updating"
	provisioning = "NodesCreated"
)

// conflicts outlasts a pass of Rancher's controller, which writes once for each field.
var conflicts = wait.Backoff{Steps: 8, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1}

// errStale means that discovery was out of date, and has been forgotten.
var errStale = errors.New("the kind is no longer served as it was")

// progress is what our conditions should say.
type progress struct {
	conditionType string
	// message is empty when nothing is going on.
	message string
	// failed says that the config has a failure, which Rancher shows by itself.
	failed bool
	// restore leaves alone a message that is already showing, unless that is announcement, which comes before any step.
	restore      bool
	announcement string
	// shield also clears the applied spec.
	shield bool
	// mark adds the condition Updating even with nothing to show.
	// The chart's admission policy tells by it that aksflow has taken the cluster over.
	mark bool
}

func progressOf(config *api.AKSClusterConfig, message string) progress {
	p := progress{conditionType: provisioning, message: message, failed: config.Status.FailureMessage != ""}
	if config.Status.Phase == api.PhaseUpdating || config.Status.Phase == api.PhaseActive {
		p.conditionType = updating
	}
	return p
}

// Mirror shows a message on the config's management and provisioning clusters,
// or clears it if it is empty. The dashboard reads the former.
func (c *Client) Mirror(ctx context.Context, config *api.AKSClusterConfig, message string) error {
	return c.mirror(ctx, config, progressOf(config, message))
}

// Restore is [Client.Mirror] for a message that may be a step behind. It only
// puts back a condition that something else has dropped or displaced.
func (c *Client) Restore(ctx context.Context, config *api.AKSClusterConfig, message string) error {
	return c.mirror(ctx, config, restoring(config, message))
}

func restoring(config *api.AKSClusterConfig, message string) progress {
	p := progressOf(config, message)
	p.restore, p.announcement = true, api.Planning.Message(config.Name)
	return p
}

// Announce is [Client.Restore] for the management cluster alone, which is the one that Terraform reads.
func (c *Client) Announce(ctx context.Context, config *api.AKSClusterConfig, message string) error {
	_, err := c.show(ctx, place{c.management, Owner(config).Name}, restoring(config, message), func() (*object, error) {
		return c.managementCluster(ctx, config)
	})
	return err
}

func (c *Client) mirror(ctx context.Context, config *api.AKSClusterConfig, p progress) error {
	owner := Owner(config)
	if owner == nil {
		return nil
	}
	onManagement := p
	onManagement.shield = config.Status.Phase == api.PhaseUpdating
	onManagement.mark = p.conditionType == updating
	management, managementErr := c.show(ctx, place{c.management, owner.Name}, onManagement, func() (*object, error) {
		return c.managementCluster(ctx, config)
	})
	_, provisioningErr := c.show(ctx, place{c.provisioning, owner.Name}, p, func() (*object, error) {
		return c.provisioningCluster(ctx, owner.Name, workspaceOf(management))
	})
	return errors.Join(managementErr, provisioningErr)
}

func workspaceOf(management *unstructured.Unstructured) (workspace string) {
	if management != nil {
		workspace, _ = valueAt(management, workspacePath).(string)
	}
	return workspace
}

// show writes the progress to one cluster, and returns that cluster if it has found one.
func (c *Client) show(
	ctx context.Context, at place, p progress, find func() (*object, error),
) (cluster *unstructured.Unstructured, _ error) {
	if watched := at.watched(); watched != nil && !p.changes(watched) {
		return watched, nil
	}
	// The write is conditional, so an earlier reading serves unless it calls for none.
	if earlier := c.recall(at); earlier != nil && p.changes(earlier.Unstructured) {
		if held, _ := earlier.write(ctx, p); held {
			c.rememberWhileShown(at, earlier, p)
			return earlier.Unstructured, nil
		}
	}
	var lost int
	again := func(err error) bool { return apierrors.IsConflict(err) || errors.Is(err, errStale) }
	err := retry.OnError(conflicts, again, func() error {
		found, err := find()
		if found == nil {
			return err
		}
		cluster = found.Unstructured
		held, err := found.write(ctx, p)
		if held {
			c.rememberWhileShown(at, found, p)
		}
		if held || err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		// Upgrading Rancher adds the status subresource, and a write that does not use it is dropped.
		lost++
		if lost == 1 {
			at.kind.forget()
			return errStale
		}
		at.kind.sayOnce(ctx, "Rancher's kind does not keep conditions, so progress is not shown on it")
		return nil
	})
	if apierrors.IsForbidden(err) {
		at.kind.sayOnce(ctx,
			"aksflow may not write Rancher's kind, so progress is not shown on it; aksflow doctor names the permissions")
	} else if err != nil {
		return cluster, fmt.Errorf("showing progress on clusters.%s: %w", at.kind.group, err)
	}
	return cluster, nil
}

// write stores the progress if it differs, and reports whether the object now has it.
func (o *object) write(ctx context.Context, p progress) (held bool, err error) {
	if !p.changes(o.Unstructured) {
		return true, nil
	}
	if p.shield {
		clearApplied(o.Unstructured)
	}
	if o.Object["status"] == nil {
		delete(o.Object, "status") // A null cannot take a field.
	}
	conditions, _ := p.apply(o.Unstructured)
	if err := unstructured.SetNestedSlice(o.Object, conditions, conditionsPath...); err != nil {
		return false, err
	}
	stored, err := o.updateStatus(ctx, metav1.UpdateOptions{})
	if err != nil {
		return false, err
	}
	o.Unstructured = stored
	_, changed := p.apply(stored)
	return !changed, nil
}
