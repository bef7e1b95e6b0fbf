package simulation

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
)

// editing makes an event of an edit in Rancher's form or, without Rancher, with kubectl.
func editing(change func(spec *api.Spec, words []string)) func(*cluster, []string) bool {
	return func(c *cluster, words []string) bool {
		saved, ok := c.spec()
		if !ok {
			return false
		}
		shown := c.shownInForm(saved)
		spec := *shown.DeepCopy()
		change(&spec, words)
		if sameSpec(spec, shown) {
			return false
		}
		// The form saves only the fields that were changed.
		patch := must(jsonpatch.CreateMergePatch(must(json.Marshal(shown)), must(json.Marshal(spec))))
		edited := must(patchSpec(saved, patch))
		if !maps.Equal(shown.Tags, spec.Tags) {
			edited.Tags = spec.Tags
		}
		c.confirmIfUnseen()
		if c.imported && saved.NodePools == nil && poolIn(&shown, portalPool) != nil && poolIn(&spec, portalPool) == nil {
			c.confirmed.Insert(portalPool) // The form has shown it, and its user has removed it from the first list.
		}
		meaning := &intent{form: factsOfSpec(&shown)}
		c.files = append(c.files, edited)
		c.save(withIntent(c.ctx, meaning), edited, standin.ManagerForm)
		return true
	}
}

// shownInForm fills in the lists that an import has left to Azure.
func (c *cluster) shownInForm(spec api.Spec) api.Spec {
	if m := c.management(); m != nil && m.upstream != nil {
		if spec.NodePools == nil {
			spec.NodePools = m.upstream.NodePools
		}
		if spec.Tags == nil {
			spec.Tags = m.upstream.Tags
		}
	}
	return spec
}

// editingPool is editing for the pool of the first word, if the spec lists it.
func editingPool(change func(pool *api.NodePool, word string)) func(*cluster, []string) bool {
	return editing(func(spec *api.Spec, words []string) {
		if pool := poolIn(spec, words[0]); pool != nil {
			change(pool, words[1])
		}
	})
}

func withEntry(entries map[string]string, key, word string) map[string]string {
	entries = collect.Merge(entries, map[string]string{key: word})
	if word == none {
		delete(entries, key)
	}
	return entries
}

func editTag(spec *api.Spec, words []string) { spec.Tags = withEntry(spec.Tags, words[0], words[1]) }

func editLabel(pool *api.NodePool, word string) {
	pool.NodeLabels = withEntry(pool.NodeLabels, "tier", word)
}

func editCount(pool *api.NodePool, word string) {
	pool.Count = new(must(strconv.ParseInt(word, 10, 64)))
}

func editSurge(pool *api.NodePool, word string) { pool.MaxSurge = word }

func editMode(pool *api.NodePool, word string) { pool.Mode = word }

func editTaint(pool *api.NodePool, effect string) {
	pool.NodeTaints = []string{}
	if effect != none {
		pool.NodeTaints = []string{"dedicated=batch:" + effect}
	}
}

func editAutoscaling(pool *api.NodePool, least string) {
	pool.EnableAutoScaling, pool.MinCount, pool.MaxCount = new(least != none), nil, nil
	if least != none {
		pool.MinCount, pool.MaxCount = new(must(strconv.ParseInt(least, 10, 64))), new(int64(12))
	}
}

func (c *cluster) editSize(words []string) bool {
	if c.policy(api.AnnotationRotation) == "" {
		c.annotate(api.AnnotationRotation, "allow", true)
	}
	return editingPool(func(pool *api.NodePool, size string) { pool.VMSize = size })(c, words)
}

// editVersion lowers nothing. An old file does that often enough.
func editVersion(spec *api.Spec, words []string) {
	raise := func(version *string) {
		if !isAbove(*version, words[1]) {
			*version = words[1]
		}
	}
	if words[0] == "all" || words[0] == "control-plane" {
		raise(&spec.KubernetesVersion)
	}
	for i, pool := range spec.NodePools {
		if words[0] == "all" || words[0] == pool.Name {
			raise(&spec.NodePools[i].OrchestratorVersion)
		}
	}
}

