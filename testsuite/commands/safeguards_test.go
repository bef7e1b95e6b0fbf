package commands

import (
	"regexp"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func publishImage(c *rig.Cluster) {
	c.Sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = "AKSUbuntu-2204gen2containerd-202612.01.0" })
}

func TestASetThatFailsHasLoosenedNothing(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Annotate(api.AnnotationApproval, "required")

	tty := sh.ask("set", c.Name, "--tag", "a=b", "--policy", "approval-")
	c.Edit(func(spec *api.Spec) { rig.DropPool(spec, "np2") })
	c.WaitOutcome(api.OutcomeWaiting)
	tty.agree(exitError)
	c.Reread()
	c.WaitEnd(api.OutcomeWaiting)
	c.ExpectWrites()
}

func TestAnEditOfTwoObjectsTightensFirstAndLoosensLast(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Annotate(api.AnnotationApproval, "required")
	c.Observe(func(config *api.AKSClusterConfig) {
		edited := config.Spec.Tags["a"] == "b"
		if edited && config.Annotations[api.AnnotationDeletion] == "" {
			t.Error("the config has the edit, and is not protected yet")
		}
		if !edited && config.Annotations[api.AnnotationApproval] == "" {
			t.Error("the config needs no approval, and lacks the edit")
		}
	})

	sh.land(c, "set", "--tag", "a=b", "--policy", "approval-", "--policy", "deletion=protect")
	expectNoAnnotation(t, c, api.AnnotationApproval)
}

func TestAPreviewNamesASafeguardThatNoPolicyOnTheConfigShows(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Annotate(api.AnnotationDeletion, "protect")
	c.WaitEnd(api.OutcomeSettled)
	c.Annotate(api.AnnotationDeletion, "")
	c.SaveInRancher(map[string]string{api.AnnotationPaused: "true", api.AnnotationApproval: "required"})

	sh.run(0, "set", c.Name, "--policy", "deletion=delete", "--policy", "trust-rancher=none", "--dry-run").has(
		"this loosens the safeguard approval, from required to none", "this ends the pause",
		"this lifts the protection against deletion")
}

func TestThePrintedHashOutlastsAnUpdateThatNeededNoApproval(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Annotate(api.AnnotationApproval, "required")
	c.WaitEnd(api.OutcomeSettled)

	tty := sh.ask("upgrade", c.Name, "--to", "1.30")
	hash := regexp.MustCompile(`\(hash (\w+)\)`).FindStringSubmatch(tty.Output())[1]
	c.Annotate(api.AnnotationDeletion, "protect")
	c.WaitEnd(api.OutcomeSettled)
	tty.agree(0)
	sh.run(0, "approve", c.Name, "--hash", hash)
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
}
