package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/standard/keeper"
	"github.com/aksflow/aksflow/internal/watch"
)

// newWatch returns one that remembers nothing. It has a process of its own, so that its readings are not a run's.
func (w *world) newWatch() *watch.Watch {
	editor := edit.New(w.newProcess("watch", w.defaults).reader)
	return &watch.Watch{
		Editor: editor, Period: time.Minute,
		Standards: &keeper.Keeper{
			Store: keeper.Store{Editor: editor}, Announce: func(context.Context, notify.Event) error { return nil },
		},
		Announce: func(_ context.Context, e notify.Event) error {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.logf("the watch says of %s: %s", e.Config, e.Message)
			w.tally[toldOfDrift]++
			if c := w.cluster(e.Config); !c.changedOutside && !c.hasHadFaults() {
				w.breaks(ruleTruth, "nobody else has changed %s, and the watch says: %s", c.name, e.Message)
			}
			return nil
		},
	}
}

// hasHadFaults reports whether a write may have had another end than aksflow was told of.
func (c *cluster) hasHadFaults() bool { return len(c.faults) > 0 || c.forgotten }

// watchAzure is one period of the watch.
func (c *cluster) watchAzure([]string) bool {
	before := map[*cluster]string{}
	quiet := map[*cluster]bool{}
	for _, c := range c.clusters {
		before[c], quiet[c] = c.marks(), c.isQuiet()
		// A creation may leave drift, since Azure gives the first pools the control plane's version.
		c.changedOutside = c.changedOutside || c.config() != nil && c.status().Sightings == nil && c.status().Drift != nil
	}
	var err error
	c.perform(func() { err = c.worker.watch.Look(withIntent(c.ctx, &intent{byWatch: true})) })
	for _, c := range c.clusters {
		if quiet[c] && c.isQuiet() && err == nil && before[c] == c.marks() {
			c.checkWatched()
			c.checkJudged()
		}
	}
	return true
}

// marks changes with each write of a rollout or of the drift policy, after which the watch waits for its next period.
func (c *cluster) marks() string {
	if c.config() == nil {
		return ""
	}
	return c.both(api.AnnotationRequest) + c.config().Annotations[edit.AnnotationEdits]
}

// noteFix judges an edit that the watch has made.
func (c *cluster) noteFix() {
	c.tally[fixedDrift]++
	if c.policy(api.AnnotationDrift) != "fix" {
		c.breaks(ruleAsked, "the watch edits %s, whose policy is to report", c.name)
	}
	c.allowSpec()
}

func (c *cluster) isQuiet() bool {
	return c.upToDate() && !c.busy() && c.status().State == api.OutcomeSettled
}

// checkWatched wants the status to say what Azure has now.
func (c *cluster) checkWatched() {
	said := c.status()
	azure, exists := c.inAzure()
	failed := hasFailed(azure.State) || slices.ContainsFunc(azure.Pools,
		func(p emulator.Pool) bool { return hasFailed(p.State) })
	switch {
	case said.Gone && (!exists || c.forgotten):
	case said.Gone, !exists, said.KubernetesVersion != azure.CurrentVersion &&
		!failed, len(said.Pools) != len(azure.Pools),
		failed != (said.Faults() != ""):
		c.breaks(ruleTruth, "after the watch, %s shows %+v, and Azure has %+v", c.name, said.Seen, azure)
	case len(azure.AuthorizedIPRanges) == 0 && len(c.saved.AuthorizedIPRanges) > 0 && !said.Exposed:
		c.breaks(ruleTruth, "the API server of %s is open against its spec, and the watch does not say so", c.name)
	}
}
