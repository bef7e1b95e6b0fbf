package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
)

// windowIn returns a daily window of two hours, which opens at the full hour before that much time has passed.
func windowIn(wait time.Duration) string {
	return fmt.Sprintf("0 %d * * * for 2h in UTC", time.Now().UTC().Add(wait).Hour())
}

func TestAChangeOfTwoObjectsIsWrittenInASafeOrder(t *testing.T) {
	t.Parallel()
	open, closed := windowIn(0), windowIn(12*time.Hour)
	for name, test := range map[string]struct {
		before, after state
		want          []string
	}{
		"a safeguard is tightened before the spec, and another is loosened after it": {
			before: state{onConfig: annotations{api.AnnotationApproval: "required"}},
			after:  state{onConfig: annotations{api.AnnotationDeletion: "protect"}},
			want:   []string{"deletion", "spec", "approval"},
		},
		"a safeguard in Rancher is not loosened together with the spec, which reaches the config later": {
			before: state{onRancher: annotations{api.AnnotationApproval: "required"}},
			want:   []string{"spec", "approval"},
		},
		"one in Rancher is tightened before the config's settings are edited": {
			after: state{
				onConfig:  annotations{api.AnnotationSettings: "cluster: {sku: {tier: Standard}}"},
				onRancher: annotations{api.AnnotationApproval: "required"},
			},
			want: []string{"approval", "settings", "spec"},
		},
		"a request in Rancher goes with the spec": {
			after: state{onRancher: annotations{api.AnnotationNodeImage: "now"}},
			want:  []string{"node-image spec"},
		},
		"a window that moves away from now comes first": {
			before: state{onConfig: annotations{api.AnnotationWindow: open}},
			after:  state{onConfig: annotations{api.AnnotationWindow: closed}},
			want:   []string{"window", "spec"},
		},
		"a window that moves to now comes last": {
			before: state{onConfig: annotations{api.AnnotationWindow: closed}},
			after:  state{onConfig: annotations{api.AnnotationWindow: open}},
			want:   []string{"spec", "window"},
		},
		"two changes that loosen only together do not both come first": {
			before: state{
				onConfig:  annotations{api.AnnotationApproval: "required"},
				onRancher: annotations{api.AnnotationApproval: "required"},
			},
			after: state{
				onConfig:  annotations{api.AnnotationTrustRancher: "none"},
				onRancher: annotations{api.AnnotationApproval: "required"},
			},
			want: []string{"approval", "spec", "trust-rancher"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := writesBetween(test.before, test.after); !slices.Equal(got, test.want) {
				t.Errorf("the writes are %q, want %q", got, test.want)
			}
		})
	}
}

// writesBetween names what each write changes, for a cluster in Rancher whose spec is edited too.
func writesBetween(before, after state) (writes []string) {
	config := &configs.Config{AKSClusterConfig: &api.AKSClusterConfig{}, Cluster: &rancher.Owned{}}
	config.Annotations = before.onConfig
	config.Inherit(before.onRancher)
	p := &Proposal{config: config, before: stateOf(config)}
	p.after = state{Spec: api.Spec{KubernetesVersion: "1.33"}, onConfig: annotations{}, onRancher: annotations{}}
	maps.Copy(p.after.onConfig, after.onConfig)
	maps.Copy(p.after.onRancher, after.onRancher)

	from := p.before
	for _, to := range p.stages() {
		changed := slices.Sorted(maps.Keys(from.patchTo(to)))
		if !from.sameSpec(to) {
			changed = append(changed, "spec")
		}
		writes = append(writes, strings.ReplaceAll(strings.Join(changed, " "), api.AnnotationPrefix, ""))
		from = to
	}
	return writes
}
