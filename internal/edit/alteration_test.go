package edit

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
)

// Configs have these entries from earlier releases, and a worker of one of those may read what this one writes.
func TestEveryStoredAlterationOpensAndIsWrittenAsItWas(t *testing.T) {
	t.Parallel()
	for field, stored := range map[api.Field]string{
		"kubernetesVersion":                  `{"kind":"kubernetesVersion","before":"1.29.0","after":"1.30"}`,
		"tags.Cost.Center":                   `{"kind":"tag","key":"Cost.Center","before":"1","after":"","restore":"2"}`,
		"authorizedIpRanges.192.0.2.0/24":    `{"kind":"authorized IP range","key":"192.0.2.0/24","after":"listed"}`,
		"nodePools.old":                      `{"kind":"node pool","key":"old","before":"listed","pool":{"name":"old"}}`,
		"nodePools.work.orchestratorVersion": `{"kind":"version of node pool","key":"work","after":"1.30"}`,
		"nodePools.work.vmSize":              `{"kind":"VM size of node pool","key":"work","after":"Standard_D4s_v5"}`,
		"nodePools.work.count":               `{"kind":"count of node pool","key":"work","before":"2","after":"5"}`,
		"annotations.aksflow.io/deletion":    `{"kind":"annotation","key":"aksflow.io/deletion","after":"protect"}`,
		"rancherAnnotations.aksflow.io/power": `{"kind":"annotation in Rancher","key":"aksflow.io/power",` +
			`"before":"stopped"}`,
	} {
		config := &api.AKSClusterConfig{}
		config.Annotations = map[string]string{AnnotationEdits: `[{"rollout":"q1","fields":[` + stored + `]}]`}
		made := editBy(config, "q1")
		if made == nil || made.Fields[0].field != field {
			t.Fatalf("%s opens as %+v, want the field %s", stored, made, field)
		}
		if written, err := json.Marshal(made); err != nil || !strings.Contains(string(written), stored) {
			t.Errorf("%s is written as %s: %v", stored, written, err)
		}
	}
}
