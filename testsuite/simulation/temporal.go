package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/run"
)

// lostWorker is how long Temporal takes to notice that an activity's worker is gone.
const lostWorker = 10 * time.Second

// temporal is the starter's [starter.Runs].
type temporal struct{ *world }

func (t temporal) Last(_ context.Context, config *configs.Config) (run.Execution, error) {
	if x := t.cluster(config.Name).execution; x != nil {
		return x.Execution, nil
	}
	return run.Execution{}, nil
}

func (t temporal) Start(_ context.Context, config *configs.Config, trigger string, repeats int) error {
	c, id := t.cluster(config.Name), uuid.NewString()
	if c.running() {
		return nil
	}
	x := &execution{cluster: c, edited: make(chan struct{}, 1), Execution: run.Execution{
		ID: id, State: run.Open, Deletion: config.Deleting(), Subject: run.Subject(config), Repeats: repeats,
		Started: time.Now(),
	}}
	x.run = run.Run{
		Ticket: run.Ticket{Ref: configs.RefTo(config.AKSClusterConfig), Attempt: id}, Deletion: x.Deletion,
		Started: x.Started,
	}
	x.open, x.terminate = context.WithCancel(t.ctx)
	x.wanted, x.cancel = context.WithCancel(x.open)
	c.execution = x
	t.logf("a run of %s starts: %s", c.name, trigger)
	t.spawn("run of "+c.name, x.execute)
	return nil
}

func (t temporal) Cancel(_ context.Context, config *configs.Config, _ string) error {
	t.cluster(config.Name).execution.cancel()
	return nil
}

func (t temporal) TellOfEdit(_ context.Context, config *configs.Config, _ string) error {
	signal(t.cluster(config.Name).execution.edited)
	return nil
}

func (temporal) Announce(context.Context, notify.Event) error { return nil }

// execution stands for a run's workflow. It is that run's [run.Driver], and outlives the workers.
type execution struct {
	run.Execution
	cluster *cluster
	run     run.Run
	// open ends when the run is terminated, and wanted also when it is cancelled.
	open, wanted      context.Context
	terminate, cancel context.CancelFunc
	edited            chan struct{}
	shown             api.Progress
	// working says that it has begun, and has not reached its end.
	working bool
}

func (x *execution) execute() {
	in := x.run.FinishInput(x.run.Converge(x))
	x.working = false
	var out run.FinishOutput
	_ = x.activity(x.open, "finish", func(ctx context.Context, r *run.Runner, _ bool) (err error) {
		out, err = r.Finish(ctx, x.ID, viaJSON[run.FinishInput](in), run.Reset{})
		return err
	})
	if x.open.Err() != nil {
		return
	}
	x.cluster.logf("the run of %s ends as %s: %s", x.cluster.name, out.Outcome, api.WithUndo(out.Message, out.Undo))
	if out.Outcome == api.OutcomeStopped {
		x.end(run.Cancelled)
	} else {
		x.end(run.Closed)
	}
	x.cluster.afterRun(x, out.Outcome)
}

func (x *execution) end(state run.ExecutionState) {
	x.State, x.Ended = state, time.Now()
	x.terminate()
	signal(x.cluster.starterWake)
}

// activity tries the work until it has an answer, or until is over. Again says that an earlier try may have had
// effects.
func (x *execution) activity(
	until context.Context, name string, work func(ctx context.Context, r *run.Runner, again bool) error,
) *failure.Failure {
	w, name := x.cluster.world, x.cluster.name+" "+name
	for again := false; ; again = true {
		w.await(name)
		if until.Err() != nil {
			return &failure.Failure{Outcome: api.OutcomeStopped, Reason: "the run was cancelled"}
		}
		worker := w.worker
		ctx, cancel := context.WithCancel(context.WithValue(until, activityKey{}, name))
		stop := context.AfterFunc(worker.life, cancel)
		err := work(ctx, worker.runner, again)
		stop()
		cancel()
		w.await(name)
		switch {
		case until.Err() != nil:
		case worker.life.Err() != nil:
			_ = azure.Pause(until, lostWorker)
		case err == nil:
			return nil
		case failure.Of(err) != nil:
			return new(viaJSON[failure.Failure](failure.Of(err)))
		default:
			w.logf("%s is tried again: %v", name, err)
			_ = azure.Pause(until, time.Second)
		}
	}
}

func (x *execution) call() run.Call { return run.Call{RunID: x.ID, Waiting: func(string) {}} }

func (x *execution) Now() time.Time { return time.Now() }

func (x *execution) Plan(in run.PlanInput) (out run.PlanOutput, _ *failure.Failure) {
	failed := x.activity(x.wanted, "plan", func(ctx context.Context, r *run.Runner, again bool) (err error) {
		in.Settle = nil
		if again {
			in.Version = ""
		} else if !x.Deletion && in.Running == nil {
			in.Settle = new(x.run.FinishInput(run.Ending{Outcome: api.OutcomeSettled}))
		}
		out, err = r.Plan(ctx, x.call(), in)
		return err
	})
	x.cluster.notePlan(&out.Plan)
	x.working = true
	if in.Running != nil && len(out.Stages) > 0 {
		x.cluster.tally[besideAStep]++
	}
	return viaJSON[run.PlanOutput](out), failed
}

func (x *execution) Apply(stage []run.StepInput, ended func(run.StepInput, run.StepOutput), edited func()) {
	type result struct {
		in  run.StepInput
		out run.StepOutput
	}
	results := make(chan result, len(stage))
	for _, in := range stage {
		name := fmt.Sprint("step ", in.Number)
		x.cluster.spawn(x.cluster.name+" "+name, func() {
			var out run.StepOutput
			defer func() { results <- result{in, out} }()
			failed := x.activity(x.wanted, name, func(ctx context.Context, r *run.Runner, again bool) (err error) {
				if again {
					in.Version = ""
				}
				out, err = r.Step(ctx, x.call(), in)
				return err
			})
			out.Failure = failed
		})
	}
	for left := len(stage); left > 0; {
		r := result{}
		select { // A select would choose by chance between two that are ready.
		case r = <-results:
		default:
			select {
			case r = <-results:
			case <-x.edited:
				edited()
				continue
			}
		}
		left--
		ended(r.in, r.out)
	}
}

// Changed shows the current step. It does so once for each stage, and does not try again.
func (x *execution) Changed() {
	running, worker := x.run.Progress.Running(), x.cluster.worker
	if running.Action == "" || running.Action == x.shown.Action || x.open.Err() != nil {
		return
	}
	in := run.SyncInput{Ticket: x.run.Ticket, Message: running.Message(x.cluster.name), Progress: running}
	in.Version, x.shown = "", running
	_ = worker.runner.Sync(x.open, x.ID, in)
}
