package plan

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

// nodes are those of one pool.
type nodes struct {
	count int64
	size  string
	spot  bool
	// ephemeral says that the pool is to be created with such an OS disk.
	ephemeral bool
	zones     []string
	// subnet is "" in a network that Azure manages. Each node takes that many addresses of it.
	subnet    string
	addresses int64
	// surge is the pool's maxSurge, or "0" if its upgrade may do without extra nodes.
	surge string
	// batch is the number or percentage of its nodes that an upgrade drains at once.
	batch string
	// soak is the wait after each batch, and drainTimeout the longest that one may take.
	soak, drainTimeout time.Duration
}

func (n nodes) times(count int64) nodes {
	n.count = count
	return n
}

// share reads a number or a percentage of the nodes, which is one if it is not set.
func (n nodes) share(amount string) int64 {
	digits, percent := strings.CutSuffix(cmp.Or(amount, "1"), "%")
	share, _ := strconv.ParseInt(digits, 10, 64) // What cannot be read counts as none.
	if percent {
		return (n.count*share + 99) / 100
	}
	return share
}

// extra returns the fewest extra nodes with which Azure rolls the pool at that version.
func (n nodes) extra(v aks.Version) int64 {
	surge := n.share(n.surge)
	if !v.Below(aks.Version{Major: 1, Minor: 35, Patch: aks.AnyPatch}) {
		surge = min(surge, 1) // From there on, Azure falls back to one node.
	}
	if n.spot {
		return 0
	}
	return min(surge, n.count)
}

// footprint follows the pools through a plan.
type footprint struct {
	pools map[string]nodes
	// podsInSubnet says that each node also reserves addresses for its pods.
	podsInSubnet bool
	versions     map[string]aks.Version
}

// clusterOrSpec returns the cluster as Azure has it or, if it is new, as the spec does.
func (sit *situation) clusterOrSpec() *aks.Cluster {
	return cmp.Or(sit.Observed, &aks.Cluster{Spec: sit.spec})
}

func (sit *situation) footprint() *footprint {
	live := sit.clusterOrSpec()
	f := &footprint{
		pools: map[string]nodes{}, versions: map[string]aks.Version{},
		podsInSubnet: live.NetworkPlugin == "azure" && !live.Overlay && !wantsOverlay(sit.Policy.Settings.Cluster()),
	}
	for _, pool := range live.Pools {
		n := f.withEdit(nodes{}, aks.PoolEdit{NodePool: pool.NodePool, Spot: pool.Spot, PodSubnetID: pool.PodSubnetID})
		n.batch, n.soak, n.drainTimeout = cmp.Or(pool.MaxUnavailable, n.batch), pool.NodeSoak, pool.DrainTimeout
		// A pool in the middle of something has an unknown part of its nodes already.
		if pool.MaxUnavailable != "" || pool.State != aks.Succeeded {
			n.surge = "0"
		}
		if pool.Stopped {
			n.count = 0
		}
		f.pools[pool.Name], f.versions[pool.Name] = n, pool.Version()
	}
	return f
}

func (f *footprint) withEdit(n nodes, edit aks.PoolEdit) nodes {
	n.count = max(ptr.Deref(edit.Count, n.count), ptr.Deref(edit.MinCount, 0))
	n.size, n.subnet, n.spot = cmp.Or(edit.VMSize, n.size), cmp.Or(edit.VnetSubnetID, n.subnet), edit.MakesSpot(n.spot)
	n.ephemeral = edit.OSDiskType == aks.Ephemeral
	n.batch = cmp.Or(edit.MaxSurge, n.batch)
	if n.surge != "0" {
		n.surge = cmp.Or(edit.MaxSurge, n.surge)
	}
	if edit.AvailabilityZones != nil {
		n.zones = edit.AvailabilityZones
	}
	if f.podsInSubnet && edit.PodSubnetID+edit.Settings.Text("podSubnetID") == "" && edit.MaxPods != nil &&
		n.addresses != 1 {
		n.addresses = 1 + *edit.MaxPods
	}
	n.addresses = max(n.addresses, 1)
	return n
}

