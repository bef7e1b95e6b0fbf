package inputs_test

import (
	"context"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/policy"
)

func TestAMistypedAnnotationLetsGoOfAClusterOnlyIfAnotherAnnotationSaysSo(t *testing.T) {
	t.Parallel()
	const mistyped = "aksflow.io/deleton"
	for _, c := range []struct {
		name, annotated, byDefault string
		refused                    bool
	}{
		{name: "nothing else is said", byDefault: "delete", refused: true},
		{name: "only the default lets go", byDefault: "orphan", refused: true},
		{name: "the annotation lets go", annotated: "orphan", byDefault: "protect"},
		{name: "the annotation lets go, as a person typed it", annotated: " Orphan\n", byDefault: "delete"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			object := &api.AKSClusterConfig{Status: api.Status{Phase: api.PhaseActive}}
			object.DeletionTimestamp, object.Annotations = new(metav1.Now()), map[string]string{mistyped: "delete"}
			if c.annotated != "" {
				object.Annotations[api.AnnotationDeletion] = c.annotated
			}
			config, err := configs.Open(object)
			if err != nil {
				t.Fatal(err)
			}
			s := &inputs.Planner{Lookup: alone{}, Defaults: policy.Defaults{api.AnnotationDeletion: c.byDefault}}
			result, err := s.Plan(t.Context(), config)
			if refused := err != nil && strings.Contains(err.Error(), mistyped); refused != c.refused || !result.Empty() {
				t.Errorf("got the plan %+v and the error %v, want no step and refused=%t", result.Plan, err, c.refused)
			}
		})
	}
}

// alone is the [inputs.Lookup] of a config that has nothing around it.
type alone struct{ inputs.Lookup }

func (alone) Departure(context.Context, *api.AKSClusterConfig) (api.Departure, error) {
	return api.Departure{}, nil
}

func (alone) Namesakes(context.Context, *api.AKSClusterConfig) ([]*configs.Config, error) {
	return nil, nil
}
