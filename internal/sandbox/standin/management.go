package standin

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
)

// The phases that Rancher tells apart.
const (
	phaseCreating = "creating"
	phaseUpdating = "updating"
	phaseActive   = "active"
)

// configStatus is all that Rancher reads of a config's status.
type configStatus struct {
	Phase          string `json:"phase"`
	FailureMessage string `json:"failureMessage"`
	RBACEnabled    *bool  `json:"rbacEnabled"`
}

func statusOf(config *unstructured.Unstructured) (configStatus, error) {
	typed, err := decode[struct {
		Status configStatus `json:"status"`
	}](config)
	return typed.Status, err
}

// syncManagement is one pass of Rancher's AKS controller. It runs when the
// management cluster changes or a relook is due, never because the config changed.
func (r *Rancher) syncManagement(ctx context.Context, name string) error {
	clusters := r.management.Load()
	stored := clusters.cached(name)
	if stored == nil || stored.GetDeletionTimestamp() != nil {
		return nil
	}
	before, err := decode[managementCluster](stored)
	if err != nil || before.Spec.AKSConfig == nil {
		return err
	}
	cluster, _ := decode[managementCluster](stored)

	// What a pass learnt before it failed is still written. The write carries the
	// resourceVersion that was read, so it is lost if the cluster has changed since.
	passErr := r.follow(ctx, cluster)
	if !same(&before.Status, &cluster.Status) {
		_, err = clusters.updateStatus(ctx, encode(cluster))
	}
	return errors.Join(passErr, err)
}

// follow brings the config in line with the cluster's spec, and the cluster's
// status in line with the config.
func (r *Rancher) follow(ctx context.Context, cluster *managementCluster) error {
	conditions := &cluster.Status.Conditions
	if cluster.Status.Driver == "" {
		// Rancher's API gives a new cluster these, in this order.
		cluster.Status.Driver = "AKS"
		conditions.set(conditionPending, metav1.ConditionTrue, "")
		conditions.set(conditionProvisioned, metav1.ConditionUnknown, "")
		conditions.set(conditionWaiting, metav1.ConditionUnknown, "")
		return nil
	}
	if r.configs.Load() == nil {
		conditions.set(conditionProvisioned, metav1.ConditionUnknown, "Waiting on aks crd to be initialized")
		return nil
	}

	configs := r.configClient()
	config, err := configs.Get(ctx, cluster.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		conditions.set(conditionWaiting, metav1.ConditionUnknown, "Waiting for API to be available")
		config, err = configs.Create(ctx, newConfig(cluster), metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}

	// Any difference counts, also a default that a CRD added or a null that it pruned.
	if spec := encode(cluster.Spec.AKSConfig).Object; !reflect.DeepEqual(spec, config.Object["spec"]) {
		config.Object["spec"] = spec
		return r.pushSpec(ctx, cluster, config)
	}

	status, err := statusOf(config)
	if err != nil {
		return err
	}
	if status.Phase == phaseActive {
		return r.followActive(ctx, cluster, status)
	}
	r.managementQueue.AddAfter(cluster.Name, r.opts.Relook)
	return r.followUnsettled(ctx, cluster, status)
}

func newConfig(cluster *managementCluster) *unstructured.Unstructured {
	config := &unstructured.Unstructured{Object: map[string]any{"spec": encode(cluster.Spec.AKSConfig).Object}}
	config.SetGroupVersionKind(configType.GroupVersionKind())
	config.SetName(cluster.Name)
	config.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: cluster.APIVersion, Kind: cluster.Kind, Name: cluster.Name, UID: cluster.UID,
	}})
	return config
}

