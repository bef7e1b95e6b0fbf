package simulation

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// ledger is what the oracle knows of a cluster.
type ledger struct {
	// saved is the spec as it was last stored, onConfig and onRancher are the annotations, and wanted has their facts.
	saved               api.Spec
	onConfig, onRancher map[string]string
	wanted              facts
	// handled is wanted as it was at the end of the last run that knew of it all.
	handled facts

	// asks has what people want, until aksflow has got it.
	asks map[field]*ask
	// drains counts how often each healthy pool may be drained, and resends how often one that has failed.
	drains, resends map[string]int
	// retried says that a person has asked for a retry, which brings back what the spec lists.
	retried bool
	// approved has the steps that people have approved, and confirmed the pools that a command was told to delete.
	approved  []approval
	confirmed sets.Set[string]
	// shown has the pools that the last command said it would drain. It is nil once anything else has happened.
	shown sets.Set[string]

	// ours has the pools and the IP ranges that may go without an approval, and cameUp the pools that have run.
	ours, cameUp sets.Set[string]
	// written has the pools that aksflow has written to in this update, with "" for the cluster,
	// and upgraded those to which it has sent a version.
	written, upgraded sets.Set[string]
	// deleted has each pool as it was when aksflow last deleted it.
	deleted map[string]emulator.Pool
	// replacements has each pool that is to give way to another, and lastReplaced the newest of them.
	replacements map[string]*replacement
	lastReplaced string
	// renewals counts the requests for each, and owed has those without which the cluster may not settle.
	renewals map[emulator.Kind]int
	owed     sets.Set[emulator.Kind]
	// mayForce says that somebody has asked to force an upgrade.
	mayForce bool
	// forgotten says that aksflow has lost its record or its cluster at some time, and with it what it had begun.
	forgotten bool

	// uid is that of the cluster that aksflow manages.
	uid string
	// readings has the cluster as it was at each read since the last write, and lastRead as the worker last read it.
	readings []emulator.Cluster
	lastRead emulator.Cluster

	onChannel, imported, protected, hasSettled bool
	// cancelled says that a person has cancelled a run, and has asked for nothing since.
	cancelled bool
	// recordLost says that aksflow cannot know which differences are edits.
	recordLost bool
}

func newLedger() ledger {
	return ledger{
		asks: map[field]*ask{}, drains: map[string]int{}, resends: map[string]int{}, deleted: map[string]emulator.Pool{},
		confirmed: sets.New[string](), ours: sets.New[string](), cameUp: sets.New[string](),
		written: sets.New[string](), upgraded: sets.New[string](),
		replacements: map[string]*replacement{}, renewals: map[emulator.Kind]int{}, owed: sets.New[emulator.Kind](),
	}
}

// ask is what people have asked of one field since aksflow last had nothing to do about it.
type ask struct {
	// values are all that it may be given. The last is the one that is wanted.
	values []string
	// had are the earlier ones that Azure has had.
	had []string
	// from is the spec's value before the first of them, and listed says that the spec had it.
	from   string
	listed bool
	// handled is the spec's value when aksflow last knew of it all.
	handled string
	// due says that the cluster may not settle without the value, and met that Azure has had it.
	due, met bool
}

func (a *ask) value() string { return a.values[len(a.values)-1] }

// previous is the value that was wanted before that.
func (a *ask) previous() string { return slices.Concat([]string{a.from}, a.values)[len(a.values)-1] }

// approval is one step that a person has approved.
type approval struct {
	api.HeldStep
	// now overrides windows and freezes.
	now bool
}

// intent is what a person, or their rollout, means by a write to Kubernetes. Other writes ask for nothing.
type intent struct {
	// names tells the fields that it may change. Nil is any.
	names func(field) bool
	// named has the values that it asks for even if the spec has them already. It may be nil.
	named func(*cluster) facts
	// inParts says that a kill may come between its writes, so the cluster may settle without what it names.
	inParts bool
	// byWatch says that it is the drift policy's.
	byWatch bool
	// releases has the steps of each cluster that it may approve.
	releases map[string]*api.Hold
	// undo says that it takes something back.
	undo bool
	// form has what Rancher's form showed for the fields that the spec did not set.
	form facts
	// asked has the clusters for which named has been counted.
	asked []string
}

