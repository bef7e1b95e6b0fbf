package shipping

import (
	"os"
	"testing"

	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const crdName = "crd/aksclusterconfigs.aks.cattle.io"

func TestTheChartIsValidAndKeepsItsOwnCRDOnAClusterWithoutRancher(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	cluster, err := devserver.StartKubernetes(t.Context(), os.Stderr)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, cluster.Stop()) })
	helm, kubectl := newTool(t, "helm", cluster.Kubeconfig), newTool(t, "kubectl", cluster.Kubeconfig)
	kubectl.run("create", "namespace", "aksflow")
	kubectl.run("label", "namespace", "aksflow", "pod-security.kubernetes.io/warn=restricted")

	for name, args := range variants {
		if _, err := kubectl.try(render(t, args...).text, "create", "--dry-run=server", "--validate=strict",
			"--warnings-as-errors", "--filename=-"); err != nil {
			t.Errorf("the variant %q is invalid, or breaks the restricted Pod Security Standard: %v", name, err)
		}
	}

	helm.run("install", "aksflow", chart, "--namespace=aksflow", withImage)
	expectAllowed(t, kubectl, "aksflow", map[string]string{"worker list pods --namespace=cattle-system": "yes"})
	var explanation string
	rig.Eventually(t, func() (err error) {
		explanation, err = kubectl.try("", "explain", "akscc.spec.nodePools")
		return err
	})
	rig.ExpectText(t, explanation, "The node pools.", "vmSize\t<string>\n    The VM size")

	helm.run("upgrade", "aksflow", chart, "--namespace=aksflow", withImage)
	rig.ExpectText(t, helm.run("get", "manifest", "aksflow", "--namespace=aksflow"), "kind: CustomResourceDefinition")
	helm.run("uninstall", "aksflow", "--namespace=aksflow")
	if deleted := kubectl.run("get", crdName, "--output=jsonpath={.metadata.deletionTimestamp}"); deleted != "" {
		t.Errorf("the CRD was deleted at %s", deleted)
	}
	helm.run("install", "aksflow", chart, "--namespace=aksflow", withImage)
}
