package edit

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/steps"
)

// Abort asks that Azure abort what aksflow has started, and that nothing else drain until a retry.
// It is about the update that is open when it is proposed, whichever step that has reached by the time it is made.
type Abort struct{}

func (Abort) draft(_ context.Context, p *Proposal) error {
	if p.config.Deleting() {
		return failure.Refused(
			"the deletion of a cluster cannot be aborted. Until Azure has begun it, aksflow pause holds it")
	}
	if p.config.Settled() {
		p.Needless = "aksflow is not updating it, so there is nothing to abort"
	}
	p.after.onConfig[api.AnnotationAbort] = newRequest()
	p.facts = facts{strconv.Itoa(p.config.Record.Serial)} // A failure is no reason against it.
	p.urgent = true
	return nil
}

func (Abort) review(ctx context.Context, p *Proposal) {
	notes, spared := p.editor.judgeAbort(ctx, p.config)
	p.Notes = append(notes, p.Notes...)
	p.Steps = slices.DeleteFunc(p.Steps, func(s status.Step) bool {
		return s.Kind == plan.AbortOperation && slices.Contains(spared, s.Pool)
	})
	p.stepFacts = nil
	if p.Ready() {
		p.Hold = nil
		p.Notes = append(p.Notes,
			"an abort undoes nothing. Afterwards nothing rolls nodes or deletes until you run aksflow retry "+p.Name)
	}
}

// judgeAbort says what an abort leaves half done, and returns the resources that are busy with
// somebody else's operation.
func (e *Editor) judgeAbort(ctx context.Context, config *configs.Config) (notes, spared []string) {
	live, az, err := e.ReadCluster(ctx, config)
	if live == nil {
		for _, write := range config.Record.Pending {
			if err != nil && write.State == "" {
				notes = append(notes, "if its operation still runs, "+plan.HalfDone(write))
			}
		}
		return notes, nil
	}
	poolIsBusy := slices.ContainsFunc(live.Pools, func(pool aks.Pool) bool { return pool.State.Busy() })
	for _, pool := range append([]string{""}, live.PoolNames()...) {
		write, ours := record.PendingOn(&config.Record, pool)
		state := live.StateOf(pool)
		if !state.Busy() {
			continue
		}
		var doubt error
		if ours {
			ours, doubt = steps.Started(ctx, az, write, live)
		}
		// A cluster is busy while its pool is, and the other way round.
		along := pool == "" && state == aks.Updating && poolIsBusy ||
			pool != "" && live.State.Busy() && live.State != aks.Updating
		switch {
		case doubt != nil:
			notes = append(notes, doubt.Error())
		case ours:
			notes = append(notes, plan.HalfDone(write))
			continue
		case !along:
			notes = append(notes, fmt.Sprintf("%s is %s in an operation that aksflow did not start, which goes on",
				aks.ResourceName(pool), state))
		}
		spared = append(spared, pool)
	}
	return notes, spared
}
