package standard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

// Gap is one thing that a cluster lacks.
type Gap struct {
	// Subject names it in the same words for every cluster, and Why says how this one differs.
	Subject, Why string
	// Goal is the version or the node image that it is to get. It is empty for anything else.
	Goal string
	// Later says that Azure cannot give it that now, and Never that no wait changes that.
	Later, Never bool
}

// Sight is a cluster as Azure has it, with what Azure offers it.
type Sight struct {
	Live *aks.Cluster
	*plan.Comparison
	Catalog aks.Catalog
	// Images has the latest node image of each [aks.ImageKind].
	Images map[string]string
}

// Requirement is a Standard's, ready to be compared with many clusters.
type Requirement struct {
	*v1alpha1.Change
	settings settings.Document
}

// RequirementOf takes a Standard without mistakes.
func RequirementOf(s *v1alpha1.Standard) Requirement {
	r := Requirement{Change: &s.Spec.Require}
	if r.Settings != nil {
		r.settings, _ = settings.Parse(string(r.Settings.Raw))
	}
	return r
}

// NeedsMaintenance reports whether it is about maintenance configurations, which a list of clusters lacks.
func (r Requirement) NeedsMaintenance() bool { return len(r.settings.Names(settings.Maintenance)) > 0 }

// maxValue is in characters.
const maxValue = 60

// Gaps returns what a cluster lacks in Azure.
func Gaps(r Requirement, s Sight) []Gap {
	changes := slices.Concat(s.Fields(r.fields(s.Live)), s.Settings(&r.settings))
	return slices.Concat(r.upgradeGaps(s), r.poolGaps(s.Live), r.rangeGaps(s.Live), collect.Map(changes, gapOf))
}

func gapOf(c api.Change) Gap {
	have, want := strconv.Quote(text.Clip(c.From, maxValue)), strconv.Quote(text.Clip(c.To, maxValue))
	switch {
	case c.To == "":
		return Gap{Subject: c.Field, Why: fmt.Sprintf("%s is %s, and must not be set", c.Field, have)}
	case c.From == "":
		return Gap{Subject: c.Field, Why: fmt.Sprintf("%s is not set to %s", c.Field, want)}
	}
	return Gap{Subject: c.Field, Why: fmt.Sprintf("%s is %s, not %s", c.Field, have, want)}
}

// fields returns the value that is required of each field of a spec, with "" for none.
func (r Requirement) fields(live *aks.Cluster) map[api.Field]string {
	wanted := map[api.Field]string{}
	add := func(field api.Field, value string) {
		pool := plan.PoolOf(field)
		if pool == "" {
			wanted[field] = value
		}
		for _, p := range live.Pools {
			if (pool == p.Name || pool == plan.EveryPool) && hasEffect(&p, live, plan.ForPool(field, p.Name)) {
				wanted[plan.ForPool(field, p.Name)] = value
			}
		}
	}
	for key, value := range r.AllTags() {
		wanted[plan.TagField(key)] = ""
		if value != nil {
			wanted[plan.TagField(key)] = asJSON(*value)
		}
	}
	for _, change := range r.Pools {
		for _, p := range collect.Filter(live.Pools, func(p aks.Pool) bool { return change.Match.Matches(&p.NodePool) }) {
			if change.Set.VMSize != "" {
				add(plan.PoolField(p.Name, plan.SizeName), asJSON(change.Set.VMSize))
			}
			if change.Set.Count != nil {
				add(plan.PoolField(p.Name, plan.CountName), fmt.Sprint(*change.Set.Count))
			}
		}
	}
	for _, field := range r.RemoveFields {
		add(field, "")
	}
	for _, field := range collect.Keys(r.Fields) { // A star comes before a pool's name.
		value, _ := plan.ParseValue(field, r.Fields[field])
		add(field, value)
	}
	return wanted
}

// hasEffect is false for a count that Azure chooses, and for the limits of a pool that does not autoscale.
func hasEffect(pool *aks.Pool, live *aks.Cluster, field api.Field) bool {
	switch autoscales := ptr.Deref(pool.EnableAutoScaling, false); field {
	case plan.PoolField(pool.Name, plan.CountName):
		return !autoscales && !pool.Stopped && !live.Stopped
	case plan.PoolField(pool.Name, plan.MinCountName), plan.PoolField(pool.Name, plan.MaxCountName):
		return autoscales
	}
	return true
}

func asJSON(s string) string {
	data, _ := json.Marshal(s) // Text cannot fail.
	return string(data)
}

// poolGaps returns the pools that must be there, or must not.
func (r Requirement) poolGaps(live *aks.Cluster) (gaps []Gap) {
	add := func(pool, predicate string) {
		gaps = append(gaps, Gap{Subject: string(plan.PoolField(pool)), Why: aks.ResourceName(pool) + predicate})
	}
	named := collect.Union(
		collect.Map(r.AddPools, func(p api.NodePool) string { return p.Name }),
		collect.Map(r.Pools, func(c v1alpha1.PoolChange) string { return c.Match.Name }),
		collect.Map(collect.Keys(r.Fields), plan.PoolOf),
	)
	for _, name := range named {
		if name != "" && name != plan.EveryPool && live.Pool(name) == nil {
			add(name, " does not exist")
		}
	}
	for _, name := range r.RemovePools {
		if live.Pool(name) != nil {
			add(name, " exists, and must not")
		}
	}
	return gaps
}