func editRanges(spec *api.Spec, words []string) {
	spec.AuthorizedIPRanges = append([]string{}, strings.Fields(orNone(words[0]))...)
}

func editAddOn(spec *api.Spec, words []string) {
	if on := words[1] == yes; words[0] == routing {
		spec.HTTPApplicationRouting = &on
	} else {
		spec.Monitoring = &on
	}
}

func editEngine(spec *api.Spec, words []string) { spec.NetworkPolicy = words[0] }

func addPool(spec *api.Spec, _ []string) {
	if poolIn(spec, addedPool) == nil {
		spec.NodePools = append(spec.NodePools, newPool(addedPool, api.ModeUser))
	}
}

func dropPool(spec *api.Spec, words []string) {
	spec.NodePools = slices.DeleteFunc(spec.NodePools, func(p api.NodePool) bool { return p.Name == words[0] })
}

func unset(spec *api.Spec, words []string) {
	switch words[0] {
	case "tags":
		spec.Tags = nil
	case "pools":
		spec.NodePools = nil
	default:
		spec.AuthorizedIPRanges = nil
	}
}

func (c *cluster) editSettings(words []string) bool {
	value := orNone(words[1])
	if value == maintenance {
		value = `maintenance: {aksManagedNodeOSUpgradeSchedule: {maintenanceWindow: ` +
			`{startTime: "01:00", durationHours: 4, schedule: {daily: {intervalDays: 1}}}}}`
	} else if value != "" {
		value = "cluster: {sku: {tier: " + value + "}}"
	}
	return c.annotate(api.AnnotationSettings, value, words[0] == "rancher")
}

// oldFile returns the spec that a person saved so many saves ago, or the first.
func (c *cluster) oldFile(word string) api.Spec {
	age, err := strconv.Atoi(word)
	if err != nil {
		age = len(c.files)
	}
	return *c.files[max(len(c.files)-1-age, 0)].DeepCopy()
}

// applyOldFile is an undo by hand, or a Terraform or Git apply that knows nothing of what has happened since.
func (c *cluster) applyOldFile(words []string) bool {
	_, ok := c.spec()
	if ok {
		c.files = append(c.files, c.oldFile(words[0]))
		c.save(withIntent(c.ctx, &intent{}), c.oldFile("0"), "kubectl")
	}
	return ok
}

// replace is kubectl replace, which drops the record, the finalizer and every annotation.
func (c *cluster) replace(words []string) bool {
	if _, ok := c.spec(); !ok || c.story.Rancher {
		return false
	}
	config := c.config().DeepCopy()
	c.recordLost = c.recordLost || config.Annotations[api.AnnotationRecord] == ""
	config.Spec, config.Annotations, config.Finalizers = c.oldFile(words[0]), nil, nil
	c.excuseAll()
	c.forgotten = true
	c.store(withIntent(c.ctx, &intent{}), nil, config)
	return true
}

func (c *cluster) delete([]string) bool {
	if _, ok := c.spec(); !ok {
		return false
	}
	c.cancelled = false // A deletion is a new request, which ends a rotation.
	if m := c.management(); m != nil {
		delete(c.objects.byKey, keyOf(m))
		signal(c.rancherWake)
	} else {
		c.deleteConfig(c.ctx)
	}
	return true
}

// policyWords are for setPolicy. A name alone removes the annotation.
var policyWords = []string{
	"approval=required", "approval=required", "approval", "window=nightly", "window", "freeze=today", "freeze",
	"safeguards=strict", "pool-upgrades=parallel", "pool-upgrades", "deletion=protect", "deletion=orphan",
	"deletion=delete", "deletion", "rotation=refuse", "rotation", "pool-order=work,*",
}

func (c *cluster) setPolicy(words []string) bool {
	name, value, _ := strings.Cut(words[1], "=")
	return c.annotate(api.AnnotationPrefix+name, policyValue(value), words[0] == "rancher")
}

func policyValue(word string) string {
	switch word {
	case "nightly":
		return nightly
	case "today":
		return today() + " UTC"
	}
	return word
}
