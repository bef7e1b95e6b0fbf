package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// checkKubernetes makes every check that needs the API server.
func (d *doctor) checkKubernetes(ctx context.Context) []Finding {
	config, err := d.KubeConfig()
	var version string
	if err == nil {
		version, err = serverVersion(config)
	}
	if err == nil {
		d.fleet, err = d.Connect()
	}
	if err != nil {
		return []Finding{problem("Kubernetes", err.Error(),
			"Check --kubeconfig and --context; kubectl version must work with the same. "+
				"The checks that need Kubernetes were left out")}
	}

	management, managementFinding := d.checkKind(ctx, rancher.ManagementGroup)
	provisioning, provisioningFinding := d.checkKind(ctx, rancher.ProvisioningGroup)
	all, crdFinding := d.checkCRD(ctx)
	rollouts, rolloutFinding := d.checkRolloutCRD()
	findings := []Finding{
		passed("Kubernetes", "%s at %s", version, config.Host),
		d.checkPermissions(ctx, config, neededRules(d.Selection.Namespace, management, provisioning, rollouts)),
		crdFinding, rolloutFinding, managementFinding, provisioningFinding, d.checkOldOperator(ctx, management),
	}
	if !management.Absent() {
		findings = append(findings, d.checkAdmissionPolicy(ctx))
	}
	return append(findings, d.checkConfigs(ctx, all)...)
}

// checkAdmissionPolicy looks for the binding, without which the chart's policy has no effect.
func (d *doctor) checkAdmissionPolicy(ctx context.Context) Finding {
	const check = "Admission policy"
	const missing = "it is missing, so Rancher can erase an edit that is made while no starter runs"
	bindings := &metav1.PartialObjectMetadataList{}
	bindings.APIVersion = "admissionregistration.k8s.io/v1"
	bindings.Kind = "ValidatingAdmissionPolicyBindingList"
	ours := client.MatchingLabels{"app.kubernetes.io/name": "aksflow", "app.kubernetes.io/component": "protect-edits"}
	switch err := d.fleet.Kube.List(ctx, bindings, ours); {
	case meta.IsNoMatchError(err):
		return note(check, missing, "Upgrade Kubernetes to 1.30 or later, and then the chart")
	case err != nil:
		return note(check, "it cannot be checked: "+err.Error(),
			"Run doctor as a user who may list validatingadmissionpolicybindings")
	case len(bindings.Items) == 0:
		return note(check, missing, "Install the chart, and leave admissionPolicies.protectEdits on")
	}
	return passed(check, "%s keeps an edit safe while no starter runs", bindings.Items[0].Name)
}

func serverVersion(config *rest.Config) (string, error) {
	config = configs.Tune(config)
	config.Timeout = fleet.ListTimeout
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return "", err
	}
	return version.GitVersion, nil
}

func (d *doctor) findKind(kind schema.GroupVersionKind) error {
	_, err := d.fleet.Kube.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	return err
}

func (d *doctor) checkCRD(ctx context.Context) ([]*api.AKSClusterConfig, Finding) {
	const check = "CRD"
	if meta.IsNoMatchError(d.findKind(api.GroupVersion.WithKind(api.Kind))) {
		return nil, problem(check, api.Kind+" is not installed",
			"Install Rancher's, or run kubectl apply -f deploy/crd.yaml")
	}
	all, err := d.fleet.List(ctx, d.Selection)
	if err != nil {
		return nil, problem(check, "configs cannot be listed: "+err.Error(),
			"Check --namespace and --selector, and the permissions named above")
	}
	return all, passed(check, "%s is served as %s, with %s", api.Kind, api.GroupVersion, text.Count(len(all), "config"))
}

func (d *doctor) checkRolloutCRD() (installed bool, _ Finding) {
	const check = "Rollouts"
	if d.findKind(v1alpha1.GroupVersion.WithKind("Rollout")) != nil {
		return false, note(check, "their CRD is not installed; all else works",
			"Upgrade the chart, or run kubectl apply -f deploy/rollout-crd.yaml")
	}
	if d.findKind(v1alpha1.StandardKind) != nil {
		return true, note(check, "the CRD of Standards is not installed; all else works",
			"Upgrade the chart, or run kubectl apply -f deploy/rollout-crd.yaml")
	}
	return true, passed(check, "Rollout is served as %s", v1alpha1.GroupVersion)
}

func (d *doctor) checkKind(ctx context.Context, group string) (rancher.Served, Finding) {
	check := "clusters." + group
	served, err := d.fleet.Rancher.Served(ctx, group)
	switch {
	case err != nil:
		return served, problem(check, err.Error(), "Find what is unavailable with kubectl api-resources --api-group "+group)
	case served.Absent():
		return served, note(check, "not installed, so progress is not shown on it",
			"None without Rancher; with it, use the kubeconfig of Rancher's local cluster")
	case served.StatusSubresource:
		return served, passed(check, "served as %s, with a status subresource", served.Resource.Version)
	}
	return served, passed(check, "served as %s, without a status subresource", served.Resource.Version)
}

func (d *doctor) checkOldOperator(ctx context.Context, management rancher.Served) Finding {
	const check = "Old operator"
	state, err := d.fleet.Rancher.OldOperator(ctx)
	switch {
	case err != nil:
		return problem(check, err.Error(), "Run doctor as a user who has the permissions named above")
	case state == rancher.OldOperatorRunning:
		return problem(check, "cattle-system/aks-config-operator has running pods, so aksflow writes nothing",
			"Give it an idle image: "+rancher.IdleCommand)
	case d.fleet.Rancher.SkipsCharts(ctx):
		return note(check,
			"aks-operator is not at work, but Rancher's setting "+rancher.SkipChartsSetting+
				" also stops the upgrades of the EKS and GKE operators",
			"Turn the setting off, then run doctor again: kubectl patch settings."+rancher.ManagementGroup+" "+
				rancher.SkipChartsSetting+` --type merge -p '{"value":"false"}'`)
	case state == rancher.OldOperatorIdle:
		return passed(check, "aks-operator has an idle image, so aksflow is at work")
	case management.Absent():
		return passed(check, "aks-operator has no running pods")
	}
	return note(check,
		"aks-operator has no running pods, but Rancher installs it at the next change to an AKS cluster, "+
			"and aksflow then stands by",
		"Once it is installed, give it an idle image: "+rancher.IdleCommand)
}

// checkConfigs finds the records that cannot be read, and tries each credential once.
func (d *doctor) checkConfigs(ctx context.Context, all []*api.AKSClusterConfig) (findings []Finding) {
	users := map[string][]*api.AKSClusterConfig{}
	for _, object := range all {
		users[object.Spec.AzureCredentialSecret] = append(users[object.Spec.AzureCredentialSecret], object)
		if _, err := configs.Open(object); err != nil {
			findings = append(findings, problem("Record of "+status.TitleOf(object), err.Error(),
				fmt.Sprintf("To remove it: kubectl annotate akscc -n %s %s %s-",
					object.Namespace, object.Name, api.AnnotationRecord)))
		}
	}
	return append(findings, parallel.Map(slices.Sorted(maps.Keys(users)), func(name string) Finding {
		return d.checkCredential(ctx, name, users[name])
	})...)
}
