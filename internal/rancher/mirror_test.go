package rancher

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestOurConditionGoesFirstAndIsWrittenOnlyWhenItDiffers(t *testing.T) {
	t.Parallel()
	step := progress{conditionType: updating, message: "step 2"}
	restore := progress{conditionType: updating, message: "step 2", restore: true}
	for name, tc := range map[string]struct {
		progress progress
		// Each condition is type/status/message. Want is nil for no write.
		have, want []string
	}{
		"it is put before Rancher's": {
			step, []string{"Updated/Unknown/"}, []string{"Updating/Unknown/step 2", "Updated/Unknown/"},
		},
		"it is moved back to the front": {
			step,
			[]string{"Updated/Unknown/", "Updating/Unknown/step 2"},
			[]string{"Updating/Unknown/step 2", "Updated/Unknown/"},
		},
		"a new step replaces the last": {
			step, []string{"Updating/Unknown/step 1"}, []string{"Updating/Unknown/step 2"},
		},
		"the same step is not written":     {step, []string{"Updating/Unknown/step 2", "Updated/Unknown/"}, nil},
		"restoring keeps a newer step":     {restore, []string{"Updating/Unknown/step 3"}, nil},
		"restoring revives a finished one": {restore, []string{"Updating/True/"}, []string{"Updating/Unknown/step 2"}},
		"the other type of ours is closed": {
			step, []string{"NodesCreated/Unknown/step 1"}, []string{"Updating/Unknown/step 2", "NodesCreated/True/"},
		},
		"the end is True, not a removal": {
			progress{},
			[]string{"Updating/Unknown/step 2", "Updated/False/no"},
			[]string{"Updating/True/", "Updated/False/no"},
		},
		"a failure wakes Rancher": {
			progress{conditionType: updating, failed: true},
			[]string{"Updated/True/"},
			[]string{"Updated/True/", "Updating/True/"},
		},
		"also after an earlier update": {
			progress{conditionType: updating, failed: true}, []string{"Updating/True/"}, []string{"Updating/True/"},
		},
		"a finished one is left":   {progress{}, []string{"Updating/True/"}, nil},
		"nothing is added at rest": {progress{}, []string{"Updated/True/"}, nil},
	} {
		var have []any
		for _, c := range tc.have {
			parts := strings.Split(c, "/")
			have = append(have, map[string]any{"type": parts[0], "status": parts[1], "reason": "Done", "message": parts[2]})
		}
		conditions, changed := tc.progress.apply(&unstructured.Unstructured{
			Object: map[string]any{"status": map[string]any{"conditions": have}},
		})
		var got []string
		for _, c := range conditions {
			if c := c.(map[string]any); changed {
				got = append(got, c["type"].(string)+"/"+c["status"].(string)+"/"+c["message"].(string))
			}
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
