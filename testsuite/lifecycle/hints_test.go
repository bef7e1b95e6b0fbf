package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// followHint runs the command that ends a refusal.
func (c *cluster) followHint() {
	c.t.Helper()
	failure := c.WaitFailure(api.OutcomeRefused)
	_, command, found := strings.Cut(failure, api.UndoLead)
	if !found {
		c.t.Fatalf("the refusal has no way back: %s", failure)
	}
	c.Forget()
	c.Env.Paste(c.t, command+" --yes")
	c.Reread()
}

func TestAHintUndoesTheCauseOfARefusalAndNothingElse(t *testing.T) {
	t.Parallel()
	for _, profile := range []rig.Profile{rig.Rancher214, rig.Plain} {
		t.Run(string(profile), func(t *testing.T) { oneAzure(t, rig.OnServers, profile, followEveryHint) })
	}
}

func followEveryHint(t *testing.T, c *cluster) {
	t.Helper()
	annotate := c.Annotate
	if c.Env.Rancher != nil {
		annotate = func(name, value string) { c.SaveInRancher(map[string]string{name: value}) }
	}
	c.Spec.Tags["owner"] = `Bob's  "shop" $HOME`
	c.start()

	c.then("an invalid part of an edit", func() {
		c.Edit(together(setTags(map[string]string{"team": "web"}), dropPool("np1"),
			func(s *api.Spec) { s.ServiceCIDR = "10.9.0.0/16" }))
		c.followHint()
		c.WaitSettled()
		c.ExpectWrites("PatchTags")
		c.ExpectPools("np1", "np2")
	})
	c.then("a change that Azure failed", func() {
		c.failOnce(emulator.PutPool, "np2", "ScaleFailed", "No capacity.")
		c.Edit(together(setTags(map[string]string{"team": "shop"}), scale("np2", 9)))
		c.followHint()
		c.WaitSettled()
		c.ExpectWrites("PutPool np2")
		expectEqual(t, "the count", c.AzurePool("np2").Count, 2)
	})
	c.then("a mistyped window, with an upgrade waiting", func() {
		annotate(api.AnnotationWindow, closedWindow())
		c.Edit(together(everythingAt("1.30.6"), func(s *api.Spec) {
			s.Tags["note"], s.AuthorizedIPRanges = "x", []string{"192.0.2.0/24"}
		}))
		c.WaitOutcome(api.OutcomeWaiting)
		annotate(api.AnnotationWindow, "Sat 22:00-04:00 Europe/Berln")
		c.followHint()
		c.WaitOutcome(api.OutcomeWaiting)
		c.ExpectWrites()
		expectEqual(t, "the IP ranges in the spec", len(c.Spec.AuthorizedIPRanges), 1)
	})
	c.then("a half-done upgrade", func() {
		c.failOnce(emulator.PutPool, "np2", "UpgradeFailed", drainFailure)
		annotate(api.AnnotationWindow, "always")
		c.followHint()
		c.WaitSettled()
		c.ExpectWrites("PutPool np2")
		expectEqual(t, "the pool's version", c.AzurePool("np2").CurrentVersion, "1.29.0")
	})
}

// closedWindow opens in about twelve hours.
func closedWindow() string {
	return fmt.Sprintf("daily %02d:00 for 1h in UTC", time.Now().UTC().Add(12*time.Hour).Hour())
}

func TestNoHintIsGivenWhereAzureOffersNoWayBack(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Plain, func(t *testing.T, c *cluster) {
		c.Sub.Configure(func(s *emulator.Settings) { s.RollbackNeedsFinishedUpgrade = true })
		c.start()
		c.failOnce(emulator.PutPool, "np2", "UpgradeFailed", drainFailure)
		c.Edit(everythingAt("1.30.6"))
		if failure := c.WaitFailure(api.OutcomeRefused, drainFailure); strings.Contains(failure, api.UndoLead) {
			t.Errorf("the failure offers a way back: %s", failure)
		}
	})
}