func (r Requirement) rangeGaps(live *aks.Cluster) (gaps []Gap) {
	if len(r.IPRanges.Add)+len(r.IPRanges.Remove) == 0 {
		return nil
	}
	spelled := func(ranges []string) []string {
		return aks.Normalize(api.Spec{AuthorizedIPRanges: ranges}).AuthorizedIPRanges
	}
	have, subject := spelled(live.AuthorizedIPRanges), string(plan.IPRangesField)
	for _, addresses := range spelled(r.IPRanges.Add) {
		if !slices.Contains(have, addresses) {
			gaps = append(gaps, Gap{Subject: subject, Why: subject + " lacks " + addresses})
		}
	}
	for _, addresses := range spelled(r.IPRanges.Remove) {
		if slices.Contains(have, addresses) {
			gaps = append(gaps, Gap{Subject: subject, Why: subject + " has " + addresses + ", and must not"})
		}
	}
	return gaps
}

const versionSubject, imageSubject = "kubernetesVersion", "nodeImage"

func (r Requirement) upgradeGaps(s Sight) (gaps []Gap) {
	if !r.AsksForVersions() && !r.AsksForImages() {
		return nil
	}
	seen := s.Live.Seen()
	controlPlane := seen.KubernetesVersion
	if r.KubernetesVersion != "" {
		var err error
		controlPlane, err = s.Catalog.Aim(r.KubernetesVersion, seen.KubernetesVersion, nil)
		if err != nil {
			why := fmt.Sprintf("it runs %s, and %v", seen.KubernetesVersion, err)
			gaps = append(gaps, Gap{
				Subject: versionSubject, Why: why, Later: true,
				Never: errors.Is(err, aks.ErrSupportEnded),
			})
		} else if controlPlane != seen.KubernetesVersion {
			why := fmt.Sprintf("it runs %s, not %s", seen.KubernetesVersion, controlPlane)
			gaps = append(gaps, Gap{Subject: versionSubject, Why: why, Goal: controlPlane})
		}
	}
	for i, pool := range seen.Pools {
		live := &s.Live.Pools[i]
		add := func(subject, have, goal string) {
			gap := Gap{Subject: subject, Why: fmt.Sprintf("nodes run %s, not %s", have, goal), Goal: goal}
			if live.Stopped && !seen.Stopped {
				gap.Why, gap.Later = "stopped "+gap.Why, true
			}
			gaps = append(gaps, gap)
		}
		if asked := r.VersionFor(&live.NodePool); asked != "" {
			goal := s.Catalog.AimPool(asked, pool.Version, controlPlane, nil)
			if aks.Rises(pool.Version, goal) && (pool.Version != seen.KubernetesVersion || goal != controlPlane) {
				add(versionSubject, pool.Version, goal)
			}
		}
		latest := s.Images[aks.ImageKind(pool.NodeImage)]
		if r.AsksForImage(&live.NodePool) && latest != "" && aks.ImageIsBehind(pool.NodeImage, latest) {
			add(imageSubject, pool.NodeImage, latest)
		}
	}
	// Azure shows the version and the image that an operation was for, also after that has failed.
	if gaps == nil && (seen.Failed || seen.FailedPools != nil) {
		gaps = []Gap{{Subject: versionSubject, Why: "an operation has failed in Azure, so what its nodes run is not known"}}
	}
	return gaps
}

// policyGaps compares the policies in force, which are not in Azure.
func policyGaps(c *v1alpha1.Change, cluster *Cluster) (gaps []Gap) {
	wanted := c.AllPolicies()
	for _, short := range collect.Keys(wanted) {
		name := api.AnnotationPrefix + short
		inForce := cmp.Or(collect.Find(cluster.InForce, func(c policy.Choice) bool { return c.Annotation == name }),
			&policy.Choice{})
		want := strings.TrimSpace(ptr.Deref(wanted[short], ""))
		met := strings.EqualFold(inForce.Value, want) || want != "" && strings.EqualFold(cluster.Own[name], want)
		switch {
		case wanted[short] == nil:
			met = inForce.Source != policy.FromConfig && inForce.Source != policy.FromRancher
		case policy.Exceeds(name, inForce.Value, want):
			met = true
		case name == api.AnnotationFreeze && !strings.EqualFold(want, policy.NoFreeze):
			met = strings.Contains("; "+inForce.Value+"; ", "; "+want+"; ")
		}
		if !met {
			gaps = append(gaps, gapOf(api.Change{Field: "the policy " + short, From: inForce.Value, To: want}))
		}
	}
	return gaps
}
