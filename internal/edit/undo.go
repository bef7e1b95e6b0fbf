package edit

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
)

// Undo takes back the last edit as far as Azure allows, and withdraws what has not started.
// If a part of an edit has got it refused, only that part goes.
type Undo struct {
	// Fields names fields, or what they are part of, such as nodePools.work. It is empty for all.
	Fields []string
	// Strict makes it an error if one of them has not changed while others have, since that is likely a typing mistake.
	Strict bool
}

func (u Undo) draft(ctx context.Context, p *Proposal) error {
	if _, mistake := p.config.PolicySources(nil).Policy(); mistake != nil {
		return p.undoMistakes(mistake)
	}
	if err := p.checkEditable(ctx); err != nil {
		return err
	}
	in, err := p.editor.ForUndo(ctx, p.configAt(p.before))
	if in.Observed == nil {
		return cmp.Or[error](err, failure.Refused("the cluster does not exist in Azure, so it has no earlier state"))
	}
	p.live = in.Observed
	spec, found := u.withoutCause(p, in)
	samePools := slices.EqualFunc(spec.NodePools, p.before.NodePools,
		func(a, b api.NodePool) bool { return a.Name == b.Name })
	// A replacement that is the cause goes back as a whole, if that is still possible.
	if !found || in.Record.Replacements != nil && !samePools {
		if err := u.retract(ctx, p, in); err != nil {
			return err
		}
	}
	if found && p.after.equal(p.before) {
		p.after.Spec, p.request.Undone = spec, plan.Undone(p.before.Spec, spec, false)
		p.note("only the cause of the failure is taken back. A second undo takes back any rest of the edit")
	}
	for _, change := range plan.DescribeChanges(p.before.Spec, p.after.Spec) {
		p.note("the spec goes back in %s", text.Clip(change.String(), 300))
	}
	if p.after.equal(p.before) && p.request.Empty() {
		p.Needless = "there is nothing to take back"
	}
	return nil
}

// undoMistakes gives each mistyped annotation its last good value.
func (p *Proposal) undoMistakes(mistake error) error {
	onConfig, onRancher := p.config.LastGoodValues()
	for _, part := range []struct {
		on     annotations
		values patch
	}{{p.after.onConfig, onConfig}, {p.after.onRancher, onRancher}} {
		for _, name := range collect.Keys(part.values) {
			part.on.set(name, part.values[name])
			p.note("the annotation %s goes back to %s", name, text.Clip(ptr.Deref(part.values[name], "none"), 300))
		}
	}
	if p.after.equal(p.before) {
		return failure.Refused("%v", mistake)
	}
	p.urgent = true // Whatever else is refused, this must go first.
	return nil
}

func (u Undo) withoutCause(p *Proposal, in plan.Input) (_ api.Spec, found bool) {
	refused := p.config.Record.Attempt.Outcome == api.OutcomeRefused || in.Record.Halted != ""
	if !refused || u.Fields != nil {
		return api.Spec{}, false
	}
	return plan.Undo(in)
}

func (u Undo) retract(ctx context.Context, p *Proposal, in plan.Input) error {
	var edited []api.Field
	back := plan.Retract(in, func(field api.Field) bool {
		edited = collect.Union(edited, []api.Field{field})
		return chosen(field, u.Fields)
	})
	if err := checkNames(u.Fields, edited, "has not changed"); err != nil && u.Strict {
		return err
	}
	p.after.Spec = back.Spec
	p.makeChanges(back.Settings)
	for _, entry := range back.Replace {
		p.askToReplace(entry)
	}
	if u.Fields == nil {
		p.withdrawRequests(&in)
	}
	if back.Upgraded != nil {
		problems, err := p.rollBack(ctx, back.Upgraded, false)
		if err != nil {
			return err
		}
		back.Lacks = append(back.Lacks, problems...)
	}
	for _, lack := range back.Lacks {
		p.lack("%s", lack)
	}
	p.request.Undone = plan.Undone(p.before.Spec, p.after.Spec, back.Settings != nil)
	return nil
}

// withdrawRequests calls off the work that no field stands for.
func (p *Proposal) withdrawRequests(in *plan.Input) {
	r := &in.Record
	if r.Imaging.Open || r.Imaging.Owed != nil || policy.Renewed(in.Policy.NodeImage, r.Imaging.Request) {
		delete(p.after.onConfig, api.AnnotationNodeImage)
		delete(p.after.onRancher, api.AnnotationNodeImage)
		p.note("no further pool gets the latest node image. aksflow rollback takes back one that has it")
	}
	asksForTask := func(q api.Request) bool { return q.Task != "" && !slices.Contains(r.Answered, q.ID) }
	if slices.ContainsFunc(record.RequestedTasks, func(task api.Task) bool { return record.HasTask(r, task) }) ||
		slices.ContainsFunc(in.Policy.Requests, asksForTask) {
		p.request.WithdrawTasks = true
		p.note("a forced upgrade, new certificates and a new secret are called off, unless Azure has begun them")
	}
	open := record.OpenRollbacks(r, in.Policy.Rollbacks)
	kept := collect.Filter(open, func(entry policy.Rollback) bool {
		_, begun := record.PendingOn(r, entry.Pool)
		return entry.Image == "" || begun
	})
	if len(kept) < len(open) {
		delete(p.after.onConfig, api.AnnotationRollback)
		delete(p.after.onRancher, api.AnnotationRollback)
		p.besideSpec().set(api.AnnotationRollback, orNil(policy.JoinRollbacks(kept)))
		p.note("the rollback of node images is called off")
	}
}
