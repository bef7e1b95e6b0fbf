package standin

import (
	"context"
	"fmt"
	"strings"

	"github.com/rancher/wrangler/v3/pkg/summary"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Dashboard is what Rancher's dashboard would show for an object.
type Dashboard struct {
	// State is the badge: "active", "provisioning", "updating" and so on.
	State string
	// Message is the line under it, which only a red or blue badge has.
	Message string
	// Error makes it red, and Transitioning blue.
	Error, Transitioning bool
}

// View is one of Rancher's cluster objects at one moment.
type View struct {
	Dashboard

	Conditions Conditions
	// ResourceVersion stays the same for as long as nobody writes the object.
	ResourceVersion string
}

// ManagementView is a View of a management cluster, which is the object that the
// dashboard reads for an AKS cluster.
type ManagementView struct {
	View

	// Spec is spec.aksConfig, AppliedSpec the last one that Rancher took as
	// applied, and UpstreamSpec its last reading of Azure. Each may be nil.
	Spec, AppliedSpec, UpstreamSpec *Spec
	Annotations                     map[string]string
	// APIEndpoint and CACert come from the CA Secret.
	APIEndpoint, CACert string
	// RBACEnabled comes from the config's status.
	RBACEnabled *bool
}

// Management reads a management cluster from the API server.
func (r *Rancher) Management(ctx context.Context, name string) (ManagementView, error) {
	_, stored, err := r.getManagement(ctx, name)
	if err != nil {
		return ManagementView{}, err
	}
	return viewManagement(stored)
}

// WatchManagement calls seen with a management cluster as it is now and after
// every write, in order, until stop is called. The cluster need not exist yet.
func (r *Rancher) WatchManagement(name string, seen func(ManagementView)) (stop func(), err error) {
	clusters, err := r.managementKind(name)
	if err != nil {
		return nil, err
	}
	return clusters.onChange(func(stored *unstructured.Unstructured) {
		if stored.GetName() != name {
			return
		}
		view, err := viewManagement(stored)
		if err != nil {
			r.report(r.ctx, "watch", name, err)
			return
		}
		seen(view)
	}, nil), nil
}

// Provisioning reads, from the API server, the provisioning cluster that the
// named management cluster generated.
func (r *Rancher) Provisioning(ctx context.Context, name string) (View, error) {
	clusters := r.provisioning.Load()
	if clusters == nil {
		return View{}, fmt.Errorf("provisioning cluster %s: %w", name, errNotInstalled)
	}
	namespace := WorkspaceNamespace
	for _, cluster := range clusters.indexed(byName, name) {
		if cluster.GetAnnotations()[ownerNameAnnotation] == name {
			namespace = cluster.GetNamespace()
		}
	}
	stored, err := clusters.client.Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return View{}, err
	}
	cluster, err := decode[provisioningCluster](stored)
	return view(stored, cluster.Status.Conditions), err
}

func viewManagement(stored *unstructured.Unstructured) (ManagementView, error) {
	cluster, err := decode[managementCluster](stored)
	return ManagementView{
		View:         view(stored, cluster.Status.Conditions),
		Spec:         cluster.Spec.AKSConfig,
		AppliedSpec:  cluster.Status.AppliedSpec.AKSConfig,
		UpstreamSpec: cluster.Status.AKSStatus.UpstreamSpec,
		Annotations:  cluster.Annotations,
		APIEndpoint:  cluster.Status.APIEndpoint,
		CACert:       cluster.Status.CACert,
		RBACEnabled:  cluster.Status.AKSStatus.RBACEnabled,
	}, err
}

// view summarises with the code that Rancher's API server uses, and joins the
// messages as it does.
func view(stored *unstructured.Unstructured, conditions Conditions) View {
	s := summary.Summarize(stored)
	if s.IsReady() {
		s.Message = nil
	}
	return View{
		Dashboard: Dashboard{
			State: s.State, Message: strings.Join(s.Message, ":"), Error: s.Error, Transitioning: s.Transitioning,
		},
		Conditions:      conditions,
		ResourceVersion: stored.GetResourceVersion(),
	}
}
