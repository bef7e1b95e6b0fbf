package testsuite

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// Terraform looks one second after its save, and takes an active cluster for done.
func TestASavedEditShowsAsUpdatingBeforeAnythingIsPlanned(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Rancher215.Options())
	stop := e.Operate(t, rig.Operator{})
	probe, scaled, annotated := e.ActiveCluster(t), e.ActiveCluster(t), e.ActiveCluster(t)
	stop()
	stop = e.Operate(t, rig.Operator{NoWorker: true})
	probe.SaveInRancher(map[string]string{api.AnnotationDeletion: "protect"})
	rig.Eventually(t, func() error {
		return rig.Unless(strings.Contains(probe.Config().Annotations[api.AnnotationRecord], "protect"),
			"the starter has not begun")
	})

	scaled.Edit(scale("np2", 3))
	annotated.SaveInRancher(map[string]string{api.AnnotationSettings: "cluster: {sku: {tier: Standard}}"})
	for _, c := range []*rig.Cluster{scaled, annotated} {
		rig.Eventually(t, func() error {
			return rig.Unless(c.Management().State == "updating", "Rancher shows %+v", c.Management().Dashboard)
		})
		if phase := c.Config().Status.Phase; phase != api.PhaseActive {
			t.Errorf("Rancher showed nothing until the config was %s", phase)
		}
	}
	stop()
	e.Operate(t, rig.Operator{})
	for _, c := range []*rig.Cluster{scaled, annotated} {
		c.WaitSettled()
		c.WaitApplied()
	}
}
