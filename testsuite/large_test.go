package testsuite

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// traffic counts what the workers ask of Kubernetes.
type traffic struct{ conflicts, lists atomic.Int64 }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (tr *traffic) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if query := r.URL.Query(); strings.HasSuffix(r.URL.Path, "/aksclusterconfigs") && !query.Has("watch") &&
			!query.Has("limit") {
			tr.lists.Add(1)
		}
		resp, err := next.RoundTrip(r)
		if err == nil && resp.StatusCode == http.StatusConflict {
			tr.conflicts.Add(1)
		}
		return resp, err
	})
}

// withPools gives the example that many pools, each with labels whose values come from value.
func withPools(spec *api.Spec, pools, labels int, value func() string) {
	for i := len(spec.NodePools); i < pools; i++ {
		pool := sandbox.Pool(fmt.Sprint("pool", i), 1)
		pool.NodeLabels = map[string]string{}
		for j := range labels {
			pool.NodeLabels[fmt.Sprintf("platform.example.com/label-%d", j)] = value()
		}
		spec.NodePools = append(spec.NodePools, pool)
	}
}

// kubectlApply creates the config with the copy of itself that kubectl keeps.
func kubectlApply(t *testing.T, c *rig.Cluster, finalizers ...string) {
	t.Helper()
	config := &api.AKSClusterConfig{
		ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: c.Name, Finalizers: finalizers}, Spec: c.Spec,
	}
	applied, err := json.Marshal(config)
	rig.Must(t, err)
	config.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: string(applied)}
	rig.Must(t, c.Env.Kube.Create(t.Context(), config))
}

// These share a sandbox and take turns, since they count the workers' requests.
func TestLargeClustersAndManyImports(t *testing.T) {
	t.Parallel()
	env, seen := rig.Private(t, rig.Plain.Options()), &traffic{}
	stop := env.Operate(t, rig.Operator{Wrap: seen.wrap})

	t.Run("imports do not each list every config", func(t *testing.T) {
		var clusters []*rig.Cluster
		for range 12 {
			c := env.NewCluster(t, emulator.Settings{})
			rig.Must(t, rig.SeedExample(c.Sub, c.Spec))
			c.Spec.Imported = true
			c.Create()
			clusters = append(clusters, c)
		}
		for _, c := range clusters {
			c.WaitSettled()
		}
		// A list lasts a minute, so only a very slow machine needs a second.
		if lists := seen.lists.Load(); lists > 6 {
			t.Errorf("12 imports took %d lists", lists)
		}
	})

	t.Run("100 pools with 20 labels each are created and deleted", func(t *testing.T) {
		c := env.NewCluster(t, emulator.Settings{})
		withPools(&c.Spec, 100, 20, func() string { return "team-" + rand.Text()[:12] })
		kubectlApply(t, c)
		c.WaitSettled()
		c.Delete()
		c.WaitGone()
		c.ExpectWrites("PutResourceGroup", "PutCluster", "DeleteCluster")
	})

	t.Run("a config past the limit is refused before any write, and can be deleted", func(t *testing.T) {
		c := env.NewCluster(t, emulator.Settings{})
		withPools(&c.Spec, 100, 25, func() string { return rand.Text() + rand.Text() })
		kubectlApply(t, c, api.Finalizer)
		rig.Eventually(t, func() error {
			config := c.Config()
			return rig.Unless(config != nil && strings.Contains(config.Status.FailureMessage, "Kubernetes allows 256 KiB"),
				"the config is not refused")
		})
		c.Overwrite(func(config *api.AKSClusterConfig) {
			config.Annotations["filler"] = ""
			used := 0
			for name, value := range config.Annotations {
				used += len(name) + len(value)
			}
			config.Annotations["filler"] = strings.Repeat("x", 256<<10-used)
		})
		c.Delete()
		c.WaitGone()
		c.ExpectWrites()
	})

	t.Run("scaling many pools on two workers takes few conflicts", func(t *testing.T) {
		const pools = 40
		defer env.Operate(t, rig.Operator{NoStarter: true, Wrap: seen.wrap})()
		c := env.ActiveCluster(t, func(c *rig.Cluster) { withPools(&c.Spec, pools, 0, nil) })
		seen.conflicts.Store(0)
		c.Edit(func(spec *api.Spec) {
			for i := range spec.NodePools {
				spec.NodePools[i].Count = new(int64(3))
			}
		})
		c.WaitSettled()
		if conflicts, writes := seen.conflicts.Load(), len(c.Writes()); writes != pools || conflicts > 3*pools {
			t.Errorf("%d writes to Azure took %d conflicts", writes, conflicts)
		}
		t.Logf("%d conflicts", seen.conflicts.Load())
	})

	t.Run("with no starter to remember the record, an old copy is still planned and says what it keeps",
		func(t *testing.T) {
			copied, replaced := env.ActiveCluster(t), env.ActiveCluster(t)
			saved := copied.Config().DeepCopy()
			copied.Edit(func(spec *api.Spec) {
				withPools(spec, 3, 0, nil)
				scale("np2", 5)(spec)
			})
			copied.WaitSettled()
			stop()
			copied.Forget()
			copied.Overwrite(func(config *api.AKSClusterConfig) {
				config.Annotations, config.Spec = saved.Annotations, saved.Spec
			})
			replaced.Overwrite(func(config *api.AKSClusterConfig) {
				config.Annotations = nil
				rig.DropPool(&config.Spec, "np2")
			})
			env.Operate(t, rig.Operator{})
			for c, kept := range map[*rig.Cluster]string{copied: "node pool [pool2]", replaced: "node pool [np2]"} {
				rig.ExpectText(t, strings.Join(c.WaitEnd(api.OutcomeSettled).Record.Report.Drift, "; "),
					"was removed or replaced", kept)
			}
			copied.ExpectWrites()
			replaced.ExpectWrites()
		})
}
