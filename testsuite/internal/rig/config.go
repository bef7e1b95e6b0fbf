package rig

import (
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

// Attempt returns what the config's record says of its newest run, which may be open.
func (c *Cluster) Attempt() api.Attempt {
	c.t.Helper()
	config, err := c.reopen(nil)
	Must(c.t, err)
	return config.Record.Attempt
}

// WaitPhase waits until the config exists and is in a phase.
func (c *Cluster) WaitPhase(want api.Phase) {
	c.t.Helper()
	Eventually(c.t, func() error {
		config := c.Config()
		if config == nil {
			return fmt.Errorf("the config %s does not exist", c.Name)
		}
		return Unless(config.Status.Phase == want, "the phase of %s is %q, want %q", c.Name, config.Status.Phase, want)
	})
}

// WaitDelivered waits until the last edit is on the config, whatever runs meanwhile.
func (c *Cluster) WaitDelivered() {
	c.t.Helper()
	Eventually(c.t, func() error { return c.checkDelivered(c.Config()) })
}

// Overwrite replaces the whole config with what change makes of it, as kubectl replace does.
func (c *Cluster) Overwrite(change func(*api.AKSClusterConfig)) {
	c.t.Helper()
	c.overwrite(change, "kubectl")
}

// Restore writes a saved copy over the config, as rancher-backup does.
func (c *Cluster) Restore(saved *api.AKSClusterConfig) {
	c.t.Helper()
	c.overwrite(func(config *api.AKSClusterConfig) {
		config.Annotations, config.Spec = saved.Annotations, saved.Spec
	}, "backup-restore-operator")
}

// Tamper changes the record as another aksflow process would. Its JSON may be of any release.
func (c *Cluster) Tamper(patch string) {
	c.t.Helper()
	c.overwrite(func(config *api.AKSClusterConfig) {
		record, err := jsonpatch.MergePatch([]byte(config.Annotations[api.AnnotationRecord]), []byte(patch))
		Must(c.t, err)
		config.Annotations[api.AnnotationRecord] = string(record)
	}, "aksflow")
}

func (c *Cluster) overwrite(change func(*api.AKSClusterConfig), manager client.FieldOwner) {
	c.t.Helper()
	var config *api.AKSClusterConfig
	Eventually(c.t, func() error {
		config = &api.AKSClusterConfig{ObjectMeta: c.meta()}
		Must(c.t, c.Env.Kube.Get(c.t.Context(), client.ObjectKeyFromObject(config), config))
		change(config)
		config.ManagedFields = nil
		err := c.Env.Kube.Update(c.t.Context(), config, manager)
		if !apierrors.IsConflict(err) {
			Must(c.t, err)
		}
		return err
	})
	c.Spec = config.Spec
	c.waitSeen(config)
}

// waitSeen waits until the watch has come as far as a write.
func (c *Cluster) waitSeen(written *api.AKSClusterConfig) {
	c.t.Helper()
	Eventually(c.t, func() error {
		// The test's own etcd counts its versions up.
		seen := c.Config()
		return Unless(seen == nil || fmt.Sprintf("%020s", seen.ResourceVersion) >= fmt.Sprintf("%020s",
			written.ResourceVersion), "the watch is behind")
	})
}

// WaitEvent waits for an Event with that reason on the config, which may be gone, and returns its message.
func (c *Cluster) WaitEvent(reason string) string {
	c.t.Helper()
	var events corev1.EventList
	Eventually(c.t, func() error {
		err := c.Env.Kube.List(c.t.Context(), &events, client.InNamespace(Namespace),
			client.MatchingFields{"involvedObject.name": c.Name, "reason": reason})
		return errors.Join(err, Unless(len(events.Items) > 0, "%s has no Event %s", c.Name, reason))
	})
	return events.Items[0].Message
}
