//go:build bench

package bench

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// everyConfigPolicy is the plainer form of the chart's policy, which asks each config whether it has settled.
const everyConfigPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: every-config}
spec:
  paramKind: {apiVersion: aks.cattle.io/v1, kind: AKSClusterConfig}
  matchConstraints:
    resourceRules: [{apiGroups: [management.cattle.io], apiVersions: ["*"], operations: [UPDATE],
        resources: [clusters, clusters/status]}]
  matchConditions: [{name: own, expression: params.metadata.name == object.metadata.name}]
  validations: [{expression:
      object.status.appliedSpec == oldObject.status.appliedSpec || params.spec == object.spec.aksConfig}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: every-config}
spec:
  policyName: every-config
  validationActions: [Deny]
  paramRef: {namespace: cattle-global-data, selector: {}, parameterNotFoundAction: Allow}
`

// admission measures what a policy adds to each write of one of Rancher's clusters.
func admission(t *testing.T, r *report) {
	const writes = 200
	f := newFleet(t)
	clusters := f.add(2000, 1)
	patch := func(ctx context.Context, i int, patch client.Patch, options ...client.PatchOption) error {
		return f.Kube.Patch(ctx, rancherCluster("management.cattle.io/v3", "", clusters[i].Name), patch, options...)
	}
	rig.Must(t, patch(t.Context(), writes, mergePatch(`{"spec":{"aksConfig":{"kubernetesVersion":"1.30.0"}}}`)))
	waitDenying := func(want bool) {
		rig.Eventually(t, func() error {
			err := patch(t.Context(), writes, mergePatch(`{"status":{"appliedSpec":{"aksConfig":{"kubernetesVersion":"1.30.0"}}}}`), client.DryRunAll)
			return rig.Unless(apierrors.IsInvalid(err) == want, "taking an edit as applied gives %v", err)
		})
	}
	measure := func(work string) {
		before := cpuByProgram()["kube-apiserver"]
		f.each(writes, func(ctx context.Context, i int) error {
			return patch(ctx, i, mergePatch(`{"status":{"heartbeat":%q}}`, work))
		})
		r.add(goal{work: work}, "%s", ((cpuByProgram()["kube-apiserver"] - before) / writes).Round(100*time.Microsecond))
	}
	kubectl := func(verb, manifest string) {
		cmd := exec.CommandContext(t.Context(), f.Kubernetes.Kubectl, "--kubeconfig", f.Kubernetes.Kubeconfig,
			verb, "--filename=-")
		cmd.Stdin, cmd.Stderr = strings.NewReader(manifest), os.Stderr
		rig.Must(t, cmd.Run())
		waitDenying(verb == "create")
	}

	helm, err := devserver.Find(t.Context(), "helm", os.Stderr)
	rig.Must(t, err)
	charts, err := exec.CommandContext(t.Context(), helm, "template", "../../deploy/chart",
		"--set=image.repository=aksflow",
		"--set=admissionPolicies.protectEdits=true", "--show-only=templates/admission.yaml").Output()
	rig.Must(t, err)

	measure("The API server's CPU for a write of one of 2,000 Rancher clusters")
	kubectl("create", string(charts))
	measure("  with the chart's admission policy")
	kubectl("delete", string(charts))
	kubectl("create", everyConfigPolicy)
	measure("  with a policy that has every config as a parameter")
}
