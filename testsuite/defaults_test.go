package testsuite

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestChangedDefaultsReachAnOpenRunAndAWaitingCluster(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{NoWorker: true})
	stop := e.Operate(t, rig.Operator{NoStarter: true})
	restart := func(defaults policy.Defaults) {
		stop()
		stop = e.Operate(t, rig.Operator{NoStarter: true, Defaults: defaults})
	}
	c := e.ActiveCluster(t)
	upgrading := c.Hold(emulator.PutCluster, "")
	c.Edit(func(spec *api.Spec) {
		spec.KubernetesVersion, rig.Pool(spec, "np2").OrchestratorVersion = "1.30.6", "1.30.6"
	})
	c.WaitHit(upgrading)

	restart(policy.Defaults{api.AnnotationApproval: "required"})
	upgrading.Remove()
	c.WaitEnd(api.OutcomeWaiting)
	c.ExpectWrites("PutCluster")

	restart(policy.Defaults{api.AnnotationApproval: "required", api.AnnotationRotation: "allow"})
	rig.Eventually(t, func() error {
		return rig.Unless(strings.Contains(e.Paste(t, "aksflow status "+c.Name), "allow"), "status shows the old defaults")
	})

	restart(nil)
	c.WaitSettled()
}
