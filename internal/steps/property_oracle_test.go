package steps_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// facts is a cluster or a spec as flat paths, such as tag/team or pool/sys/count.
// A pool's own path ends in a slash, so that it prefixes all that the pool has.
type facts map[string]string

// oracle judges the emulator's true state. It shares no code with the planner.
type oracle struct {
	azure *cloud
	goal  api.Spec
	// atRest says that nothing was running or had failed when the spec was saved.
	atRest bool
	// start is the cluster when the spec was saved.
	start emulator.Cluster
	// untouched holds what no edit has asked to change since the last spec settled.
	untouched facts
	// handled is that spec, or Rancher's copy since. Drifted holds what Azure had instead when the update began.
	handled, drifted facts
	// owned holds the names that must go if the spec does not list them.
	owned facts
	// built names the pools that have nodes, and floor the nodes that each must keep.
	built map[string]bool
	floor map[string]int
	// autoscaled holds the pools that a spec of this update has had autoscale, and whose count no later one has changed.
	autoscaled map[string]bool
	judged     int
	faults     []string
}

func newOracle(c *cloud) *oracle {
	return &oracle{azure: c, owned: facts{}, built: map[string]bool{}, autoscaled: map[string]bool{}}
}

func (f facts) put(path string, value any) { f[path] = fmt.Sprint(value) }

func (f facts) drop(prefix string) {
	maps.DeleteFunc(f, func(path, _ string) bool { return strings.HasPrefix(path, prefix) })
}

func (f facts) putNames(prefix string, entries map[string]string, items []string) {
	for key, value := range entries {
		f[prefix+strings.ToLower(key)] = value
	}
	for _, item := range items {
		key, value, _ := strings.Cut(strings.TrimSuffix(item, "/32"), "=")
		f[prefix+key] = value
	}
}

func putSet[T any](f facts, path string, value *T) {
	if value != nil {
		f.put(path, *value)
	}
}

// truth leaves out versions, which may lawfully end above the spec's.
func (o *oracle) truth() facts {
	c, f := o.azure.cluster(), facts{}
	f.putNames("tag/", c.Tags, nil)
	f.putNames("range/", nil, c.AuthorizedIPRanges)
	f.put("routing", c.Addon("httpApplicationRouting").Enabled)
	f.put("monitoring", c.Addon("omsagent").Enabled)
	for _, id := range c.LogsGoTo {
		f.put("workspace", id[strings.LastIndex(id, "/")+1:])
	}
	for _, p := range c.Pools {
		at := "pool/" + p.Name + "/"
		for field, value := range map[string]any{
			"": "", "mode": p.Mode, "count": p.Count, "size": p.VMSize, "disk": p.OSDiskSizeGB, "diskType": p.OSDiskType,
			"pods": p.MaxPods, "spot": p.Spot,
			"zones": p.AvailabilityZones, "surge": p.MaxSurge, "auto": p.EnableAutoScaling, "min": p.MinCount,
			"max": p.MaxCount, "tags": p.Tags,
		} {
			f.put(at+field, value)
		}
		f.putNames(at+"label/", p.NodeLabels, nil)
		f.putNames(at+"taint/", nil, p.NodeTaints)
	}
	var doc struct {
		Properties struct {
			Future            json.RawMessage
			AgentPoolProfiles []struct {
				Name   string
				Future json.RawMessage
			}
		}
	}
	if body, ok := server.ClusterJSON(o.azure.ID, group, name); ok {
		check(json.Unmarshal(body, &doc))
	}
	f["future"] = string(doc.Properties.Future)
	for _, p := range doc.Properties.AgentPoolProfiles {
		f["pool/"+p.Name+"/future"] = string(p.Future)
	}
	return f
}

