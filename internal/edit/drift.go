package edit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
)

// DriftReport is the drift of one cluster, as Azure has it now.
type DriftReport struct {
	status.Names
	Fields []plan.Finding `json:"fields"`
	// Note says that an update is open, whose fields are no drift.
	Note string `json:"note,omitempty"`
	// Error is why the cluster could not be compared with its spec.
	Error string `json:"error,omitempty"`
}

// Drift compares a cluster with its spec. Fields are those to look at, or none for all.
func (f *Editor) Drift(ctx context.Context, config *api.AKSClusterConfig, fields []string) DriftReport {
	v := f.Preview(ctx, Subject{Config: config})
	report := DriftReport{Names: v.Names, Fields: append([]plan.Finding{}, among(v.findings, fields)...)}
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

// DriftChoice says which drift a command is about.
type DriftChoice struct {
	// Fields names fields, or what they are part of, such as nodePools.work. It is empty for all.
	Fields []string
	// Strict makes it an error if one of them has no drift while others have, since that is likely a typing mistake.
	Strict bool
}

// chosen reports whether a field is one of the names or a part of one.
func chosen(field api.Field, names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(strings.ToLower(string(field))+".", strings.ToLower(name)+".")
	})
}

func among(findings []plan.Finding, names []string) []plan.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f plan.Finding) bool { return !chosen(f.Field, names) })
}

// check is given every field that the command could be about.
func (c DriftChoice) check(p *Proposal, fields []api.Field) error {
	for _, name := range c.Fields {
		if c.Strict && len(fields) > 0 && !slices.ContainsFunc(fields, func(field api.Field) bool {
			return chosen(field, []string{name})
		}) {
			var names []string
			for _, field := range fields {
				names = append(names, string(field))
			}
			return failure.Refused("%s has no drift. These have: %s", name, strings.Join(names, ", "))
		}
	}
	if !slices.ContainsFunc(fields, func(field api.Field) bool { return chosen(field, c.Fields) }) {
		p.Needless = "there is no drift"
		if len(fields) > 0 {
			p.Needless += " in " + strings.Join(c.Fields, " or ")
		}
		if !p.config.Settled() {
			p.Notes = append(p.Notes, stillUpdating(p.Name))
		}
	}
	return nil
}

// findDrift plans the spec as it is where it is owned. It also returns the name of each field that has drifted.
func (f *Editor) findDrift(ctx context.Context, p *Proposal) (inputs.Result, []api.Field, error) {
	if err := f.editSpec(ctx, p); err != nil {
		return inputs.Result{}, nil, err
	}
	planned, err := f.plan(ctx, p.edited())
	var fields []api.Field
	for _, found := range planned.Findings {
		fields, err = append(fields, found.Field), nil // The drift may be what gets an edit refused.
	}
	return planned, fields, err
}

// ProposeFix asks for the values that Azure had before it drifted.
func (f *Editor) ProposeFix(ctx context.Context, object *api.AKSClusterConfig, choice DriftChoice) *Proposal {
	return f.propose(ctx, object, func(ctx context.Context, p *Proposal) error {
		planned, fields, err := f.findDrift(ctx, p)
		if err != nil {
			return err
		} else if err := choice.check(p, fields); err != nil || p.Needless != "" {
			return err
		}
		for _, found := range among(planned.Findings, choice.Fields) {
			if found.Unfixable == "" {
				found.Fix(&p.after, &p.request)
			} else {
				p.Notes = append(p.Notes,
					fmt.Sprintf("%s cannot be fixed, because %s. aksflow drift accept keeps Azure's value",
						found.Field, found.Unfixable))
			}
		}
		if p.request.Empty() {
			return failure.Refused("%s", strings.Join(p.Notes, "; "))
		}
		return nil
	})
}

// ProposeAccept puts Azure's values in the spec and the settings.
// It also makes the pools ours that Rancher has copied into the spec.
func (f *Editor) ProposeAccept(ctx context.Context, object *api.AKSClusterConfig, choice DriftChoice) *Proposal {
	return f.propose(ctx, object, func(ctx context.Context, p *Proposal) error {
		planned, fields, err := f.findDrift(ctx, p)
		if err != nil {
			return err
		}
		for _, pool := range planned.Report.ForeignPools {
			if field := plan.PoolField(pool); p.lists(pool) {
				if fields = append(fields, field); chosen(field, choice.Fields) {
					plan.Adopt(&p.request, pool)
					p.Notes = append(p.Notes,
						fmt.Sprintf("node pool [%s] is adopted, so dropping it from the spec will delete it", pool))
				}
			}
		}
		if err := choice.check(p, fields); err != nil || p.Needless != "" {
			return err
		}
		pol := p.config.Policy()
		doc := pol.Settings
		for _, found := range among(planned.Findings, choice.Fields) {
			if err := found.Accept(&p.after, &doc, &p.request); err != nil {
				p.Notes = append(p.Notes, fmt.Sprintf("%s cannot be accepted, because %v", found.Field, err))
			} else {
				p.Notes = append(p.Notes, fmt.Sprintf("%s is accepted as %s, in place of %s",
					found.Field, cmp.Or(found.InAzure, "absent"), cmp.Or(found.Wanted, "absent")))
			}
		}
		if doc.String() != pol.Settings.String() {
			p.setSettings(doc)
		} else if p.request.Empty() {
			return failure.Refused("%s", strings.Join(p.Notes, "; "))
		}
		return nil
	})
}