// demand is what a step does to the number of nodes. A negative count gives some back.
type demand struct {
	lasting, meanwhile []nodes
	// newPools are those that the step creates.
	newPools []nodes
}

// apply moves the footprint past a step.
func (f *footprint) apply(s *Step) (d demand) {
	name := s.Pool.Name
	before := f.pools[name]
	switch s.Kind {
	case CreateCluster:
		for _, pool := range s.Create.NodePools {
			d.newPools = append(d.newPools,
				f.withEdit(nodes{}, aks.PoolEdit{NodePool: pool, Settings: s.FirstPools[pool.Name]}))
		}
		d.lasting = d.newPools
	case AddPool:
		f.pools[name] = f.withEdit(f.pools[s.Pool.CopyOf], s.Pool)
		d.newPools, d.lasting = []nodes{f.pools[name]}, []nodes{f.pools[name], before.times(-before.count)}
	case UpdatePool:
		f.pools[name] = f.withEdit(before, s.Pool)
		d.lasting = []nodes{before.times(f.pools[name].count - before.count)}
		if slices.ContainsFunc(s.Pool.Settings, rollingProperty) {
			d.meanwhile = []nodes{before.times(before.extra(f.versions[name]))}
		}
	case DeletePool:
		delete(f.pools, name)
		d.lasting = []nodes{before.times(-before.count)}
	case UpgradePool, UpgradeNodeImage, RollBackPool:
		d.meanwhile = []nodes{
			before.times(before.extra(cmp.Or(aks.VersionOf(s.Pool.OrchestratorVersion), f.versions[name]))),
		}
	case UpgradeControlPlane:
		for _, pool := range collect.Keys(f.pools) {
			if n := f.pools[pool]; s.Cluster.WithPools {
				d.meanwhile = append(d.meanwhile, n.times(n.extra(aks.VersionOf(s.Cluster.Version))))
			}
		}
	}
	return d
}

// load is what some steps ask of Azure.
type load struct {
	steps    []*Step
	newPools []nodes
	// during has, for each stage, all the nodes that have come or gone while it runs.
	during [][]nodes
	// need says which facts it takes to judge that.
	need aks.FactNeed
}

func (sit *situation) loadOf(all stages) load {
	l, f := load{steps: slices.Concat(all...)}, sit.footprint()
	var lasting []nodes
	for _, stage := range all {
		var meanwhile []nodes
		for _, step := range stage {
			d := f.apply(step)
			lasting, meanwhile = append(lasting, d.lasting...), append(meanwhile, d.meanwhile...)
			l.newPools = append(l.newPools, d.newPools...)
		}
		l.during = append(l.during, slices.Concat(lasting, meanwhile))
		l.need.Locks = l.need.Locks || meanwhile != nil
	}
	added := keep(slices.Concat(l.during...), func(n nodes) bool { return n.count > 0 })
	for _, n := range keep(added, func(n nodes) bool { return n.subnet != "" }) {
		l.need.Networks = collect.Union(l.need.Networks, []string{path.Dir(path.Dir(n.subnet))})
	}
	l.need.Nodes = len(added)+len(l.newPools) > 0
	l.need.Sizes = slices.ContainsFunc(lasting, func(n nodes) bool { return n.count != 0 })
	l.need.Locks = l.need.Locks || len(added) > 0
	l.need.Rights = l.need.Locks || slices.ContainsFunc(l.steps, func(s *Step) bool { return s.Kind.Renewal() != nil })
	return l
}

// peaks returns the highest that each sum gets during any stage.
func (l load) peaks(add func(sums map[string]int64, n nodes)) map[string]int64 {
	peaks := map[string]int64{}
	for _, changes := range l.during {
		sums := map[string]int64{}
		for _, n := range changes {
			add(sums, n)
		}
		for name, sum := range sums {
			peaks[name] = max(peaks[name], sum)
		}
	}
	return peaks
}