// wanted returns the names that a spec lists, and those together with its settings.
func (o *oracle) wanted(spec api.Spec) (listed, all facts) {
	listed, all = facts{}, facts{}
	listed.putNames("tag/", spec.Tags, nil)
	listed.putNames("range/", nil, spec.AuthorizedIPRanges)
	putSet(all, "routing", spec.HTTPApplicationRouting)
	putSet(all, "monitoring", spec.Monitoring)
	monitored := ptr.Deref(spec.Monitoring, o.azure.cluster().Addon("omsagent").Enabled)
	if monitored && spec.LogAnalyticsWorkspaceName != "" {
		all["workspace"] = spec.LogAnalyticsWorkspaceName
	}
	for _, p := range spec.NodePools {
		at := "pool/" + p.Name + "/"
		listed[at] = ""
		listed.putNames(at+"label/", p.NodeLabels, nil)
		listed.putNames(at+"taint/", nil, p.NodeTaints)
		all[at+"mode"], all[at+"size"], all[at+"diskType"] = p.Mode, p.VMSize, p.OSDiskType
		putSet(all, at+"disk", p.OSDiskSizeGB)
		putSet(all, at+"pods", p.MaxPods)
		putSet(all, at+"auto", p.EnableAutoScaling)
		putSet(all, at+"min", p.MinCount)
		putSet(all, at+"max", p.MaxCount)
		if !ptr.Deref(p.EnableAutoScaling, false) {
			putSet(all, at+"count", p.Count)
		}
		if p.MaxSurge != "" {
			all[at+"surge"] = p.MaxSurge
		}
		if len(p.AvailabilityZones) > 0 {
			all.put(at+"zones", slices.Sorted(slices.Values(p.AvailabilityZones)))
		}
	}
	// Azure's own label and taint are no spec's, though the refresher lists them.
	maps.DeleteFunc(listed, func(path, _ string) bool { return strings.Contains(path, "kubernetes.azure.com/") })
	maps.Copy(all, listed)
	return listed, all
}

// stated is all that a spec says, also a count that has no effect yet.
func (o *oracle) stated(spec api.Spec) facts {
	_, all := o.wanted(spec)
	for _, p := range spec.NodePools {
		putSet(all, "pool/"+p.Name+"/count", p.Count)
	}
	if spec.LogAnalyticsWorkspaceName != "" {
		all["workspace"] = spec.LogAnalyticsWorkspaceName
	}
	if spec.AuthorizedIPRanges != nil {
		all.put("ranges", slices.Sorted(slices.Values(spec.AuthorizedIPRanges)))
	}
	return all
}

// edits reports whether the goal asks for a path's value. A list of ranges is one field.
func (o *oracle) edits(path string) bool {
	stated := o.stated(o.goal)
	changed := func(path string) bool {
		now, stands := stated[path]
		was, stood := o.handled[path]
		return stands && (!stood || now != was)
	}
	switch pool, field, _ := strings.Cut(strings.TrimPrefix(path, "pool/"), "/"); {
	case strings.HasPrefix(path, "range/"):
		return changed("ranges")
	case path == "workspace":
		return changed(path) || changed("monitoring")
	case field == "min", field == "max":
		return changed(path) || changed("pool/"+pool+"/auto")
	}
	return changed(path)
}

// rest takes note of a spec and a cluster that nobody is working on.
func (o *oracle) rest(spec api.Spec) {
	o.handled, o.untouched, o.drifted = o.stated(spec), o.truth(), facts{}
	for path, want := range o.handled {
		if got, has := o.untouched[path]; !has || got != want {
			o.drifted[path] = got
		}
	}
}

// mayDiffer reports whether Azure need not have the goal's value: nobody asked for it, and Azure
// or its autoscaler had another.
func (o *oracle) mayDiffer(path string) bool {
	_, drifted := o.drifted[path]
	return !o.edits(path) && drifted ||
		strings.HasSuffix(path, "/count") && o.autoscaled[strings.TrimSuffix(path, "count")]
}

// expect takes note of a saved spec.
func (o *oracle) expect(spec api.Spec) {
	for _, p := range spec.NodePools {
		at := "pool/" + p.Name + "/"
		o.autoscaled[at] = ptr.Deref(p.EnableAutoScaling, false) ||
			o.autoscaled[at] && o.stated(o.goal)[at+"count"] == fmt.Sprint(*p.Count)
	}
	o.goal, o.start = *spec.DeepCopy(), o.azure.cluster()
	o.atRest = o.start.Name == "" || o.start.State == "Succeeded" &&
		!slices.ContainsFunc(o.start.Pools, func(p emulator.Pool) bool { return p.State != "Succeeded" })
	o.claim()
	o.touch()
	o.floor = nil
	o.watch()
	o.floor = map[string]int{}
	for _, p := range o.start.Pools {
		pool := strings.TrimSuffix(p.Name, "tmp")
		if floor, known := o.floor[pool]; o.built[p.Name] && (!known || p.Count < floor) {
			o.floor[pool] = p.Count
		}
	}
	for pool, floor := range o.floor {
		_, owned := o.owned["pool/"+pool+"/"]
		if i := slices.Index(names(spec), pool); i >= 0 {
			o.floor[pool] = min(floor, int(*cmp.Or(spec.NodePools[i].MaxCount, spec.NodePools[i].Count)))
		} else if owned {
			delete(o.floor, pool)
		}
	}
}

