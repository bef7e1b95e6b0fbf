package notify

import (
	"testing"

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