type intentKey struct{}

func withIntent(ctx context.Context, i *intent) context.Context {
	return context.WithValue(ctx, intentKey{}, i)
}

// afterWrite brings the ledger up to date with the config and Rancher's cluster.
func (c *cluster) afterWrite(ctx context.Context) {
	before, earlier, retries := c.saved, c.wanted, c.both(api.AnnotationRetry)
	controls := [2]map[string]string{c.onConfig, c.onRancher}
	if spec, ok := c.spec(); ok {
		c.saved = spec
	}
	if config := c.config(); config != nil {
		c.onConfig = config.Annotations
	}
	if m := c.management(); m != nil {
		c.onRancher = m.Annotations
	}
	if sameSpec(before, c.saved) && sameControls(controls[0], c.onConfig) && sameControls(controls[1], c.onRancher) {
		return
	}
	c.wanted = factsOfSpec(&c.saved)
	maps.Copy(c.wanted, factsOfSettings(c.onRancher[api.AnnotationSettings]))
	maps.Copy(c.wanted, factsOfSettings(c.onConfig[api.AnnotationSettings]))

	i, byPerson := ctx.Value(intentKey{}).(*intent)
	if !byPerson {
		return
	} else if i.byWatch {
		defer c.noteFix()
	}
	c.shown, c.cancelled = nil, false
	c.noteEdit(i, &before, earlier)
	c.noteNamed(i)
	if i.releases != nil && controls[0][api.AnnotationApprove] != c.onConfig[api.AnnotationApprove] {
		c.noteRelease(i.releases[c.name])
	}
	if c.both(api.AnnotationRetry) != retries {
		c.noteRetry()
	}
}

func (c *cluster) both(annotation string) string {
	return c.onConfig[annotation] + c.onRancher[annotation]
}

// sameControls ignores what aksflow writes for itself.
func sameControls(a, b map[string]string) bool {
	within := func(a, b map[string]string) bool {
		for name, value := range a {
			if strings.Contains(name, "aksflow.io/") && name != api.AnnotationRecord && b[name] != value {
				return false
			}
		}
		return true
	}
	return within(a, b) && within(b, a)
}

// factsOfSettings knows only the settings that stories use.
func factsOfSettings(text string) facts {
	f := facts{}
	for _, value := range tiers {
		if strings.Contains(text, value) {
			f[field{"", tier}] = value
		}
	}
	if strings.Contains(text, "maintenance") {
		f[field{"", maintenance}] = yes
	}
	return f
}