func (o *oracle) claim() {
	for prefix, unmanaged := range map[string]bool{
		"tag/": o.goal.Tags == nil, "range/": o.goal.AuthorizedIPRanges == nil, "pool/": o.goal.NodePools == nil,
	} {
		if unmanaged {
			o.owned.drop(prefix)
		}
	}
	listed, _ := o.wanted(o.goal)
	for _, p := range o.goal.NodePools {
		at := "pool/" + p.Name + "/"
		if p.NodeTaints == nil {
			o.owned.drop(at + "taint/")
		}
		_, owned := o.owned[at]
		if _, exists := carrier(o.start, p.Name); exists && !owned {
			listed.drop(at) // Somebody else's, until the spec settles.
		}
	}
	maps.Copy(o.owned, listed)
}

// touch stops guarding what the spec may lawfully change.
func (o *oracle) touch() {
	_, all := o.wanted(o.goal)
	for path := range o.owned {
		if _, listed := all[path]; !listed && strings.HasSuffix(path, "/") {
			o.untouched.drop(path)
		} else if !listed {
			delete(o.untouched, path)
		}
	}
	for path := range o.stated(o.goal) {
		if o.edits(path) {
			delete(o.untouched, path)
		}
	}
	if o.edits("range/") {
		o.untouched.drop("range/")
	}
	if _, named := all["workspace"]; named && o.edits("workspace") || all["monitoring"] == "false" {
		delete(o.untouched, "workspace")
	}
	for _, p := range o.goal.NodePools {
		live, _ := carrier(o.start, p.Name)
		if !ptr.Deref(p.EnableAutoScaling, false) {
			delete(o.untouched, "pool/"+p.Name+"/min")
			delete(o.untouched, "pool/"+p.Name+"/max")
		} else if int64(live.Count) < *p.MinCount || int64(live.Count) > *p.MaxCount {
			delete(o.untouched, "pool/"+p.Name+"/count")
		}
	}
}

// watch checks what must hold at every moment.
func (o *oracle) watch() {
	c := o.azure.cluster()
	nodes, system := map[string]int{}, c.Name == ""
	built := map[string]bool{}
	for _, p := range c.Pools {
		if built[p.Name] = p.State == "Succeeded" ||
			o.built[p.Name] && p.State != "Deleting" && p.State != "Creating"; built[p.Name] {
			nodes[strings.TrimSuffix(p.Name, "tmp")] += p.Count
		}
		system = system || p.Mode == api.ModeSystem && p.State != "Deleting"
		if lag := minor(c.CurrentVersion) - minor(p.CurrentVersion); lag > 3 && p.State == "Succeeded" {
			o.faults = append(o.faults, fmt.Sprintf("pool %s is %d minor versions behind", p.Name, lag))
		}
	}
	o.built = built
	if !system {
		o.faults = append(o.faults, "there is no System pool")
	}
	for pool, floor := range o.floor {
		if nodes[pool] < floor {
			o.faults = append(o.faults, fmt.Sprintf("pool %s fell from %d nodes to %d", pool, floor, nodes[pool]))
		}
	}
}

// checkWrites excuses "busy" only where Azure's view of the cluster hides the work.
func (o *oracle) checkWrites(lagging bool) {
	writes := o.azure.Writes()
	for _, e := range writes[o.judged:] {
		if !e.Accepted && (!lagging || e.Status != http.StatusConflict) {
			o.faults = append(o.faults, fmt.Sprintf("%s %s was refused with %d %s", e.Kind, e.Pool, e.Status, e.Code))
		}
	}
	o.judged = len(writes)
	equal(o.azure.t, o.faults, nil)
}

