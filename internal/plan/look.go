package plan

import (
	"cmp"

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
	// Opened says that one of them has opened the API server, although the spec may say nothing of that.
	Opened bool
	// Partial says that a pool is busy, so its drift is not known.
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
	if sight.Report = stored.Report; in.Mistake == "" && d.bind() == nil {
		d.addSteps()
		sight.Report.Drift, sight.Report.Exposed = d.report.Drift, d.report.Exposed
		if len(d.problems) == 0 {
			sight.Report.ForeignPools, sight.Report.ForeignTags = d.report.ForeignPools, d.report.ForeignTags
		}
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
	sight.Opened = len(sight.Changes) > 0 && sight.Changes[0].Field == string(IPRangesField)
	return sight
}

// mayFix rules out what would change a version, replace a pool, resume a failed operation or be refused by Azure.
func (d *draft) mayFix(f *Finding) bool {
	path := pathOf(f.Field)
	pool := d.Observed.Pool(path.pool)
	return d.unchangeable(f.Field, f.wanted[f.Field]) == "" && !path.isVersion() && foundationOf(f.Field) == nil &&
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

// seenChanges returns the differences between two readings. An API server that was opened comes first.
func seenChanges(before, now api.Seen) (changes []api.Change) {
	if before.KubernetesVersion == "" {
		return nil
	}
	if before.Restricted && !now.Restricted {
		changes = append(changes, changed(string(IPRangesField), "some addresses", "every address"))
	}
	from, to := seenValues(before), seenValues(now)
	for _, field := range changedFields(from, to) {
		pool := PoolField(PoolOf(field))
		// A value that one reading lacks was not noted, or goes with its pool.
		if field == pool || from[field] != "" && to[field] != "" {
			changes = append(changes, changed(string(field), cmp.Or(from[field], "absent"), cmp.Or(to[field], "absent")))
		}
	}
	return changes
}

func seenValues(seen api.Seen) values {
	all := values{VersionField: seen.KubernetesVersion}
	for _, pool := range seen.Pools {
		all[PoolField(pool.Name)] = "present"
		all[PoolField(pool.Name, VersionName)], all[PoolField(pool.Name, SizeName)] = pool.Version, pool.VMSize
		all[PoolField(pool.Name, "nodeImageVersion")] = pool.NodeImage
	}
	return all
}
