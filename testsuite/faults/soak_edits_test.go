package faults_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var (
	// userPools come and go. The System pool np1 stays.
	userPools = []string{"np2", "np3", "np4"}
	// versions end three minor versions above the first, so that no pool is ever too far behind.
	versions = []string{
		"1.29.0", "1.29.7", "1.29.15", "1.30.0", "1.30.6", "1.30.14", "1.31.0", "1.31.8", "1.31.13", "1.32.0",
		"1.32.7", "1.32.9",
	}
)

// randomEdit returns a change that keeps any spec of the soak valid, and its name.
// All its choices are made here, since a conflict has it applied again.
func randomEdit(random *rand.Rand) (string, func(*api.Spec)) {
	n, on := 1+random.IntN(3), pick(random, false, true)
	user := pick(random, userPools...)
	either := pick(random, "np1", user)
	key := pick(random, "team", "stage")
	size := pick(random, "Standard_DS2_v2", "Standard_D4s_v3")

	type edit struct {
		name   string
		change func(*api.Spec)
	}
	chosen := pick(random,
		edit{fmt.Sprint("tag ", key, " ", on, n), func(s *api.Spec) { s.Tags = toggled(s.Tags, key, n, on) }},
		edit{fmt.Sprint("routing ", on), func(s *api.Spec) { s.HTTPApplicationRouting = &on }},
		edit{fmt.Sprint("monitoring ", on), func(s *api.Spec) { s.Monitoring = &on }},
		edit{fmt.Sprint("ranges ", n-1), func(s *api.Spec) {
			s.AuthorizedIPRanges = []string{"192.0.2.0/24", "203.0.113.0/24"}[:n-1]
		}},
		edit{fmt.Sprint("raise the version by ", n), func(s *api.Spec) {
			s.KubernetesVersion = versions[min(slices.Index(versions, s.KubernetesVersion)+n, len(versions)-1)]
		}},
		edit{"add " + user + " " + size, addUserPool(user, n, size)},
		edit{"drop " + user, func(s *api.Spec) { rig.DropPool(s, user) }},
		edit{
			fmt.Sprint("scale ", user, " ", n), onPool(user, func(_ *api.Spec, p *api.NodePool) { p.Count = new(int64(n)) }),
		},
		edit{"resize " + user + " " + size, onPool(user, func(_ *api.Spec, p *api.NodePool) { p.VMSize = size })},
		edit{"upgrade " + either, onPool(either, func(s *api.Spec, p *api.NodePool) {
			p.OrchestratorVersion = s.KubernetesVersion
		})},
		edit{fmt.Sprint("label ", either, " ", key, " ", on, n), onPool(either, func(_ *api.Spec, p *api.NodePool) {
			p.NodeLabels = toggled(p.NodeLabels, key, n, on)
		})},
	)
	return chosen.name, chosen.change
}

// addUserPool lists a pool unless the spec has it.
func addUserPool(name string, count int, size string) func(*api.Spec) {
	return func(s *api.Spec) {
		if !lists(s, name) {
			pool := sandbox.Pool(name, int64(count))
			pool.OrchestratorVersion, pool.VMSize = s.KubernetesVersion, size
			s.NodePools = append(s.NodePools, pool)
		}
	}
}

func lists(spec *api.Spec, pool string) bool {
	return slices.ContainsFunc(spec.NodePools, func(p api.NodePool) bool { return p.Name == pool })
}

// onPool changes a pool if the spec has it.
func onPool(name string, change func(*api.Spec, *api.NodePool)) func(*api.Spec) {
	return func(spec *api.Spec) {
		if lists(spec, name) {
			change(spec, rig.Pool(spec, name))
		}
	}
}

// toggled returns entries with a key set or removed.
func toggled(entries map[string]string, key string, value int, set bool) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	if delete(entries, key); set {
		entries[key] = fmt.Sprint("v", value)
	}
	return entries
}