func (o *oracle) checkHeld(before emulator.Cluster, writes []emulator.Entry, paused bool) {
	t, after := o.azure.t, o.azure.cluster()
	for _, e := range writes {
		_, existed := before.Pool(e.Pool)
		if paused || e.Kind == emulator.DeletePool || strings.HasSuffix(e.Pool, "tmp") && !existed {
			t.Fatalf("%s %s ran while it was held", e.Kind, e.Pool)
		}
	}
	if paused || before.Name == "" {
		return
	}
	equal(t, after.Version, before.Version)
	for _, p := range after.Pools {
		if old, ok := before.Pool(p.Name); ok && old.State != "Deleting" &&
			(p.Version != old.Version || o.atRest && p.NodeRolls != old.NodeRolls) {
			t.Fatalf("pool %s was upgraded while that was held", p.Name)
		}
	}
	if !o.atRest {
		return
	}
	truth := o.truth()
	_, all := o.wanted(o.goal)
	for path, want := range all {
		parts := strings.Split(path, "/")
		if parts[0] == "pool" {
			old, existed := before.Pool(parts[1])
			demoted := old.Mode == api.ModeSystem && all["pool/"+parts[1]+"/mode"] == api.ModeUser
			if !existed || demoted || slices.Contains([]string{"size", "disk", "diskType", "pods", "zones"}, parts[2]) {
				continue
			}
		}
		opens := len(o.goal.AuthorizedIPRanges) == 0 && parts[0] == "range"
		if got, ok := truth[path]; (!ok || got != want) && !o.mayDiffer(path) && !opens {
			t.Fatalf("%s is %q, not %q: a harmless change waited for a held one", path, got, want)
		}
	}
}

func (o *oracle) checkSettled() {
	t, c, truth := o.azure.t, o.azure.cluster(), o.truth()
	listed, all := o.wanted(o.goal)
	maps.DeleteFunc(all, func(path, _ string) bool { return o.mayDiffer(path) })
	for why, facts := range map[string]facts{"the spec says": all, "it was": o.untouched} {
		for path, want := range facts {
			if got, ok := truth[path]; !ok || got != want {
				t.Fatalf("%s is %q (present: %t), but %s %q", path, got, ok, why, want)
			}
		}
	}
	for path := range truth {
		_, owned := o.owned[path]
		replaced := strings.HasPrefix(path, "range/") && o.edits(path)
		if _, ok := listed[path]; !ok && (owned || replaced || strings.HasSuffix(path, "tmp/")) {
			t.Fatalf("%s is still there", path)
		}
	}
	o.checkVersion("the control plane", c.CurrentVersion, o.goal.KubernetesVersion,
		target(o.start.Version, o.start.CurrentVersion))
	for _, want := range o.goal.NodePools {
		p, _ := c.Pool(want.Name)
		if p.State == "Failed" || p.State == "Deleting" {
			t.Fatalf("pool %s is %s", p.Name, p.State)
		}
		old, _ := carrier(o.start, want.Name)
		if o.atRest && p.CurrentVersion != c.CurrentVersion || minor(p.CurrentVersion) < minor(want.OrchestratorVersion) {
			o.checkVersion(p.Name, p.CurrentVersion, want.OrchestratorVersion, target(old.Version, old.CurrentVersion))
		}
	}
	if c.State == "Failed" {
		t.Fatalf("the cluster has failed")
	}
	o.owned, o.floor, o.autoscaled = listed, nil, map[string]bool{}
	o.rest(o.goal)
}

// checkVersion wants the spec's version, or the one that Azure had already gone on to.
func (o *oracle) checkVersion(what, got, want, had string) {
	if want != "" && !strings.HasPrefix(got+".", want+".") && (got != had && o.atRest || older(got, want)) &&
		(o.atRest || !o.azure.cluster().Busy) {
		o.azure.t.Fatalf("%s is at %s: it was at %s, and the spec says %s", what, got, had, want)
	}
}

// carrier returns a pool, or the temporary one that stands in for it.
func carrier(c emulator.Cluster, pool string) (emulator.Pool, bool) {
	if p, ok := c.Pool(pool); ok && p.State != "Deleting" {
		return p, true
	}
	if p, ok := c.Pool(pool + "tmp"); ok {
		return p, true
	}
	return c.Pool(pool)
}
