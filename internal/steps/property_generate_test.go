package steps_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

const hardTaint = "dedicated=x:NoSchedule"

var (
	// Pools that specs add, and pools that only other people do.
	ourPools   = []string{"a", "b", "c", "d"}
	theirPools = []string{"a2", "gpu", "spot"}
	// offered is oldest first.
	offered = func() (all []string) {
		for _, v := range emulator.DefaultVersions() {
			all = append(all, v.Patches...)
		}
		return all
	}()
)

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func chance(t *rapid.T, label string, times, in int) bool {
	return rapid.IntRange(1, in).Draw(t, label) > in-times
}

func some(t *rapid.T, label string, choices ...string) []string {
	return slices.DeleteFunc(slices.Clone(choices), func(choice string) bool {
		return !chance(t, label+" "+choice, 1, 2)
	})
}

func entries(t *rapid.T, label string, keys ...string) map[string]string {
	all := map[string]string{}
	for _, key := range some(t, label, keys...) {
		all[key] = pick(t, key, "", "one", "two")
	}
	return all
}

func drawSettings(t *rapid.T) emulator.Settings {
	flip := func(label string) bool { return rapid.Bool().Draw(t, label) }
	s := emulator.Settings{
		OperationTime:  pick(t, "operation time", 0, 1500*time.Millisecond),
		ClusterViewLag: pick(t, "lag", 0, 0, 2500*time.Millisecond),
		OmitETags:      flip("no eTags"), ClusterUpdatesWithPools: flip("cluster updates with pools"),
		AsyncTags:             flip("async tags"),
		IgnoreAutoscaledCount: flip("ignore autoscaled count"), RefusePoolEditsInCluster: flip("refuse pool edits"),
		VersionSwitchesAtEnd: flip("version switches at end"), RefusePoolVersionJumps: flip("refuse jumps"),
		ForgetOperations: flip("forget operations"),
		Versions:         emulator.DefaultVersions(),
	}
	for i := range s.Versions[:5] {
		s.Versions[i].Plans = []emulator.SupportPlan{emulator.KubernetesOfficial, emulator.LongTermSupport}
	}
	return s
}

// begin writes the first spec: of a new cluster, or of one to import.
func (l *life) begin() {
	l.spec = api.Spec{
		ResourceLocation: "eastus", ResourceGroup: group, ClusterName: name, AzureCredentialSecret: credential,
	}
	l.annotations[api.AnnotationPoolUpgrades] = pick(l.t, "pool upgrades", "serial", "parallel")
	version := pick(l.t, "first version", "1.29.7", "1.30", "1.30.6", "1.32.7")
	l.spec.Imported = rapid.Bool().Draw(l.t, "imported")
	if !l.spec.Imported {
		l.spec.KubernetesVersion, l.spec.DNSPrefix = version, name
		l.spec.NodePools = []api.NodePool{newPool("a"), newPool("b")}
	} else {
		seeded := pick(l.t, "seeded version", version, version, "1.27.3")
		check(l.SeedCluster(group, name, fmt.Sprintf(`{"sku":{"tier":"Premium"},"tags":{"cost":"7"},"properties":{"kubernetesVersion":%q,"supportPlan":%q,
			"dnsPrefix":"aks","future":{"x":[1]},"agentPoolProfiles":[{"name":"a","mode":"System","future":1},{"name":"b","mode":"User","count":3}]}}`,
			seeded, pick(l.t, "support", emulator.KubernetesOfficial, emulator.LongTermSupport))))
		// With the next minor version gone, a pool has no way up but to skip it.
		l.Configure(func(s *emulator.Settings) { s.RefusePoolVersionJumps = s.RefusePoolVersionJumps && seeded == version })
		for _, pool := range some(l.t, "listed", "a", "b") {
			l.spec.NodePools = append(l.spec.NodePools, listing(l.pool(pool)))
		}
		l.untouched = l.truth()
	}
	for range rapid.IntRange(0, 2).Draw(l.t, "first changes") {
		l.changeCluster()
	}
	l.makeValid()
}

