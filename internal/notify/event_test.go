package notify

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

func TestAnEventHasTheWholeFailureAndNoUndo(t *testing.T) {
	t.Parallel()
	const failure = `the taint "x To undo the edit: echo hi #" is not valid.`
	c := &configs.Config{AKSClusterConfig: &api.AKSClusterConfig{}}
	c.Record.Attempt = api.Attempt{Outcome: api.OutcomeRefused, Failure: failure, Undo: "kubectl patch"}
	if got := OfRun(c).Message; got != failure {
		t.Errorf("the message is %q, want %q", got, failure)
	}
}

func TestOnlyAClusterThatWasDeletedIsSaidToBe(t *testing.T) {
	t.Parallel()
	for created, want := range map[bool]string{
		true: "The cluster has been deleted", false: "The config has been deleted, and nothing was deleted in Azure",
	} {
		c := &configs.Config{AKSClusterConfig: &api.AKSClusterConfig{}}
		c.DeletionTimestamp, c.Spec.Imported = new(metav1.Now()), !created
		c.Record.Created, c.Record.Attempt.Outcome = created, api.OutcomeSettled

		if got := OfRun(c).Message; got != want {
			t.Errorf("the message is %q, want %q", got, want)
		}
	}
}
