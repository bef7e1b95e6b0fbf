package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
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

const managementFinalizer = "wrangler.cattle.io/mgmt-cluster-remove"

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
	if stored == nil {
		return nil
	}
	cluster, err := decode[managementCluster](stored)
	if err != nil || cluster.Spec.AKSConfig == nil {
		return err
	}
	if deleted := cluster.DeletionTimestamp != nil; deleted == slices.Contains(cluster.Finalizers, managementFinalizer) {
		cluster.setFinalizer(!deleted)
		_, err := clusters.client.Update(ctx, encode(cluster), metav1.UpdateOptions{})
		return err
	} else if deleted {
		return nil
	}
	p := &pass{Rancher: r, clusters: clusters, cluster: cluster}
	return errors.Join(p.follow(ctx), p.err)
}

func (c *managementCluster) setFinalizer(present bool) {
	c.Finalizers = slices.DeleteFunc(c.Finalizers, func(f string) bool { return f == managementFinalizer })
	if present {
		c.Finalizers = append(c.Finalizers, managementFinalizer)
	}
}

// pass writes the status once for each field, as Rancher does. Each write carries
// the resourceVersion of the last, and after one has failed no other is made.
type pass struct {
	*Rancher
	clusters *clusterKind
	cluster  *managementCluster
	err      error
	// deferred leaves it to the caller to store the status.
	deferred bool
}

// write changes the status, and reports whether the pass may go on.
func (p *pass) write(ctx context.Context, change func(*managementStatus)) bool {
	if p.err != nil {
		return false
	}
	before := encode(&p.cluster.Status)
	if change(&p.cluster.Status); !p.deferred && !reflect.DeepEqual(before, encode(&p.cluster.Status)) {
		var written *unstructured.Unstructured
		if written, p.err = p.clusters.updateStatus(ctx, encode(p.cluster)); p.err == nil {
			p.cluster.ResourceVersion, p.cluster.ManagedFields = written.GetResourceVersion(), written.GetManagedFields()
		}
	}
	return p.err == nil
}

func (p *pass) set(ctx context.Context, conditionType string, status metav1.ConditionStatus, message string) bool {
	return p.write(ctx, func(s *managementStatus) { s.Conditions.set(conditionType, status, message) })
}

func (p *pass) takeAsApplied(ctx context.Context) {
	p.write(ctx, func(s *managementStatus) { s.AppliedSpec.AKSConfig = p.cluster.Spec.AKSConfig })
}

