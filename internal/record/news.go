package record

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// News is what the end of a run means to people. The values are the kinds of event in a notification.
type News string

// The kinds of news.
const (
	Failed        News = "failed"
	Recovered     News = "recovered"
	NeedsApproval News = "needs-approval"
	// DeletionHeld is a deletion that waits for a window, a freeze or a pause.
	// Rancher no longer shows the cluster, which still costs money.
	DeletionHeld News = "deletion-held"
	Finished     News = "finished"
	// Routine is any other end, such as that of an automatic try which failed as before.
	Routine News = "run"
)

// NoteNews notes what is new about the attempt that has just ended. Worked says that it ran a step.
func NoteNews(r *api.Record, worked bool) {
	a, notified, news := &r.Attempt, &r.Notified, Routine
	// The text is no part of it, since each try's has a new request ID.
	failure := a.Fingerprint + " " + string(a.Outcome)
	writes := failedWrites(r)
	notified.Worked = notified.Worked || worked
	switch {
	case a.Outcome == api.OutcomeSettled:
		if notified.Failure != "" {
			news = Recovered
		} else if notified.Worked {
			news = Finished
		}
		*notified = api.Notified{}
	case a.Outcome.Failed() && (notified.Failure != failure || !sets.New(notified.Writes...).HasAll(writes...)):
		news, notified.Failure = Failed, failure
	case a.Outcome == api.OutcomeWaiting && r.Hold != nil && r.Hold.NeedsApproval && notified.Hash != r.Hold.Hash:
		news, notified.Hash = NeedsApproval, r.Hold.Hash
	}
	if a.Outcome == api.OutcomeWaiting && a.Failure == "" && notified.Failure != "" {
		notified.Failure = failure // That failure is over, so the same one would be news again.
	}
	if a.Outcome.Failed() {
		notified.Writes = writes
	}
	notified.News = string(news)
}

// failedWrites names each by its step and its pool.
func failedWrites(r *api.Record) []string {
	failed := collect.Filter(r.Pending, func(w api.Pending) bool { return w.Failure != "" })
	return collect.Map(failed, func(w api.Pending) string { return w.Step + " " + w.Pool })
}

// NoteHeldDeletion follows [NoteNews] for a config that is being deleted.
func NoteHeldDeletion(r *api.Record) {
	needsApproval := r.Hold != nil && r.Hold.NeedsApproval
	if r.Attempt.Outcome == api.OutcomeWaiting && !needsApproval && !r.Notified.DeletionHeld {
		r.Notified.News, r.Notified.DeletionHeld = string(DeletionHeld), true
	}
}