func newPool(name string) api.NodePool {
	return listing(emulator.Pool{
		Name: name, Mode: api.ModeUser, Count: 2, VMSize: "Standard_DS2_v2", MaxPods: 110,
		OSDiskSizeGB: 128, OSDiskType: "Managed",
	})
}

// listing returns a pool as a spec would list it, without its labels and taints.
func listing(p emulator.Pool) api.NodePool {
	pool := api.NodePool{
		Name: p.Name, Mode: p.Mode, Count: new(int64(p.Count)), VMSize: p.VMSize, MaxPods: new(int64(p.MaxPods)),
		OSDiskSizeGB: new(int64(p.OSDiskSizeGB)), OSDiskType: p.OSDiskType, OSType: "Linux",
		EnableAutoScaling: &p.EnableAutoScaling,
	}
	if p.EnableAutoScaling {
		pool.MinCount, pool.MaxCount = new(int64(p.MinCount)), new(int64(p.MaxCount))
	}
	return pool
}

// edit saves the next spec. After an update that did not settle, it may be the last one that did.
func (l *life) edit() {
	l.spec = *l.spec.DeepCopy()
	changes := rapid.IntRange(1, 4).Draw(l.t, "changes")
	if !l.settled {
		changes = rapid.IntRange(0, 2).Draw(l.t, "further changes")
		if l.record.Settled != nil && chance(l.t, "undo", 1, 3) {
			l.spec = *l.record.Settled.DeepCopy()
		}
	}
	for range changes {
		if chance(l.t, "change the cluster", 1, 3) {
			l.changeCluster()
		} else {
			l.changePool()
		}
	}
	l.makeValid()
}

func (l *life) changeCluster() {
	t, s := l.t, &l.spec
	switch pick(t, "field", "version", "all versions", "tags", "routing", "monitoring", "ranges", "unmanage") {
	case "version":
		s.KubernetesVersion = drawVersion(t)
	case "all versions":
		s.KubernetesVersion = drawVersion(t)
		for i := range s.NodePools {
			s.NodePools[i].OrchestratorVersion = s.KubernetesVersion
		}
	case "tags":
		s.Tags = entries(t, "tag", "env", pick(t, "spelling", "team", "Team"), "cost")
	case "routing":
		s.HTTPApplicationRouting = pick(t, "routing", new(true), new(false), nil)
	case "monitoring":
		s.Monitoring, s.LogAnalyticsWorkspaceName = pick(t, "monitoring", new(true), new(false), nil),
			pick(t, "workspace", "", "logs", "audit")
	case "ranges":
		s.AuthorizedIPRanges = some(t, "range", "203.0.113.0/24", "198.51.100.7")
	case "unmanage":
		if l.cluster().Name != "" {
			s.Tags, s.AuthorizedIPRanges, s.NodePools, s.KubernetesVersion = nil, nil, nil, ""
		}
	}
}

