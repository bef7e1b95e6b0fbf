package configs_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

func TestAFailureOfAnEarlierReleaseIsNotShownWithTheUndoOfTheRunBefore(t *testing.T) {
	t.Parallel()
	for runID, want := range map[string]string{"ours": "kubectl patch", "the earlier release's": ""} {
		object := &api.AKSClusterConfig{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "c-1"}}
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, api.AnnotationRecord, fmt.Sprintf(`{"version":1,"config":"ns/c-1",
			"attempt":{"runId":%q,"outcome":"refused","failure":"no","undo":"kubectl patch","partsOf":"ours"}}`, runID))
		c, err := configs.Open(object)
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Record.Attempt.Undo; got != want {
			t.Errorf("after the run %q the undo is %q, want %q", runID, got, want)
		}
	}
}
