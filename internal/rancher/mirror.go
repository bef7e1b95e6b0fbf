package rancher

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	// restore leaves alone a message that is already showing.
	restore bool
	// shield also clears the applied spec.
	shield bool
	// mark adds the condition Updating even with nothing to show.
	// The chart's admission policy tells by it that aksflow has taken the cluster over.
	mark bool
}

// Mirror shows a message on the config's management and provisioning clusters,
// or clears it if it is empty. The dashboard reads the former.
func (c *Client) Mirror(ctx context.Context, config *api.AKSClusterConfig, message string) error {
	return c.mirror(ctx, config, message, false)
}

// Restore is Mirror for a caller whose message may be a step behind: it only
// puts back a condition that something else has dropped or displaced.
func (c *Client) Restore(ctx context.Context, config *api.AKSClusterConfig, message string) error {
	return c.mirror(ctx, config, message, true)
}

func (c *Client) mirror(ctx context.Context, config *api.AKSClusterConfig, message string, restore bool) error {
	owner := Owner(config)
	if owner == nil {
		return nil
	}
	p := progress{
		conditionType: provisioning, message: message, failed: config.Status.FailureMessage != "", restore: restore,
	}
	if config.Status.Phase == api.PhaseUpdating || config.Status.Phase == api.PhaseActive {
		p.conditionType = updating
	}
	p.shield = config.Status.Phase == api.PhaseUpdating
	var workspace string
	marked := p
	marked.mark = p.conditionType == updating
	managementErr := c.show(ctx, c.management, marked, func() (*object, error) {
		found, err := c.managementCluster(ctx, config)
		if found != nil {
			workspace, _, _ = unstructured.NestedString(found.Object, "spec", "fleetWorkspaceName")
		}
		return found, err
	})
	provisioningErr := c.show(ctx, c.provisioning, p, func() (*object, error) {
		return c.provisioningCluster(ctx, owner.Name, workspace)
	})
	return errors.Join(managementErr, provisioningErr)
}

func (c *Client) show(ctx context.Context, k *kind, p progress, find func() (*object, error)) error {
	var lost int
	again := func(err error) bool { return apierrors.IsConflict(err) || errors.Is(err, errStale) }
	err := retry.OnError(conflicts, again, func() error {
		found, err := find()
		if found == nil {
			return err
		}
		held, err := found.write(ctx, p)
		if held || err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		// Upgrading Rancher adds the status subresource, and a write that does not use it is dropped.
		if lost++; lost == 1 {
			k.forget()
			return errStale
		}
		k.sayOnce(ctx, "Rancher's kind does not keep conditions, so progress is not shown on it")
		return nil
	})
	if apierrors.IsForbidden(err) {
		k.sayOnce(ctx,
			"aksflow may not write Rancher's kind, so progress is not shown on it; aksflow doctor names the permissions")
		return nil
	} else if err != nil {
		return fmt.Errorf("showing progress on clusters.%s: %w", k.group, err)
	}
	return nil
}

// write stores the progress if it differs, and reports whether the object now has it.
func (o *object) write(ctx context.Context, p progress) (held bool, err error) {
	conditions, changed := p.apply(o.Unstructured)
	if cleared := p.shield && clearApplied(o.Unstructured); !changed && !cleared {
		return true, nil
	}
	if o.Object["status"] == nil {
		delete(o.Object, "status") // A null cannot take a field.
	}
	if err := unstructured.SetNestedSlice(o.Object, conditions, "status", "conditions"); err != nil {
		return false, err
	}
	stored, err := o.updateStatus(ctx, metav1.UpdateOptions{})
	if err != nil {
		return false, err
	}
	_, changed = p.apply(stored)
	return !changed, nil
}

// apply returns the cluster's conditions with ours as they should be. Timestamps
// alone are no change: each write wakes all of Rancher's controllers.
func (p progress) apply(cluster *unstructured.Unstructured) (conditions []any, changed bool) {
	conditions, _, _ = unstructured.NestedSlice(cluster.Object, "status", "conditions")
	field := func(i int, name string) string {
		condition, _ := conditions[i].(map[string]any)
		value, _ := condition[name].(string)
		return value
	}
	// Rancher does not watch configs. A failure that no edit of its own caused, such
	// as a mistyped annotation, goes unseen until a write to its cluster wakes it.
	reason := "Done"
	if p.failed {
		reason = "Failed"
	}
	shown, present := -1, false
	for i := range conditions {
		name := field(i, "type")
		switch {
		case name != updating && name != provisioning:
			continue
		case name == p.conditionType && p.message != "":
			shown = i
		case field(i, "status") != "True" || field(i, "message") != "" || field(i, "reason") != reason:
			// True, not removed: up to 2.14 Rancher copies conditions to the
			// provisioning cluster and never deletes one there.
			conditions[i], changed = condition(name, "True", reason, ""), true
		}
		present = present || !p.mark || name == updating
	}
	if (p.failed || p.mark) && p.message == "" && !present {
		return append(conditions, condition(p.conditionType, "True", reason, "")), true
	}
	if p.message == "" || shown == 0 && field(0, "status") == "Unknown" &&
		(p.restore || field(0, "message") == p.message) {
		return conditions, changed
	}
	// Only the first Unknown condition is displayed, and Rancher's own has no message.
	if shown >= 0 {
		conditions = slices.Delete(conditions, shown, shown+1)
	}
	return slices.Insert(conditions, 0, condition(p.conditionType, "Unknown", "InProgress", p.message)), true
}

func condition(name, status, reason, message string) any {
	now := time.Now().UTC().Format(time.RFC3339)
	return map[string]any{
		"type": name, "status": status, "reason": reason, "message": message, "lastUpdateTime": now,
		"lastTransitionTime": now,
	}
}
