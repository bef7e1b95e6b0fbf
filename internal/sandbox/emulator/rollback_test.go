package emulator_test

import (
	"testing"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestAPoolGoesBackOneStepToTheVersionThatItRan(t *testing.T) {
	t.Parallel()
	const refusal = "AgentPoolUpgradeVersionNotAllowed"
	for what, test := range map[string]struct {
		settings emulator.Settings
		fail     bool
		to, code string
	}{
		"after an upgrade":       {to: "1.30.0"},
		"after a failed upgrade": {fail: true, to: "1.30.0"},
		"unless that must have succeeded": {
			settings: emulator.Settings{RollbackNeedsFinishedUpgrade: true}, fail: true, to: "1.30.0", code: refusal,
		},
		"to no other version": {to: "1.30.6", code: refusal},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			a := seeded(t, test.settings)
			succeeds(t, a.putCluster(upgrade("1.31.0")))
			if test.fail {
				a.Inject(emulator.Fault{Effect: emulator.FailOperation, Times: 1})
			}
			equal(t, a.putPool("work", poolVersion("1.31.0")) != nil, test.fail)
			rolls := a.pool("work").NodeRolls
			if judged(t, a.putPool("work", poolVersion(test.to)), test.code); test.code == "" {
				equal(t, a.pool("work").CurrentVersion, test.to)
				equal(t, a.pool("work").NodeRolls, rolls+1)
			}
		})
	}
}
