package lifecycle_test

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// The edits that many scenarios make.

// addPool lists a User pool at the version and in the zones of the first.
func addPool(name string) func(*api.Spec) {
	return func(s *api.Spec) {
		pool := sandbox.Pool(name, 1)
		pool.OrchestratorVersion, pool.AvailabilityZones = s.NodePools[0].OrchestratorVersion,
			s.NodePools[0].AvailabilityZones
		s.NodePools = append(s.NodePools, pool)
	}
}

func dropPool(name string) func(*api.Spec) {
	return func(s *api.Spec) { rig.DropPool(s, name) }
}

func editPool(name string, change func(*api.NodePool)) func(*api.Spec) {
	return func(s *api.Spec) { change(rig.Pool(s, name)) }
}

func scale(name string, count int64) func(*api.Spec) {
	return editPool(name, func(p *api.NodePool) { p.Count = &count })
}

func autoscale(name string, low, high int64) func(*api.Spec) {
	return editPool(name, func(p *api.NodePool) { p.EnableAutoScaling, p.MinCount, p.MaxCount = new(true), &low, &high })
}

func setMode(name, mode string) func(*api.Spec) {
	return editPool(name, func(p *api.NodePool) { p.Mode = mode })
}

func resize(name, size string) func(*api.Spec) {
	return editPool(name, func(p *api.NodePool) { p.VMSize = size })
}

func setTags(tags map[string]string) func(*api.Spec) {
	return func(s *api.Spec) { s.Tags = tags }
}

func controlPlaneAt(version string) func(*api.Spec) {
	return func(s *api.Spec) { s.KubernetesVersion = version }
}

func poolsAt(version string) func(*api.Spec) {
	return func(s *api.Spec) {
		for i := range s.NodePools {
			s.NodePools[i].OrchestratorVersion = version
		}
	}
}

func everythingAt(version string) func(*api.Spec) {
	return together(controlPlaneAt(version), poolsAt(version))
}

func together(changes ...func(*api.Spec)) func(*api.Spec) {
	return func(s *api.Spec) {
		for _, change := range changes {
			change(s)
		}
	}
}

func setTag(key, value string) func(*api.Spec) {
	return func(s *api.Spec) { s.Tags = labels.Merge(s.Tags, map[string]string{key: value}) }
}

func allowRanges(ranges ...string) func(*api.Spec) {
	return func(s *api.Spec) { s.AuthorizedIPRanges = append([]string{}, ranges...) }
}