func (l *life) changePool() {
	t, s := l.t, &l.spec
	pool := pick(t, "pool", slices.Concat(ourPools, theirPools)...)
	live, exists := carrier(l.cluster(), pool)
	if !slices.Contains(names(*s), pool) {
		live.Name = pool
		if exists {
			s.NodePools = append(s.NodePools, listing(live))
		} else {
			pool = pick(t, "our pool", ourPools...)
			if !slices.Contains(names(*s), pool) {
				s.NodePools = append(s.NodePools, newPool(pool))
			}
		}
	}
	i := slices.Index(names(*s), pool)
	switch p := &s.NodePools[i]; pick(t, "pool field", "size", "count", "mode", "drop", "swap", "version",
		"labels", "taints", "autoscaling", "surge", "disk", "zones") {
	case "drop":
		s.NodePools = slices.Delete(s.NodePools, i, i+1)
	case "count":
		p.Count = new(rapid.Int64Range(0, 6).Draw(t, "count"))
	case "mode":
		p.Mode = pick(t, "mode", api.ModeSystem, api.ModeUser)
	case "swap":
		for i := range s.NodePools {
			s.NodePools[i].Mode = api.ModeUser
		}
		p.Mode = api.ModeSystem
	case "version":
		p.OrchestratorVersion = pick(t, "pool version", drawVersion(t), "")
	case "labels":
		p.NodeLabels = entries(t, "label", "tier", "app")
	case "taints":
		p.NodeTaints = pick(t, "taints",
			some(t, "taint", hardTaint, "soft="+pick(t, "value", "1", "2")+":PreferNoSchedule"), nil)
	case "autoscaling":
		p.EnableAutoScaling, p.MinCount, p.MaxCount = new(false), nil, nil
		if low := rapid.Int64Range(-1, 3).Draw(t, "min"); low >= 0 {
			p.EnableAutoScaling, p.MinCount, p.MaxCount = new(true), &low, new(low+rapid.Int64Range(1, 3).Draw(t, "room"))
		}
	case "surge":
		p.MaxSurge = pick(t, "surge", "1", "33%", "")
	case "size":
		p.VMSize = pick(t, "size", "Standard_D4s_v5", "Standard_D8s_v5", "Standard_DS2_v2")
	case "disk":
		p.OSDiskSizeGB, p.OSDiskType, p.MaxPods = new(pick[int64](t, "disk", 64, 128)),
			pick(t, "disk type", "Managed", "Ephemeral"), new(pick[int64](t, "pods", 50, 110))
		if p.OSDiskType == "Ephemeral" { // No size here has room for a larger one.
			p.OSDiskSizeGB = new(int64(64))
		}
	case "zones":
		p.AvailabilityZones = pick(t, "zones", []string{"1"}, []string{"2", "3"}, nil)
	}
}

func drawVersion(t *rapid.T) string {
	version := pick(t, "version", offered...)
	if chance(t, "alias", 1, 4) {
		return version[:len("1.33")]
	}
	return version
}

// meddle changes the cluster behind the spec's back. The last change may still be running.
func (l *life) meddle() {
	t := l.t
	for range rapid.IntRange(0, 3).Draw(t, "outside changes") {
		pass(5 * time.Second)
		c := l.cluster()
		p := pick(t, "meddle with", c.Pools...)
		putPool := func(properties string) {
			if p.EnableAutoScaling {
				properties += fmt.Sprintf(`,"enableAutoScaling":true,"minCount":%d,"maxCount":%d`, p.MinCount, p.MaxCount)
			}
			l.outside(http.MethodPut, "/agentPools/"+p.Name, `{"properties":{`+properties+`}}`)
		}
		putCluster := func(properties string) {
			l.outside(http.MethodPut, "", `{"location":"eastus","properties":{`+properties+`}}`)
		}
		switch pick(t, "outside change", "pool", "tag", "label", "taint", "property", "scale", "retag", "range",
			"channel", "upgrade") {
		case "pool":
			pool := pick(t, "their pool", theirPools...)
			if _, exists := c.Pool(pool); !exists {
				priority := "Regular"
				if pool == "spot" {
					priority = "Spot"
				}
				l.outside(http.MethodPut, "/agentPools/"+pool, fmt.Sprintf(`{"properties":{"mode":"User","scaleSetPriority":%q,"tags":{"by":"them"}}}`, priority))
			}
		case "tag":
			l.outside(http.MethodPatch, "", `{"tags":`+withEntry(c.Tags, "policy")+`}`)
		case "label":
			putPool(`"nodeLabels":` + withEntry(p.NodeLabels, "theirs"))
		case "taint":
			putPool(`"nodeTaints":` + withItem(p.NodeTaints, "theirs=1:PreferNoSchedule"))
		case "property":
			putPool(`"future":{"pool":true}`)
			pass(5 * time.Second)
			putCluster(`"future":{"cluster":[true]}`)
		case "scale":
			if p.EnableAutoScaling {
				check(l.SetNodeCount(group, name, p.Name, p.MaxCount))
			} else {
				check(l.SetNodeCount(group, name, p.Name, p.Count+2))
			}
		case "retag":
			l.outside(http.MethodPatch, "", `{"tags":{"env":"theirs"}}`)
		case "range":
			putCluster(`"apiServerAccessProfile":{"authorizedIPRanges":` +
				withItem(c.AuthorizedIPRanges, "192.0.2.0/24") + `}`)
		case "channel":
			putCluster(`"autoUpgradeProfile":{"upgradeChannel":"patch"}`)
		case "upgrade":
			next := fmt.Sprintf("1.%d.0", minor(c.CurrentVersion)+1)
			if slices.Contains(offered, next) && !l.onChannel() && !slices.ContainsFunc(c.Pools, func(p emulator.Pool) bool {
				return minor(next)-minor(p.CurrentVersion) > 3
			}) {
				putCluster(fmt.Sprintf(`"kubernetesVersion":%q`, next))
			}
		}
	}
	// A lagging view hides a change from the plan, which no planner could help.
	if l.settings.ClusterViewLag > 0 {
		pass(5 * time.Second)
	}
	l.rest(l.spec)
	if !l.cluster().Busy && chance(t, "refresh", 1, 2) {
		l.refresh()
	}
}

