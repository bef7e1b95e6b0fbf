package faults_test

import (
	"fmt"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func storedRecord(c *rig.Cluster) string { return c.Config().Annotations[api.AnnotationRecord] }

// waitStopped waits until the status has judged the config as it now is, with a failure that has the fragment.
func waitStopped(t *testing.T, c *rig.Cluster, fragment string, current func(*api.AKSClusterConfig) bool) {
	t.Helper()
	rig.Eventually(t, func() error {
		config := c.Config()
		if config == nil {
			t.Fatal("the config was let go of")
		}
		status := config.Status
		judged := current(config) && status.ObservedGeneration == config.Generation && status.Phase != api.PhaseActive
		named := strings.Contains(status.FailureMessage, api.AnnotationRecord) &&
			strings.Contains(status.FailureMessage, fragment)
		return rig.Unless(judged && named, "the status is %+v, want a failure with %q", status, fragment)
	})
}

func lacksNp2(config *api.AKSClusterConfig) bool { return !lists(&config.Spec, "np2") }

func TestARecordThatCannotBeTrustedStopsItsClusterAloneAndRemovesNothing(t *testing.T) {
	env := rig.Shared(t, rig.Rancher215)
	version := func(n int) string { return fmt.Sprintf(`{"version":%d,`, n) }
	replacing := func(old, replacement string) func(own, _ string) string {
		return func(own, _ string) string { return strings.Replace(own, old, replacement, 1) }
	}
	var parts []part
	for _, test := range []struct {
		name, says string
		spoil      func(own, neighbours string) string
	}{
		{"cut short", "is damaged", func(own, _ string) string { return own[:len(own)/2] }},
		{"emptied", "is damaged", func(_, _ string) string { return "{}" }},
		{"with a value of the wrong type", "is damaged", replacing(`"created":true`, `"created":"yes"`)},
		{"with a broken resource ID", "is not a cluster's resource ID", replacing("/subscriptions/", "/")},
		{
			"from a newer format", "until a newer aksflow runs",
			replacing(version(api.RecordVersion), version(api.RecordVersion+1)),
		},
		{
			"copied from another config",
			"was copied from " + rig.Namespace + "/",
			func(_, neighbours string) string { return neighbours },
		},
	} {
		parts = append(parts, part{test.name, func(t *testing.T, _ func()) {
			c, neighbour := env.ActiveCluster(t), env.ActiveCluster(t)
			sound := storedRecord(c)
			spoilt := test.spoil(sound, storedRecord(neighbour))
			c.Annotate(api.AnnotationRecord, spoilt)
			c.Edit(dropPool)
			waitStopped(t, c, test.says, lacksNp2)
			rig.Eventually(t, func() error {
				view := c.Management()
				return rig.Unless(view.Error && strings.Contains(view.Message, test.says), "Rancher shows %+v", view.Dashboard)
			})
			c.Delete()
			waitStopped(t, c, test.says, func(config *api.AKSClusterConfig) bool { return config.DeletionTimestamp != nil })

			// This also gives the operator every chance to do harm.
			neighbour.Edit(dropPool)
			neighbour.WaitSettled()
			neighbour.ExpectWrites("DeletePool np2")
			c.ExpectWrites()
			if got := storedRecord(c); got != spoilt {
				t.Errorf("the record was rewritten as %s", got)
			}

			c.Annotate(api.AnnotationRecord, sound)
			deletion.expectDone(t, c)
		}})
	}
	sideBySide(t, parts)
}

func TestARecordDamagedDuringARunStopsItBeforeTheNextWrite(t *testing.T) {
	env := rig.Shared(t, rig.Rancher215)
	c := longEdit.setUp(t, env)
	hold := c.Hold(emulator.PutCluster, "")
	longEdit.ask(c)
	c.WaitHit(hold)
	sound := storedRecord(c)
	c.Annotate(api.AnnotationRecord, sound[:len(sound)/2])
	hold.Remove()

	rig.Eventually(t, func() error {
		run, err := env.Temporal.Client.DescribeWorkflow(t.Context(), c.WorkflowID(), "")
		if err != nil {
			return err
		}
		return rig.Unless(run.Status == enums.WORKFLOW_EXECUTION_STATUS_FAILED, "the run is %s", run.Status)
	})
	waitStopped(t, c, "is damaged", lacksNp2)
	expectAccepted(t, c, "PatchTags", "PutCluster")

	c.Annotate(api.AnnotationRecord, sound)
	longEdit.expectDone(t, c)
}
