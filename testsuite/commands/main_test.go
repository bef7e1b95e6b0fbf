// Package commands tests each command through the real binary.
package commands

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, 10) }

// The exit codes, as the manual gives them.
const (
	exitError    = 1
	exitChanges  = 2
	exitFailed   = 3
	exitTimedOut = 4
	exitGated    = 5
)

// markup is text that a terminal, a browser or a Markdown renderer would act on.
const markup = "**bold** <b>x</b> \x1b[31mred\x1b]0;title\a \u009b2J"

// label marks clusters as one test's, and returns the selector for them.
func label(t *testing.T, clusters ...*rig.Cluster) string {
	t.Helper()
	for _, c := range clusters {
		c.Label("test", clusters[0].Name)
	}
	return "test=" + clusters[0].Name
}

func scale(pool string, count int64) func(*api.Spec) {
	return func(spec *api.Spec) { rig.Pool(spec, pool).Count = &count }
}

// failScaling leaves a cluster with an edit that Azure failed once.
func failScaling(c *rig.Cluster, message string) {
	c.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1, Code: "ScaleFailed", Message: message,
	})
	c.Edit(scale("np2", 3))
	c.WaitFailure(api.OutcomeRefused, "ScaleFailed")
}

// threeSteps is an edit with a step of each risk.
func threeSteps(spec *api.Spec) {
	spec.Tags["note"], spec.KubernetesVersion = markup, "1.30.0"
	rig.DropPool(spec, "np2")
}
