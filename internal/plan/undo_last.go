package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/settings"
)

// Retraction takes back the last edit, and the earlier ones that Azure does not have yet.
type Retraction struct {
	Spec api.Spec
	// Settings has the changes to those that are in force.
	Settings settings.Set
	// Upgraded names the pools that only a rollback takes back.
	Upgraded []string
	// Replace has each pool that comes back in place of the one that had replaced it.
	Replace []api.Replacement
	// Lacks has a sentence for each part that cannot go back.
	Lacks []string
}

// Retract returns the way back for the chosen fields. It raises no version, and leaves alone what somebody
// has changed in Azure since.
func Retract(in Input, chosen func(api.Field) bool) Retraction {
	c := classify(survey(in, in.Readings))
	back := Retraction{Spec: *in.Spec.DeepCopy()}
	// Once the last edit has been taken back, the next undo is about the rest of the unfinished update.
	hasLast := len(c.Record.Tasks) > 0 || slices.ContainsFunc(c.lastEdits, func(e api.Edit) bool { return !e.Older })
	for _, e := range c.lastEdits {
		switch path := pathOf(e.Field); {
		case e.Earlier == e.Value || !chosen(e.Field), e.Older && hasLast && c.hasBegun(e):
		case e.Field == CredentialField:
			back.Spec.AzureCredentialSecret = Show(e.Earlier)
		case e.Field == settingsField:
			c.retractSettings(&back, e)
		case path.isPool() && c.mustStay(path.pool):
		case path.pool != "" && !path.isPool() && c.source(path.pool) == nil: // An edit would add it again.
		case path.isVersion():
			c.retractVersion(&back, e)
		case e.Pool != nil:
			c.retractDrop(&back, e)
			if c.source(path.pool) != nil && e.With != "" && chosen(PoolField(e.With)) && !c.mustStay(e.With) {
				back.Spec.NodePools = withoutLast(back.Spec.NodePools, e.With)
			}
		default:
			c.retractField(&back, e)
		}
	}
	return back
}

// hasBegun reports whether Azure has the edit's value, or the pool that replaces the dropped one.
func (c *classification) hasBegun(e api.Edit) bool {
	return inSpec(e.Field) && c.meets(e.Field, e.Value) || e.With != "" && c.source(e.With) != nil
}

func (r *Retraction) lack(format string, args ...any) {
	r.Lacks = append(r.Lacks, fmt.Sprintf(format, args...))
}

func (c *classification) retractField(back *Retraction, e api.Edit) {
	path, whyNot := pathOf(e.Field), c.unchangeable(e.Field, e.Earlier)
	switch begun := c.meets(e.Field, e.Value); {
	case e.Earlier != "" && c.meets(e.Field, e.Earlier), e.Earlier == "" && (!begun || path.isEntry()):
	case !begun && !c.asks(e.Field) && !c.expected(e.Field, e.Value):
		back.lack("%s has been changed in Azure since, and is left as it is", path)
		return
	case whyNot != "" && whyNot != needsRotation && begun:
		back.lack("%s cannot go back: %s", path, whyNot)
		return
	}
	SetValue(&back.Spec, e.Field, e.Earlier)
	if count := PoolField(path.pool, CountName); path.inPool(AutoscalingName) && c.values[count] != "" &&
		isTrue(c.source(path.pool).EnableAutoScaling) && !c.source(path.pool).Stopped {
		SetValue(&back.Spec, count, c.live[count]) // The spec's is from before the autoscaler took over.
	}
}

func (c *classification) retractVersion(back *Retraction, e api.Edit) {
	path := pathOf(e.Field)
	earlier, live := Show(e.Earlier), Show(c.live[e.Field])
	switch {
	case aks.Rises(live, earlier):
		back.lack("%s stays at %s, since an undo raises no version", path, live)
	case !aks.Rises(earlier, live):
		SetValue(&back.Spec, e.Field, c.live[e.Field])
	case aks.Rises(Show(e.Value), live):
		back.lack("%s has been raised further in Azure since, and is left as it is", path)
	case path.pool != "":
		back.Upgraded = append(back.Upgraded, path.pool)
	default:
		SetValue(&back.Spec, e.Field, c.live[e.Field])
		back.lack("the control plane stays at %s, since Azure cannot take it back", live)
	}
}

// retractDrop lists a pool again: as the last settled spec had it while Azure does, and else as Azure had it.
func (c *classification) retractDrop(back *Retraction, e api.Edit) {
	pool, live := *e.Pool, c.source(e.Pool.Name)
	switch handled := handledValues(&c.Record, nil); {
	case back.Spec.NodePools == nil:
		return
	case live != nil && c.deletionBegan(live):
		back.lack("node pool [%s] cannot come back before its deletion has ended", pool.Name)

		return
	case live != nil && handled[e.Field] != "":
		pool = *handled.pool(pool.Name)
		if pool.OrchestratorVersion != "" {
			pool.OrchestratorVersion = live.OrchestratorVersion
		}
	case live == nil && c.source(e.With) != nil:
		pool.Count = nil
		back.Replace = append(back.Replace, api.Replacement{Pool: e.With, With: pool.Name, SoakSeconds: new(int64(0))})
	}
	back.Spec.NodePools = append(back.Spec.NodePools, pool)
}

func (c *classification) retractSettings(back *Retraction, e api.Edit) {
	earlier, _ := settings.Parse(e.Earlier) // aksflow has written it.
	back.Settings = c.Policy.Settings.Difference(earlier)
	for _, name := range e.Lost {
		field := string(fieldAt(settingsRoot, strings.TrimPrefix(name, string(settings.Cluster)+".")))
		waits := func(edit api.Field) bool {
			return strings.HasPrefix(string(edit), field) && !c.meets(edit, c.values[edit])
		}
		if !slices.ContainsFunc(c.edits.UnsortedList(), waits) {
			back.lack("the setting %s cannot go back: Azure has no way back, or its earlier value is not known", name)
		}
	}
}

// Undone returns the fields in which two specs differ, for the request that goes with an undo.
func Undone(before, after api.Spec, settingsToo bool) []api.Field {
	fields := changedFields(Values(before), Values(after))
	if settingsToo {
		fields = append(fields, settingsField)
	}
	return fields
}

// DescribeChanges returns what an edit of a spec does, for people.
func DescribeChanges(before, after api.Spec) (changes []api.Change) {
	from, to := Values(before), Values(after)
	for _, field := range changedFields(from, to) {
		if pool := PoolField(PoolOf(field)); field == pool || from[pool] == to[pool] {
			changes = append(changes, changed(string(field), Show(from[field]), Show(to[field])))
		}
	}
	return changes
}

// mustStay reports whether a pool has replaced one whose deletion has begun, and so has its load.
func (c *classification) mustStay(pool string) bool {
	entry := c.replacedBy(pool)
	return entry != nil && c.deletionBegan(c.source(entry.Pool))
}