// refresh copies Azure's tags, ranges and pools into the spec, as Rancher does for each list that the spec has.
func (l *life) refresh() {
	c, writes := l.cluster(), len(l.Writes())
	if l.spec.Tags != nil {
		l.spec.Tags = labels.Merge(nil, c.Tags)
	}
	if l.spec.AuthorizedIPRanges != nil {
		l.spec.AuthorizedIPRanges = append([]string{}, c.AuthorizedIPRanges...)
	}
	if l.spec.NodePools != nil {
		l.spec.NodePools = nil
		for _, p := range c.Pools {
			l.spec.NodePools = append(l.spec.NodePools, listing(p))
			copied := &l.spec.NodePools[len(l.spec.NodePools)-1]
			copied.NodeLabels, copied.NodeTaints, copied.OrchestratorVersion = p.NodeLabels, p.NodeTaints, p.CurrentVersion
		}
	}
	l.provenance = &api.Provenance{Saved: l.spec, Upstream: l.spec.DeepCopy(), Refreshed: time.Now()}
	l.rest(l.spec)
	l.update(false)
	l.provenance = nil
	equal(l.t, len(l.Writes()), writes)
}

// withEntry returns the JSON of a map with one more key.
func withEntry(m map[string]string, key string) string {
	all := map[string]string{key: "x"}
	maps.Copy(all, m)
	return string(must(json.Marshal(all)))
}

// withItem returns the JSON of a set with one more item.
func withItem(items []string, item string) string {
	return string(must(json.Marshal(sets.List(sets.New(items...).Insert(item)))))
}

func (l *life) onChannel() bool {
	body, _ := server.ClusterJSON(l.ID, group, name)
	return strings.Contains(string(body), `"upgradeChannel"`)
}

func names(spec api.Spec) []string {
	var all []string
	for _, p := range spec.NodePools {
		all = append(all, p.Name)
	}
	return all
}

// parts returns -1 as the patch of an alias.
func parts(version string) (minor, patch int) {
	patch = -1
	_, _ = fmt.Sscanf(version, "1.%d.%d", &minor, &patch) // What is missing keeps its value.
	return minor, patch
}

func minor(version string) int {
	m, _ := parts(version)
	return m
}

// older takes an alias as equal to each of its patches.
func older(a, b string) bool {
	aMinor, aPatch := parts(a)
	bMinor, bPatch := parts(b)
	return aMinor < bMinor || aMinor == bMinor && aPatch >= 0 && aPatch < bPatch
}

// target returns the full version at which a resource ends up if it is sent the given one.
func target(sent, current string) string {
	if _, patch := parts(sent); patch >= 0 {
		return sent
	}
	if sent == "" || minor(sent) == minor(current) {
		return current
	}
	var newest string
	for _, v := range offered {
		if minor(v) == minor(sent) {
			newest = v
		}
	}
	return cmp.Or(newest, current)
}
