package steps_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// makeValid bends a random spec until Azure's rules allow it, so that any refusal is a fault.
func (l *life) makeValid() {
	c := l.cluster()
	if l.spec.NodePools != nil || c.Name == "" {
		l.keepASystemPool(c)
	}
	l.keepVersionsInStep(c)
	// An import has no earlier spec, so a difference in a fixed setting is drift, not an edit.
	for i, p := range l.spec.NodePools {
		if live, exists := c.Pool(p.Name); exists && l.spec.Imported && l.record.Settled == nil {
			p, fixed := &l.spec.NodePools[i], listing(live)
			p.VMSize, p.OSDiskSizeGB, p.OSDiskType, p.MaxPods, p.AvailabilityZones = fixed.VMSize, fixed.OSDiskSizeGB,
				fixed.OSDiskType, fixed.MaxPods, nil
		}
	}
}

func (l *life) keepASystemPool(c emulator.Cluster) {
	s := &l.spec
	for i := range s.NodePools {
		p := &s.NodePools[i]
		live, _ := carrier(c, p.Name)
		if live.Spot {
			p.MaxSurge = ""
		}
		if !l.mayBeSystem(c, p.Name) {
			p.Mode = api.ModeUser
		}
	}
	if !slices.ContainsFunc(s.NodePools, func(p api.NodePool) bool { return p.Mode == api.ModeSystem }) {
		i := slices.IndexFunc(s.NodePools, func(p api.NodePool) bool { return l.mayBeSystem(c, p.Name) })
		if i < 0 {
			i, s.NodePools = len(s.NodePools), append(s.NodePools, newPool(fmt.Sprint("sys", len(l.Writes()))))
		}
		s.NodePools[i].Mode = api.ModeSystem
	}
	for i := range s.NodePools {
		if p := &s.NodePools[i]; p.Mode == api.ModeSystem {
			p.Count = new(max(*p.Count, 1))
			if p.MinCount != nil {
				p.MinCount = new(max(*p.MinCount, 1))
			}
			if _, owned := l.owned["pool/"+p.Name+"/taint/dedicated"]; owned || p.NodeTaints != nil {
				p.NodeTaints = slices.DeleteFunc(append([]string{}, p.NodeTaints...),
					func(taint string) bool { return taint == hardTaint })
			}
		}
	}
}

func (l *life) mayBeSystem(c emulator.Cluster, pool string) bool {
	_, owned := l.owned["pool/"+pool+"/taint/dedicated"]
	return !slices.ContainsFunc(c.Pools, func(p emulator.Pool) bool {
		return strings.TrimSuffix(p.Name, "tmp") == pool && (p.Spot || !owned && slices.Contains(p.NodeTaints, hardTaint))
	})
}

func (l *life) keepVersionsInStep(c emulator.Cluster) {
	s := &l.spec
	base := cmp.Or(l.record.Settled, l.record.Origin, &api.Spec{})
	live := target(c.Version, c.CurrentVersion)
	if c.Name == "" {
		s.KubernetesVersion = cmp.Or(s.KubernetesVersion, "1.31.8")
	}
	// The pools that have no version in the spec hold the control plane back.
	for _, p := range c.Pools {
		i := slices.Index(names(*s), strings.TrimSuffix(p.Name, "tmp"))
		if ceiling := minor(p.CurrentVersion) + 3; (i < 0 || s.NodePools[i].OrchestratorVersion == "") &&
			minor(s.KubernetesVersion) > ceiling {
			s.KubernetesVersion = fmt.Sprintf("1.%d.0", ceiling)
		}
	}
	// Taking back a version that an open update has written is an edit too.
	if s.KubernetesVersion != "" && (s.KubernetesVersion != base.KubernetesVersion || !l.settled) &&
		older(s.KubernetesVersion, live) {
		s.KubernetesVersion = live
	}
	end := live
	if c.Name == "" || older(live, s.KubernetesVersion) {
		end = target(s.KubernetesVersion, "")
	}
	asOne := end != c.CurrentVersion && (l.onChannel() || !slices.Contains(offered, c.CurrentVersion))

	for i := range s.NodePools {
		p := &s.NodePools[i]
		had, exists := carrier(c, p.Name)
		at, want := target(had.Version, had.CurrentVersion), p.OrchestratorVersion
		j := slices.Index(names(*base), p.Name)
		drift := l.settled && exists && had.State == "Succeeded" && j >= 0 && base.NodePools[j].OrchestratorVersion == want
		switch {
		case exists && at != end && !slices.Contains(offered, at):
			p.OrchestratorVersion = end
		case want == "":
		case asOne && !had.Spot, older(end, want), minor(end)-minor(want) > 3, c.Name == "":
			p.OrchestratorVersion = end
		case older(want, at) && !drift:
			p.OrchestratorVersion = at
		}
	}
}