// noteEdit takes each change of the spec for an ask.
func (c *cluster) noteEdit(i *intent, before *api.Spec, earlier facts) {
	azure, _ := c.inAzure()
	has := factsInAzure(&azure)
	known := maps.Clone(earlier)
	if known == nil {
		known = facts{}
	}
	maps.Copy(known, i.form)
	for f, value := range has { // A first list may take the place of an earlier one, or of what Rancher has shown.
		if _, listed := known[f]; !listed && c.wanted[f] == "" && value != "" && !lists(before, f) && lists(&c.saved, f) {
			c.allow(f, "")
		}
	}
	for f, a := range c.asks {
		if lists(before, f) && !lists(&c.saved, f) {
			a.due, a.listed = false, false
		}
	}
	fields := slices.Concat(slices.Collect(maps.Keys(known)), slices.Collect(maps.Keys(c.wanted)))
	slices.SortFunc(fields, compareFields)
	for _, f := range slices.Compact(fields) {
		old, was := known[f]
		value, is := c.wanted[f]
		_, wasInSpec := earlier[f]
		switch {
		case !is && !lists(&c.saved, f): // It is left to Azure from now on.
			c.excuse(f)
		case was && is && old == value && wasInSpec, !is && old == "":
		case i.undo && f.name == versionOf && isAbove(value, has[f]) && has[f] != "":
			c.breaks(ruleHarm, "an undo raises the %s of %s from %s to %s", f, c.name, has[f], value)
		case was && old == value, !was && has[field{f.pool, exists}] != "" && !entry(f):
			c.allow(f, value) // It is only being listed.
		case i.names != nil && !i.names(f) && (was || has[field{f.pool, exists}] == ""):
			c.breaks(ruleAsked, "a command that did not name the %s of %s changes it from %q to %q", f, c.name, old, value)
		default:
			_, open := c.asks[f]
			a := c.allow(f, value)
			if !open {
				a.from, a.listed = old, wasInSpec
			}
			if !open && wasInSpec && c.handled != nil && c.handled[f] == value {
				a.from = value // Rancher's copy may not have reached aksflow.
			}
			// An edit that is taken back may never have been seen.
			a.due = value != a.from && !slices.Contains(a.had, value) && (a.listed || value != "" && value != has[f])
			if open && a.had == nil && value != "" && value == a.handled {
				a.due = false // It is back where aksflow last knew it, whatever Rancher has copied in between.
			}
			if pool := c.asks[field{f.pool, exists}]; !was && pool != nil && pool.from == yes {
				a.due = false // Its pool was dropped, and is listed again.
			}
			if c.imported && !c.hasSettled && (f.name == size || f.name == ranges && value == "") {
				a.due = false // It may be a default of Rancher's form.
			}
			if i.undo && f.name == versionOf {
				a.values = slices.DeleteFunc(a.values, func(v string) bool { return isAbove(v, value) && c.inSync() })
			}
		}
	}
}

// entry reports whether a field is one of a list, from which leaving it out removes it.
func entry(f field) bool {
	return f.pool != "" && f.name == exists || strings.HasPrefix(f.name, labelPrefix) ||
		strings.HasPrefix(f.name, taintPrefix) || f.pool == "" && strings.HasPrefix(f.name, tagPrefix)
}

// lists reports whether the spec has the list that the field would be an entry of.
func lists(spec *api.Spec, f field) bool {
	pool := poolIn(spec, f.pool)
	switch {
	case !entry(f):
		return false
	case f.pool == "":
		return spec.Tags != nil
	case f.name == exists:
		return spec.NodePools != nil
	}
	return pool != nil && (strings.HasPrefix(f.name, labelPrefix) || pool.NodeTaints != nil)
}

func poolIn(spec *api.Spec, name string) *api.NodePool {
	return collect.Find(spec.NodePools, func(p api.NodePool) bool { return p.Name == name })
}

// inSync reports whether the config has the spec that people have saved.
func (c *cluster) inSync() bool {
	config := c.config()
	return config != nil && sameSpec(config.Spec, c.saved)
}

// noteNamed counts what a command or a rollout names, once.
func (c *cluster) noteNamed(i *intent) {
	if i.named == nil || slices.Contains(i.asked, c.name) {
		return
	}
	i.asked = append(i.asked, c.name)
	azure, _ := c.inAzure()
	for f, value := range i.named(c) {
		if dropped := c.asks[field{f.pool, exists}]; dropped != nil && dropped.value() == "" && f.name != exists {
			continue
		}
		if a := c.asks[f]; a == nil || a.value() != value || a.met || f.name == image {
			c.allow(f, value)
		}
		// The command may have read Azure just before the cluster was created, or a retry brought the pool back.
		pool, _ := azure.Pool(f.pool)
		c.asks[f].due = c.asks[f].due || !i.inParts && (!c.retried || pool.State != "Creating") && azure.State != "Creating"
	}
}

// allow lets aksflow give a field a value, and drain a pool where that takes it.
func (c *cluster) allow(f field, value string) *ask {
	a := c.asks[f]
	if a == nil {
		a = &ask{handled: c.handled[f], from: c.wanted[f]}
		c.asks[f] = a
	}
	if a.met {
		a.had = append(a.had, a.value())
	}
	a.values, a.due, a.met = append(a.values, value), false, false
	if f.name == versionOf || f.name == image || f.name == size || f.name == maxPods || f.name == exists && value == "" {
		c.drains[f.pool]++
	}
	c.resends[f.pool], c.resends[f.pool+"tmp"] = sendsForOneRequest, sendsForOneRequest
	return a
}

