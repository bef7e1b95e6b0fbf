package plan

import (
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

// Sight is what a look at a cluster has found.
type Sight struct {
	Seen   api.Seen
	Report api.Report
	// Concerns is what a person should hear of, the gravest first.
	Concerns []Concern
	// Changes is what others have done since the record's last reading, whether or not it is a concern.
	Changes []api.Change
	// Partial says that some drift is not known, because a pool is busy or the annotations cannot be read.
	Partial bool
}

// Concern is a field that has drifted, or a fault that none of aksflow's writes explains.
type Concern struct {
	api.Change
	Sentence string
	// Fixable says that the field may be put back without a person.
	Fixable bool
}

// Look compares a cluster with its spec between two runs. It plans nothing, and changes no record.
func Look(in Input, azure Reader) Sight {
	in.looking = true
	stored := in.Record
	sight := Sight{Seen: See(&stored, in.Spec, in.Observed), Report: api.Report{Notes: stored.Report.Notes}}
	d := newDraft(classify(survey(in, azure)))
	if in.Observed == nil || !Recognizes(&stored, in.Observed) {
		sight.Seen.Gone = true
		gone := Concern{Change: changed("cluster", "present", "deleted"), Sentence: "the cluster was deleted in Azure"}
		if in.Observed != nil {
			gone.To, gone.Sentence = "rebuilt", gone.Sentence+", and another has its name now"
		}
		sight.Concerns = []Concern{gone}
		return sight
	}
	sight.Report, sight.Partial = stored.Report, in.Mistake != "" || d.bind() != nil
	if !sight.Partial {
		d.addSteps()
		sight.Report.Drift, sight.Report.Exposed = d.report.Drift, d.report.Exposed
		if len(d.problems) == 0 {
			sight.Report.ForeignPools, sight.Report.ForeignTags = d.report.ForeignPools, d.report.ForeignTags
		}
	}
	if sight.Seen.Opened {
		sight.Concerns = []Concern{{
			Change:   changed(string(IPRangesField), "some addresses", "every address"),
			Sentence: "the API server was opened to every address in Azure",
		}}
	}
	for _, f := range d.findings[:min(len(d.findings), maxDrift)] {
		sight.Concerns = append(sight.Concerns,
			Concern{Change: changed(string(f.Field), f.Wanted, f.InAzure), Sentence: f.String(), Fixable: d.mayFix(&f)})
	}
	sight.Concerns = append(sight.Concerns, d.faults("", in.Observed.Stopped)...)
	for _, pool := range in.Observed.Pools {
		sight.Concerns = append(sight.Concerns, d.faults(pool.Name, pool.Stopped && !in.Observed.Stopped)...)
		sight.Partial = sight.Partial || pool.State.Busy()
	}
	sight.Changes = keep(seenChanges(stored.Seen, sight.Seen), func(c api.Change) bool {
		return !d.pending("") && !d.pending(PoolOf(api.Field(c.Field)))
	})

	return sight
}

// mayFix rules out what would change a version, resume a failed operation or be refused by Azure.
// It adds no pool again, since that would lack what the spec has no field for.
func (d *draft) mayFix(f *Finding) bool {
	path := pathOf(f.Field)
	pool := d.Observed.Pool(path.pool)
	return d.safeToApply(f.Field, f.wanted[f.Field]) && !path.isVersion() && !path.isPool() &&
		d.Observed.State == aks.Succeeded && !d.Observed.Stopped &&
		(pool == nil || pool.State == aks.Succeeded && !pool.Stopped)
}

// faults returns those of a pool, or of the cluster for "".
func (d *draft) faults(pool string, stopped bool) (found []Concern) {
	add := func(name, from, to, predicate string) {
		if pool != "" {
			name = string(PoolField(pool, name))
		}
		found = append(found, Concern{Change: changed(name, from, to), Sentence: aks.ResourceName(pool) + predicate})
	}
	if d.pending("") || d.pending(pool) {
		return nil
	}
	if state := d.Observed.StateOf(pool); state.Broken() {
		add("provisioningState", string(aks.Succeeded), string(state), " has failed in Azure")
	}
	if stopped && !d.stoppedOnPurpose(pool) {
		add("powerState", "Running", "Stopped", " was stopped in Azure")
	}
	return found
}

// seenChanges returns the differences between two readings.
func seenChanges(before, now api.Seen) (changes []api.Change) {
	if before.KubernetesVersion == "" {
		return nil
	}

	from, to := seenValues(before), seenValues(now)
	for _, field := range changedFields(from, to) {
		pool := PoolField(PoolOf(field))
		// A value that one reading lacks was not noted, or goes with its pool.
		if field == pool || from[field] != "" && to[field] != "" {
			changes = append(changes, changed(string(field), from[field], to[field]))
		}
	}
	return changes
}

func seenValues(seen api.Seen) values {
	all := values{VersionField: seen.KubernetesVersion}
	for _, pool := range seen.Pools {
		all[PoolField(pool.Name)] = Show(listedPool)
		all[PoolField(pool.Name, VersionName)], all[PoolField(pool.Name, SizeName)] = pool.Version, pool.VMSize
		all[PoolField(pool.Name, "nodeImageVersion")] = pool.NodeImage
	}
	return all
}
