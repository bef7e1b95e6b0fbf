package commands

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const managementCluster = `apiVersion: management.cattle.io/v3
kind: Cluster
metadata:
  name: %s
  labels: {env: prod}
  annotations: {field.cattle.io/creatorId: u-1, %s}
spec:
  aksConfig: %s
`

func TestTheCommandsSeeTheLabelsAndAnnotationsOfRanchersCluster(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	rig.Must(t, standin.Save(t.Context(), e.Rancher, c.Name, standin.Metadata{
		Labels:      map[string]string{"owner": c.Name, "test": "overruled"},
		Annotations: map[string]string{api.AnnotationDeletion: "protect", api.AnnotationPaused: "true"},
	}, func(*api.Spec) {}))
	c.Annotate(api.AnnotationRotation, "allow")
	c.WaitSettled()

	sh.run(0, "status", "-l", "owner="+c.Name+","+label(t, c)).has(c.Name, "settled,paused")
	sh.run(0, "status", c.Name).has("rotation=allow (config)", "deletion=protect, paused=true (Rancher's cluster)",
		"approval=none")
	sh.run(0, "resume", "-l", "owner="+c.Name).has("is resumed")
	if _, paused := c.Management().Annotations[api.AnnotationPaused]; paused {
		t.Error("the pause is still on Rancher's cluster")
	}

	upgraded := c.Spec.DeepCopy()
	upgraded.KubernetesVersion = "1.30.0"
	spec, err := json.Marshal(upgraded)
	rig.Must(t, err)
	with := func(annotation string) shell {
		return sh.piping(fmt.Sprintf(managementCluster, c.Name, annotation, spec))
	}
	with("aksflow.io/approval: required").run(0, "plan", "-f", "-").has("Held steps wait for aksflow approve")
	with("aksflow.io/approvals: required").run(exitFailed, "plan", "-f",
		"-").has("aksflow.io/approvals on the cluster in Rancher")
	with("aksflow.io/approvals: required").run(exitError, "validate", "-f",
		"-").has("aksflow.io/approvals on the cluster in Rancher")
	with("aksflow.io/trust-rancher: approvals").run(0, "validate", "-f", "-").has("is valid",
		"aksflow.io/trust-rancher=approvals on the cluster in Rancher is ignored")
}
