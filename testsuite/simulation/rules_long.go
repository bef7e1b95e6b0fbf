package simulation

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// replacement is one that a person has asked for.
type replacement struct {
	with string
	soak time.Duration
	// added is when the copy was sent to Azure.
	added time.Time
}

// never is the soak that only an approval ends.
const never = time.Duration(math.MaxInt64)

// partner returns the other pool of a replacement, or "".
func (c *cluster) partner(pool string) string {
	for _, old := range collect.Keys(c.replacements) {
		if with := c.replacements[old].with; pool == old {
			return with
		} else if pool == with {
			return old
		}
	}
	return ""
}

// movesLoad reports whether a replacement may give a field that value.
func (w *write) movesLoad(f field, value string) bool {
	switch old := w.replacements[f.pool] != nil; {
	case w.partner(f.pool) == "":
		return false
	case f.name == count:
		return !w.scalesDown(f.pool)
	case f.name == autoscaling:
		return true
	default:
		return old && (f.name == mode && (value == api.ModeUser || f.pool == systemPool || w.wanted[f] == value) ||
			strings.HasPrefix(f.name, taintPrefix+api.AnnotationPrefix))
	}
}

// judgeCopy wants the new pool to have what the old one has and no spec can say.
func (w *write) judgeCopy(name string) {
	old, found := w.before.Pool(w.partner(name))
	entry := w.replacements[old.Name]
	if !found || entry == nil || old.State == deleting || poolIn(&w.saved, old.Name) != nil || w.recordLost ||
		w.forgotten || !w.inSync() {
		return
	}
	entry.added = cmp.Or(entry.added, time.Now())
	if added, _ := w.after.Pool(name); !maps.Equal(added.Tags, old.Tags) {
		w.breaks(ruleHarm, "the copy of pool %s of %s has the tags %v, and not %v", old.Name, w.name, added.Tags, old.Tags)
	}
}

// judgeHandover wants a replacement to drain a pool only after its soak, and onto one that is as large.
func (w *write) judgeHandover(name string) {
	pool, _ := w.lastRead.Pool(name)
	other, found := w.lastRead.Pool(w.partner(name))
	entry := w.replacements[name]
	if entry == nil && (!found || w.replacements[other.Name].added.IsZero() || hasFailed(pool.State)) ||
		entry != nil && entry.added.IsZero() || w.recordLost || pool.Stopped {
		return
	}
	resized := w.wanted[field{other.Name, count}] != "" && entry != nil || w.asks[field{other.Name, count}] != nil ||
		other.EnableAutoScaling && other.MaxCount < pool.Count
	switch {
	case !hasFailed(pool.State) && (!found || other.Count < pool.Count && !resized):
		w.breaks(ruleHarm, "pool %s of %s is drained, and its partner lacks room for its %d nodes", name, w.name,
			pool.Count)
	case entry != nil && time.Since(entry.added) < entry.soak && w.approvals(name) == nil:
		w.breaks(ruleHeld, "pool %s of %s is deleted before its soak has ended", name, w.name)
	}
}

// judgeRenewal wants a request for each that is sent.
func (w *write) judgeRenewal() {
	switch kind := w.request.Kind; {
	case w.renewals[kind] > 0:
		w.renewals[kind]--
		w.owed.Delete(kind)
		w.resends[""] = max(w.resends[""], 1)
	case w.resends[""] > 0 && hasFailed(w.before.State), w.retried:
		w.resends[""]--
	default:
		w.breaks(ruleAsked, "nobody has asked for the %s on %s", kind, w.name)
	}
	w.judgeRisk("", "has every node rebuilt")
}

// judgeForce wants a request and an approval for the flag that lets upgrades ignore disruption budgets.
func (w *write) judgeForce() {
	if w.after.Forced && !w.before.Forced && (!w.mayForce || w.approvals("") == nil) {
		w.breaks(ruleHarm, "upgrades of %s are forced with no request or no approval", w.name)
	}
}

// checkLongChanges wants nothing left of them in a cluster that has settled.
func (c *cluster) checkLongChanges(azure *emulator.Cluster) {
	setAside := func(p emulator.Pool) bool {
		return strings.Contains(strings.Join(p.NodeTaints, ""), api.AnnotationPrefix)
	}
	switch {
	case c.forgotten:
	case azure.Forced:
		c.breaks(ruleHarm, "%s has settled, and its upgrades are still forced", c.name)
	case c.owed.Len() > 0:
		c.breaks(ruleTruth, "%s has settled without its %v", c.name, sets.List(c.owed))
	case slices.ContainsFunc(azure.Pools, setAside):
		c.breaks(ruleHarm, "%s has settled with a pool that is set aside", c.name)
	}
	clear(c.owed)
	clear(c.renewals)
	clear(c.replacements)
	c.mayForce = false
}
