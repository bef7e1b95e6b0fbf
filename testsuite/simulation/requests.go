package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// request is a change that aksflow set or a rollout makes, with what the oracle takes it to mean.
type request struct {
	change v1alpha1.Change
	// field is the one that it names, and value what it asks for. With everyPool it names that of each pool too.
	field     field
	value     string
	everyPool bool
	// also is a second field that it asks for, or nil.
	also *request
}

// requestWords are the choices for [newRequest], each with its words joined by colons.
var requestWords = []string{
	"version:1.31", "version:1.32", "version:1.32.7", "version:1.33", "image", "image:work", "count:work:3",
	"count:work:1", "size:work", "size:sys", "tag:a", "tag:b", "untag", "add-range", "add-pool", "remove:work",
	"remove:portal", "tier:Standard", "tier:Free", "control-plane:1.32.7", "pool-version:work:1.31.13",
	"label:work", "surge:work",
}

var tiers = []string{"Free", "Standard"}

const (
	largeSize  = "Standard_D4s_v5"
	otherRange = "203.0.113.0/24"
)

// newRequest reads one of [requestWords].
func (w *world) newRequest(word string) *request {
	q, words := &request{}, strings.Split(word+"::", ":")
	onPool := func(name, value string, set v1alpha1.PoolValues) {
		q.change.Pools = []v1alpha1.PoolChange{{Match: v1alpha1.PoolMatch{Name: words[1]}, Set: set}}
		q.field, q.value = field{words[1], name}, value
	}
	switch words[0] {
	case "version":
		q.change.KubernetesVersion = words[1]
		q.field, q.value, q.everyPool = field{"", versionOf}, w.newestPatch(words[1]), true
	case patched:
		q = w.newRequest("image")
		q.change.KubernetesVersion = "patch"
		q.also = &request{field: field{"", versionOf}, value: w.newestPatch(firstVersion[:len("1.31")]), everyPool: true}
	case "control-plane":
		q.change.KubernetesVersion, q.change.ControlPlaneOnly = words[1], true
		q.field, q.value = field{"", versionOf}, words[1]
	case "pool-version":
		onPool(versionOf, words[2], v1alpha1.PoolValues{KubernetesVersion: words[2]})
	case "label":
		q.change.Fields = map[api.Field]string{"nodePools." + api.Field(words[1]) + ".nodeLabels.tier": "c"}
		q.field, q.value = field{words[1], labelPrefix + "tier"}, "c"
	case surge:
		q.change.Fields = map[api.Field]string{"nodePools." + api.Field(words[1]) + ".maxSurge": "2"}
		q.field, q.value = field{words[1], surge}, "2"
	case "image":
		onPool(image, w.image, v1alpha1.PoolValues{NodeImage: v1alpha1.LatestImage})
		if words[1] == "" {
			q.change, q.everyPool = v1alpha1.Change{NodeImage: v1alpha1.LatestImage}, true
		}
	case "count":
		onPool(count, words[2], v1alpha1.PoolValues{Count: new(must(strconv.ParseInt(words[2], 10, 64)))})
	case "size":
		onPool(size, largeSize, v1alpha1.PoolValues{VMSize: largeSize})
		q.change.Policies = map[string]*string{"rotation": new("allow")}
	case "tag":
		q.change.Tags, q.field, q.value = map[string]*string{"owner": &words[1]}, field{"", tagPrefix + "owner"}, words[1]
	case "untag":
		q.change.RemoveTags, q.field = []string{"team"}, field{"", tagPrefix + "team"}
	case "add-range":
		q.change.IPRanges.Add, q.field, q.value = []string{otherRange}, field{"", ranges}, otherRange
	case "add-pool":
		q.change.AddPools = []api.NodePool{newPool(addedPool, api.ModeUser)}
		q.field, q.value = field{addedPool, exists}, yes
	case "remove":
		q.change.RemovePools, q.field = words[1:2], field{words[1], exists}
	case "tier":
		q.change.Settings = &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"cluster":{"sku":{"tier":%q}}}`, words[1])}
		q.field, q.value = field{"", tier}, words[1]
	}
	return q
}

func (w *world) newestPatch(version string) string {
	for _, offered := range w.versions {
		if offered.Minor == version {
			return offered.Patches[len(offered.Patches)-1]
		}
	}
	return version
}

func (q *request) intent() *intent {
	return &intent{names: q.names, named: func(c *cluster) facts {
		azure, _ := c.inAzure()
		switch {
		case q.also != nil: // A patch that has come since may be the one that it gets.
			return collect.Merge(q.of(&azure), c.newRequest(patched).also.of(&azure))
		case q.field.name != ranges:
			return q.of(&azure)
		case q.metBy(&azure):
			return nil
		}
		return facts{q.field: c.wanted[q.field]}
	}}
}

func (q *request) names(f field) bool {
	return f == q.field || q.everyPool && f.name == q.field.name || q.field.name == exists && f.pool == q.field.pool ||
		q.also != nil && q.also.names(f)
}

// of returns what the request asks of a cluster.
func (q *request) of(azure *emulator.Cluster) facts {
	asked := facts{}
	if _, found := azure.Pool(q.field.pool); found || q.field.name == exists || q.field.pool == "" {
		asked[q.field] = q.value
	}
	for _, pool := range azure.Pools {
		if q.everyPool && standsInFor(pool.Name) == "" {
			asked[field{pool.Name, q.field.name}] = q.value
		}
	}
	return asked
}

// metBy reports whether a cluster has the whole change.
func (q *request) metBy(azure *emulator.Cluster) bool {
	if q.field.name == ranges {
		return slices.Contains(azure.AuthorizedIPRanges, q.value)
	}
	if pool, _ := azure.Pool(q.field.pool); q.field.name == count && pool.EnableAutoScaling {
		return true // Somebody has turned that on since.
	}
	has := factsInAzure(azure)
	for f, value := range q.of(azure) {
		if f.name == versionOf {
			value = cmp.Or(q.change.KubernetesVersion, value) // A person may choose another patch.
		}
		if !meets(azure, has, f, value) {
			return false
		}
	}
	return azure.ID != "" && (q.also == nil || q.also.metBy(azure))
}
