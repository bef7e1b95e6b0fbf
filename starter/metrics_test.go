package starter

import (
	"testing"

	"github.com/aksflow/aksflow/api"
)

func TestOnlyAChangedConfigIsReadForTheGauges(t *testing.T) {
	t.Parallel()
	fleet := make([]api.AKSClusterConfig, 1)
	var counted gauges
	for _, step := range []struct {
		what, version, record string
		want                  api.Outcome
	}{
		{"a damaged record", "1", "{", api.OutcomeRefused},
		{"the same version", "1", `{"version":1,"config":"/"}`, api.OutcomeRefused},
		{"a new version that no run has taken up", "2", `{"version":1,"config":"/"}`, api.OutcomeRunning},
	} {
		fleet[0].ResourceVersion = step.version
		fleet[0].Annotations = map[string]string{api.AnnotationRecord: step.record}
		counted = counted.next(fleet)
		if len(counted) != 1 || counted[configVersion{resourceVersion: step.version}].State != step.want {
			t.Errorf("%s gives %+v, want one cluster that is %s", step.what, counted, step.want)
		}
	}
}
