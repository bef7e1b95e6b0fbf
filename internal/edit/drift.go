package edit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
)

// DriftReport is the drift of one cluster, as Azure has it now.
type DriftReport struct {
	status.Names
	Fields []plan.Finding `json:"fields"`
	// Others has a sentence for each thing that is amiss and is no field, such as a stop or a failed pool.
	Others []string `json:"others,omitempty"`
	// Note says that an update is open, whose fields are no drift.
	Note string `json:"note,omitempty"`
	// Error is why the cluster could not be compared with its spec.
	Error string `json:"error,omitempty"`
}

// Drift compares a cluster with its spec. Fields are those to look at, or none for all.
func (e *Editor) Drift(ctx context.Context, config *api.AKSClusterConfig, fields []string) DriftReport {
	v := e.Preview(ctx, Subject{Config: config})
	report := DriftReport{Names: v.Names, Fields: append([]plan.Finding{}, findingsNamed(v.findings, fields)...)}
	if len(fields) == 0 {
		report.Others = plan.BesideFindings(v.Drift, v.findings)
	}
	if v.findings == nil {
		report.Error = cmp.Or(v.Error, v.Failure)
	}
	if len(v.Steps) > 0 {
		report.Note = stillUpdating(v.Name)
	}
	return report
}

func stillUpdating(name string) string {
	return fmt.Sprintf("an edit or a fix has yet to land, and aksflow plan %s shows it. "+
		"To call that off, give the field Azure's value, such as with aksflow set", name)
}

// ResolveDrift says which value of each drifted field is wanted.
type ResolveDrift struct {
	// Accept puts Azure's values in the spec and the settings, and makes the pools ours that Rancher has copied into
	// the spec. Otherwise the values from before the drift are asked for.
	Accept bool
	// Fields names fields, or what they are part of, such as nodePools.work. It is empty for all.
	Fields []string
	// Strict makes it an error if one of them has no drift while others have, since that is likely a typing mistake.
	Strict bool
	// Only, if it is set, leaves every other field alone, even one that is part of these.
	Only []api.Field
}

func (d ResolveDrift) draft(ctx context.Context, p *Proposal) error {
	if err := p.checkEditable(ctx); err != nil {
		return err
	}
	result, err := p.editor.plan(ctx, p.configAt(p.before))
	if err != nil && len(result.Findings) == 0 { // The drift may be what gets an edit refused.
		return err
	}
	if d.Only != nil {
		result.Findings = collect.Filter(result.Findings,
			func(f plan.Finding) bool { return slices.Contains(d.Only, f.Field) })
	}
	fields := collect.Map(result.Findings, func(f plan.Finding) api.Field { return f.Field })
	resolve := fixDrift
	if d.Accept {
		resolve = acceptDrift
		fields = append(fields, d.adoptCopies(p, result.Report.ForeignPools)...)
	}
	if err := d.check(p, fields); err != nil || p.Needless != "" {
		return err
	}
	resolve(p, findingsNamed(result.Findings, d.Fields))
	if p.request.Empty() && p.after.equal(p.before) {
		return failure.Refused("%s", strings.Join(p.Notes, "; "))
	}
	return nil
}

// chosen reports whether a field is one of the names or a part of one.
func chosen(field api.Field, names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(strings.ToLower(string(field))+".", strings.ToLower(name)+".")
	})
}

// checkNames fails if there are fields to choose from, and a name chooses none.
func checkNames(names []string, fields []api.Field, lack string) error {
	for _, name := range names {
		named := func(field api.Field) bool { return chosen(field, []string{name}) }
		if len(fields) > 0 && !slices.ContainsFunc(fields, named) {
			all := collect.Map(fields, func(field api.Field) string { return string(field) })
			return failure.Refused("%s %s. These have: %s", name, lack, strings.Join(all, ", "))
		}
	}
	return nil
}

func findingsNamed(findings []plan.Finding, names []string) []plan.Finding {
	return collect.Filter(findings, func(f plan.Finding) bool { return chosen(f.Field, names) })
}

// check is given every field that the command could be about.
func (d ResolveDrift) check(p *Proposal, fields []api.Field) error {
	if err := checkNames(d.Fields, fields, "has no drift"); err != nil && d.Strict {
		return err
	}
	if !slices.ContainsFunc(fields, func(field api.Field) bool { return chosen(field, d.Fields) }) {
		p.Needless = "there is no drift"
		if len(fields) > 0 {
			p.Needless += " in " + strings.Join(d.Fields, " or ")
		}
		if !p.config.Settled() {
			p.Notes = append(p.Notes, stillUpdating(p.Name))
		}
	}
	return nil
}

// adoptCopies adopts the chosen ones of the foreign pools that the spec lists. It returns the fields of them all.
func (d ResolveDrift) adoptCopies(p *Proposal, foreign []string) (fields []api.Field) {
	for _, pool := range collect.Filter(foreign, p.lists) {
		fields = append(fields, plan.PoolField(pool))
		if chosen(plan.PoolField(pool), d.Fields) {
			plan.Adopt(&p.request, pool)
			p.note("node pool [%s] is adopted, so dropping it from the spec will delete it", pool)
		}
	}
	return fields
}

func fixDrift(p *Proposal, findings []plan.Finding) {
	for _, found := range findings {
		if found.Unfixable == "" {
			found.Fix(&p.after.Spec, &p.request)
		} else {
			p.note("%s cannot be fixed, because %s. aksflow drift accept keeps Azure's value", found.Field, found.Unfixable)
		}
	}
}

func acceptDrift(p *Proposal, findings []plan.Finding) {
	pol := p.config.Policy()
	doc := pol.Settings
	for _, found := range findings {
		if err := found.Accept(&p.after.Spec, &doc, &p.request); err != nil {
			p.note("%s cannot be accepted, because %v", found.Field, err)
		} else {
			p.note("%s is accepted as %s, in place of %s",
				found.Field, cmp.Or(found.InAzure, "absent"), cmp.Or(found.Wanted, "absent"))
		}
	}
	p.makeChanges(pol.Settings.Difference(doc))
}