// excuse frees aksflow of an ask that somebody has got in the way of.
func (c *cluster) excuse(f field) {
	if a := c.asks[f]; a != nil {
		a.due = false
	}
}

// sendsForOneRequest has the one time that aksflow may send a failed drain again by itself.
const sendsForOneRequest = 2

// noteRetry is about the failures that stand now, and no later one.
func (c *cluster) noteRetry() {
	c.retried = true
	azure, _ := c.inAzure()
	ended := func(state string) bool { return hasFailed(state) || state == "Canceling" }
	if ended(azure.State) {
		c.resends[""] = sendsForOneRequest
	}
	for _, pool := range azure.Pools {
		if ended(pool.State) || pool.FailedAlone {
			c.resends[pool.Name] = sendsForOneRequest
		} else if pool.State == succeeded && c.written.Has(pool.Name) &&
			c.wanted[field{pool.Name, versionOf}] != pool.Version {
			c.drains[pool.Name] = max(c.drains[pool.Name], 1) // Somebody has cured the failure with another version.
		}
	}
}

// noteApproval is about the steps that the approver was shown.
func (c *cluster) noteApproval(hold *api.Hold, now bool) {
	for _, step := range hold.Steps {
		c.approved = append(c.approved, approval{step, now})
		pool := poolNamedIn(step.Action)
		c.resends[pool] = sendsForOneRequest
		if step.Kind == "UpgradePool" { // Somebody may have taken an earlier upgrade back.
			c.drains[pool] = max(c.drains[pool], 1)
		}
	}
	if c.recordLost {
		c.allowSpec()
	}
}

// allowSpec lets aksflow make Azure as the spec is.
func (c *cluster) allowSpec() {
	azure, _ := c.inAzure()
	for f, value := range c.wanted {
		if a := c.asks[f]; a == nil || a.value() != value {
			c.allow(f, value)
		}
	}
	for _, pool := range azure.Pools {
		c.resends[pool.Name] = sendsForOneRequest
	}
}

// poolNamedIn reads a step as a person does. It returns "" for one about the cluster.
func poolNamedIn(action string) string {
	_, rest, _ := strings.Cut(action, "[")
	name, _, _ := strings.Cut(rest, "]")
	return name
}

// closeAsks forgets what was asked, now that the cluster has settled. A pool that could not get its image still may.
func (c *cluster) closeAsks(owedImages []string) {
	maps.DeleteFunc(c.asks, func(f field, _ *ask) bool { return f.name != image || !slices.Contains(owedImages, f.pool) })
	c.drains, c.resends, c.approved, c.retried, c.recordLost = map[string]int{}, map[string]int{}, nil, false, false
	for _, pool := range owedImages {
		c.drains[pool]++
	}
	clear(c.confirmed)
	c.hasSettled = true
	clear(c.written)
	clear(c.upgraded)
	clear(c.deleted)
}

func (w *world) forgetShown() {
	for _, c := range w.clusters {
		c.shown = nil
	}
}

func (c *cluster) excuseAll() {
	for f := range c.asks {
		c.excuse(f)
	}
}

// callOffUpgrades takes back each version that Azure has not been sent yet.
func (c *cluster) callOffUpgrades() {
	azure, _ := c.inAzure()
	has := factsInAzure(&azure)
	for f, a := range c.asks {
		pool, _ := azure.Pool(f.pool) // The version of one that has failed stays, since an edit would drain it again.
		if f.name == versionOf && has[f] != "" && !hasFailed(pool.State) && isAbove(a.value(), has[f]) {
			a.values, a.due = []string{has[f]}, false
		}
	}
}

// confirmIfUnseen is for a refresh or a form's save that comes before aksflow has seen the last edit of an import.
// Rancher keeps nothing by which to tell that from a form whose user has removed the pool.
func (c *cluster) confirmIfUnseen() {
	if c.imported && !c.upToDate() {
		c.confirmed.Insert(portalPool)
	}
}