// pushSpec writes the config and watches it. If it is still active when the
// window closes, the edit is taken as applied, which lets the refresher at it.
func (r *Rancher) pushSpec(ctx context.Context, cluster *managementCluster, config *unstructured.Unstructured) error {
	config, err := r.configClient().Update(ctx, config, metav1.UpdateOptions{})
	if err != nil {
		return err
	}
	window, cancel := context.WithTimeout(ctx, r.opts.WatchWindow)
	defer cancel()
	switch err := r.awaitLeavingActive(window, config); {
	case err == nil:
		cluster.Status.Conditions.set(conditionUpdated, metav1.ConditionUnknown, "")
		r.managementQueue.AddAfter(cluster.Name, r.opts.Relook)
	case errors.Is(window.Err(), context.DeadlineExceeded):
		cluster.Status.AppliedSpec.AKSConfig = cluster.Spec.AKSConfig
	default:
		return err
	}
	return nil
}

func (r *Rancher) awaitLeavingActive(ctx context.Context, config *unstructured.Unstructured) error {
	if status, err := statusOf(config); status.Phase != phaseActive {
		return err
	}
	events, err := r.configClient().Watch(ctx, metav1.ListOptions{
		FieldSelector:   fields.OneTermEqualSelector(metav1.ObjectNameField, config.GetName()).String(),
		ResourceVersion: config.GetResourceVersion(),
	})
	if err != nil {
		return err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		if status, err := statusOf(event.Object.(*unstructured.Unstructured)); status.Phase != phaseActive {
			return err
		}
	}
	return errors.New("the watch of the config ended")
}

func (r *Rancher) followUnsettled(ctx context.Context, cluster *managementCluster, status configStatus) error {
	conditions := &cluster.Status.Conditions
	inProgress := conditionProvisioned
	switch {
	case status.Phase == phaseUpdating:
		conditions.set(conditionProvisioned, metav1.ConditionTrue, "")
		inProgress = conditionUpdated
	case status.Phase == phaseCreating:
		if err := r.ensureUpstreamSpec(ctx, cluster); err != nil {
			return err
		}
	case cluster.Spec.AKSConfig.Imported:
		conditions.set(conditionPending, metav1.ConditionUnknown, "")
	}
	if status.FailureMessage == "" {
		conditions.set(inProgress, metav1.ConditionUnknown, "")
	} else {
		conditions.set(inProgress, metav1.ConditionFalse, status.FailureMessage)
	}
	return nil
}

// followActive ignores the failure message, as Rancher does.
func (r *Rancher) followActive(ctx context.Context, cluster *managementCluster, status configStatus) error {
	if err := r.ensureUpstreamSpec(ctx, cluster); err != nil {
		return err
	}
	conditions := &cluster.Status.Conditions
	if cluster.Spec.AKSConfig.Imported {
		conditions.set(conditionPending, metav1.ConditionTrue, "")
	}
	conditions.set(conditionProvisioned, metav1.ConditionTrue, "")
	if cluster.Status.AKSStatus.RBACEnabled == nil {
		cluster.Status.AKSStatus.RBACEnabled = status.RBACEnabled
	}
	if err := r.ensureEndpoint(ctx, cluster); err != nil {
		return err
	}
	cluster.Status.AppliedSpec.AKSConfig = cluster.Spec.AKSConfig
	conditions.set(conditionUpdated, metav1.ConditionTrue, "")

	// These are the health syncer's, once it reaches the cluster.
	conditions.set(conditionWaiting, metav1.ConditionTrue, "")
	conditions.set(conditionReady, metav1.ConditionTrue, "")
	return nil
}

func (r *Rancher) ensureUpstreamSpec(ctx context.Context, cluster *managementCluster) (err error) {
	if cluster.Status.AKSStatus.UpstreamSpec == nil {
		cluster.Status.AKSStatus.UpstreamSpec, err = r.readUpstream(ctx, cluster.Spec.AKSConfig)
	}
	return err
}

func (r *Rancher) ensureEndpoint(ctx context.Context, cluster *managementCluster) error {
	if cluster.Status.APIEndpoint != "" {
		return nil
	}
	secret, err := r.core.Secrets(ConfigNamespace).Get(ctx, cluster.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("read the CA Secret: %w", err)
	}
	cluster.Status.APIEndpoint = "https://" + strings.TrimPrefix(string(secret.Data["endpoint"]), "https://")
	cluster.Status.CACert = string(secret.Data["ca"])
	return nil
}
