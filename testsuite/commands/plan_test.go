package commands

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// fileOf puts an edited copy of a spec in place of the verb of a form.
func fileOf(t *testing.T, form string, spec api.Spec, edit func(*api.Spec)) string {
	t.Helper()
	edited := spec.DeepCopy()
	edit(edited)
	data, err := json.Marshal(edited)
	rig.Must(t, err)
	return fmt.Sprintf(form, data)
}

const bareBlock = `{"aksConfig": %s}`

func TestPlanOfAFileIsAnEditOfTheLiveConfigAndWritesNothing(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e).withoutTemporal(), e.ActiveCluster(t)
	c.AddForeignPool("gpu")
	before := c.Config().ResourceVersion

	// Only the live record tells np2, which is deleted, from gpu, which is kept.
	edit := sh.piping(fileOf(t, bareBlock, c.Spec, threeSteps))
	edit.run(0, "plan", "-f", "-").golden("plan")
	edit.run(exitChanges, "plan", "-f", "-", "--exit-code", "-o", "json").golden("plan-json")

	config := `{"kind": "AKSClusterConfig", "metadata": {"name": "` + c.Name +
		`", "annotations": {"aksflow.io/approval": "required"}}, "spec": %s}`
	sh.piping(fileOf(t, config, c.Spec, threeSteps)).run(0, "plan", "-f", "-").golden("plan-held")
	downgrade := func(spec *api.Spec) { spec.KubernetesVersion = "1.28.0" }
	sh.piping(fileOf(t, config, c.Spec, downgrade)).run(exitFailed, "plan", "-f", "-").has("a run would fail", "1.28.0")

	c.ExpectWrites()
	if after := c.Config().ResourceVersion; after != before {
		t.Errorf("the config went from version %s to %s", before, after)
	}
}

func TestPlanOfAnUnknownSpecIsACreation(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	c := e.NewCluster(t, emulator.Settings{})
	shellIn(t, e).piping(fileOf(t, bareBlock, c.Spec, func(*api.Spec) {})).run(0, "plan", "-f", "-").golden("plan-new")
	c.ExpectWrites()
}

func TestPlanFindsWhatChangedInAzure(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, same, changed := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, same, changed)
	rig.Must(t, changed.Sub.SetNodeCount(changed.Spec.ResourceGroup, changed.Spec.ClusterName, "np2", 7))

	same.Sub.Inject(emulator.Fault{
		Effect: emulator.Refuse, Times: 1, Status: 429, Code: "SubscriptionRequestsThrottled", RetryAfter: time.Second,
	})
	sh.run(0, "plan", same.Spec.ClusterName, "--exit-code").has("no changes")
	sh.run(0, "plan", "--all", "-l", selector, "--exit-code")
	sh.run(exitChanges, "plan", "--all", "-l", selector, "--count-drift").golden("plan-all")
	changed.ExpectWrites()

	same.Sub.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.GetCluster, Status: 503, Message: markup})
	sh.run(exitError, "plan", "-l", selector, "--exit-code").has("could not be planned", `is "7" in Azure`)
}