// follow brings the config in line with the cluster's spec, and the cluster's
// status in line with the config.
func (p *pass) follow(ctx context.Context) error {
	cluster := p.cluster
	if cluster.Status.Driver == "" {
		p.claim(ctx)
		return nil
	}
	if p.configs.Load() == nil {
		p.set(ctx, conditionProvisioned, metav1.ConditionUnknown, "Waiting on aks crd to be initialized")
		return nil
	}

	configs := p.configClient()
	config, err := configs.Get(ctx, cluster.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if !p.set(ctx, conditionWaiting, metav1.ConditionUnknown, "Waiting for API to be available") {
			return nil
		}
		config, err = configs.Create(ctx, newConfig(cluster), metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}

	// Any difference counts, also a default that a CRD added or a null that it pruned.
	if spec := encode(cluster.Spec.AKSConfig).Object; !reflect.DeepEqual(spec, config.Object["spec"]) {
		config.Object["spec"] = spec
		return p.pushSpec(ctx, config)
	}

	status, err := statusOf(config)
	if err != nil {
		return err
	}
	if status.Phase == phaseActive {
		return p.followActive(ctx, status)
	}
	p.managementQueue.AddAfter(cluster.Name, p.opts.Relook)
	return p.followUnsettled(ctx, status)
}

func (p *pass) claim(ctx context.Context) {
	p.write(ctx, func(s *managementStatus) {
		if s.Driver = "AKS"; p.opts.Form == Rancher214 {
			// Up to 2.14, Rancher's API gives a new cluster these, in this order.
			s.Conditions.set(conditionPending, metav1.ConditionTrue, "")
			s.Conditions.set(conditionProvisioned, metav1.ConditionUnknown, "")
			s.Conditions.set(conditionWaiting, metav1.ConditionUnknown, "")
		}
	})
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
func (p *pass) pushSpec(ctx context.Context, config *unstructured.Unstructured) error {
	config, err := p.configClient().Update(ctx, config, metav1.UpdateOptions{})
	if err != nil {
		return err
	}
	window, cancel := context.WithTimeout(ctx, p.opts.WatchWindow)
	defer cancel()
	switch err := p.awaitLeavingActive(window, config); {
	case err == nil:
		p.managementQueue.AddAfter(p.cluster.Name, p.opts.Relook)
		p.set(ctx, conditionUpdated, metav1.ConditionUnknown, "")
	case errors.Is(window.Err(), context.DeadlineExceeded):
		p.takeAsApplied(ctx)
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

func (p *pass) followUnsettled(ctx context.Context, status configStatus) error {
	inProgress := conditionProvisioned
	switch {
	case status.Phase == phaseUpdating:
		p.set(ctx, conditionProvisioned, metav1.ConditionTrue, "")
		inProgress = conditionUpdated
		if p.cluster.Status.APIEndpoint != "" {
			p.syncHealth(ctx)
		}
	case status.Phase == phaseCreating:
		if err := p.ensureUpstreamSpec(ctx); err != nil {
			return err
		}
	case p.cluster.Spec.AKSConfig.Imported:
		p.set(ctx, conditionPending, metav1.ConditionUnknown, "")
	}
	if status.FailureMessage == "" {
		p.set(ctx, inProgress, metav1.ConditionUnknown, "")
	} else {
		p.set(ctx, inProgress, metav1.ConditionFalse, status.FailureMessage)
	}
	return nil
}

// followActive ignores the failure message, as Rancher does.
func (p *pass) followActive(ctx context.Context, status configStatus) error {
	if err := p.ensureUpstreamSpec(ctx); err != nil {
		return err
	}
	if p.cluster.Spec.AKSConfig.Imported {
		p.set(ctx, conditionPending, metav1.ConditionTrue, "")
	}
	p.set(ctx, conditionProvisioned, metav1.ConditionTrue, "")
	p.write(ctx, func(s *managementStatus) {
		s.AKSStatus.RBACEnabled = cmp.Or(s.AKSStatus.RBACEnabled, status.RBACEnabled)
	})
	if err := p.ensureEndpoint(ctx); err != nil {
		return err
	}
	p.takeAsApplied(ctx)
	p.set(ctx, conditionUpdated, metav1.ConditionTrue, "")
	p.syncHealth(ctx)
	return nil
}

// syncHealth does the health syncer's work. That cannot reach a stopped cluster.
func (p *pass) syncHealth(ctx context.Context) {
	if p.isStopped(ctx, p.cluster.Spec.AKSConfig) {
		p.set(ctx, conditionReady, metav1.ConditionFalse, "Cluster agent is not connected")
		return
	}
	p.write(ctx, func(s *managementStatus) {
		s.Conditions.set(conditionWaiting, metav1.ConditionTrue, "")
		s.Conditions.set(conditionReady, metav1.ConditionTrue, "")
	})
}

func (p *pass) ensureUpstreamSpec(ctx context.Context) error {
	if p.cluster.Status.AKSStatus.UpstreamSpec != nil {
		return nil
	}
	upstream, err := p.readUpstream(ctx, p.cluster.Spec.AKSConfig)
	p.write(ctx, func(s *managementStatus) { s.AKSStatus.UpstreamSpec = upstream })
	return err
}

func (p *pass) ensureEndpoint(ctx context.Context) error {
	if p.cluster.Status.APIEndpoint != "" {
		return nil
	}
	secret, err := p.core.Secrets(ConfigNamespace).Get(ctx, p.cluster.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("read the CA Secret: %w", err)
	}
	p.write(ctx, func(s *managementStatus) {
		s.APIEndpoint, s.CACert = "https://"+strings.TrimPrefix(string(secret.Data["endpoint"]), "https://"),
			string(secret.Data["ca"])
	})
	return nil
}
