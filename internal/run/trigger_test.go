package run

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

func TestARunNamesWhatAPersonDid(t *testing.T) {
	t.Parallel()
	type annotations = map[string]string
	for _, c := range []struct {
		want        string
		before, now annotations
		// edit changes the spec as well, and undigested is an attempt that kept only its fingerprint.
		edit, undigested bool
	}{
		{want: "the config was edited", edit: true, now: annotations{api.AnnotationRetry: "1"}},
		{want: "a retry", before: annotations{api.AnnotationRetry: "1"}, now: annotations{api.AnnotationRetry: "2"}},
		{want: "a pause", now: annotations{api.AnnotationPaused: "true"}},
		{want: "the end of a pause", before: annotations{api.AnnotationPaused: "true"}},
		{
			want:   "an approval",
			before: annotations{api.AnnotationRetry: "1"},
			now:    annotations{api.AnnotationRetry: "1", api.AnnotationApprove: "abc"},
		},
		{
			want:   "an approval that overrides the window",
			before: annotations{api.AnnotationApprove: "abc"},
			now:    annotations{api.AnnotationApprove: "abc:now"},
		},
		{want: "a withdrawn approval", before: annotations{api.AnnotationApprove: "abc"}},
		{
			want: "a changed policy and a retry",
			now:  annotations{api.AnnotationRotation: "allow", "aksflow.io/_x_": "y", api.AnnotationRetry: "1"},
		},
		{want: "an annotation changed", undigested: true, now: annotations{api.AnnotationPaused: "true"}},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			object := &api.AKSClusterConfig{Status: api.Status{Phase: api.PhaseActive}}
			object.Annotations = c.before
			config, err := configs.Open(object)
			if err != nil {
				t.Fatal(err)
			}
			begin(config, "run", "run", nil, noon)
			if c.undigested {
				config.Record.Attempt = api.Attempt{Fingerprint: config.Fingerprint, Outcome: api.OutcomeSettled}
			}
			if config.Annotations = c.now; c.edit {
				config.Spec.KubernetesVersion = "1.33"
			}
			if got := whatChanged(config); got != c.want {
				t.Errorf("got %q", got)
			}
		})
	}
}
