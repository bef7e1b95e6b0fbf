package fleet

import (
	"maps"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
)

// Queued is the state of a config that no run has taken up as it now is.
const Queued api.Outcome = "queued"

// Status is what people are told of a cluster.
type Status struct {
	status.Names
	Phase api.Phase `json:"phase"`
	// State is queued, or the outcome of the last run.
	State       api.Outcome `json:"state"`
	Paused      bool        `json:"paused,omitempty"`
	PauseReason string      `json:"pauseReason,omitempty"`
	Deleting    bool        `json:"deleting,omitempty"`
	Message     string      `json:"message,omitempty"`
	Failure     string      `json:"failure,omitempty"`
	// Since is when the message or the failure was set.
	Since   time.Time `json:"since,omitzero"`
	NextTry time.Time `json:"nextTry,omitzero"`
	// Held is what waits for an approval or a window.
	Held *api.Hold `json:"held,omitempty"`
	// Authors are those of an update that has not settled.
	api.Authors
	// Seen is as of the last run.
	status.Seen

	Drift        []string `json:"drift,omitempty"`
	ForeignPools []string `json:"foreignPools,omitempty"`
	ForeignTags  []string `json:"foreignTags,omitempty"`
	Notes        []string `json:"notes,omitempty"`

	// Policies and Window are set for one cluster.
	Policies []policy.Choice `json:"policies,omitempty"`
	Window   *status.Window  `json:"window,omitempty"`
	// Run is set for one cluster, unless Note says why not.
	Run  *Run   `json:"run,omitempty"`
	Note string `json:"note,omitempty"`
}

// StatusOf needs nothing but the config. A record that cannot be read is that cluster's failure.
func StatusOf(object *api.AKSClusterConfig) Status {
	c, err := configs.Open(object)
	if err != nil {
		return unreadable(object, err)
	}
	return statusOf(c)
}

// DetailsOf is [StatusOf] with the policies, as the last run had them.
func DetailsOf(object *api.AKSClusterConfig) Status {
	c, err := configs.Open(object)
	if err != nil {
		return unreadable(object, err)
	}
	s := statusOf(c)
	s.addPolicies(c)
	return s
}

func (s *Status) addPolicies(c *configs.Config) {
	pol := c.Policy()
	s.Policies, s.Window = pol.InForce, status.WindowOf(pol)
}

func unreadable(object *api.AKSClusterConfig, err error) Status {
	s := firstStatus(&configs.Config{AKSClusterConfig: object})
	s.State, s.Failure = api.OutcomeRefused, err.Error()
	return s
}

// firstStatus has what does not depend on the last run.
func firstStatus(c *configs.Config) Status {
	s := Status{Names: status.NamesOf(c.AKSClusterConfig), Phase: c.Status.Phase, Deleting: c.Deleting()}
	s.Paused, s.PauseReason = paused(c)
	return s
}

func statusOf(c *configs.Config) Status {
	s := firstStatus(c)
	s.Seen, s.Held, s.Authors = status.SeenOf(c.Record.Seen), c.Hold(), c.Record.Authors
	attempt, report := c.LastAttempt(), c.Record.Report
	s.Drift, s.ForeignPools, s.ForeignTags, s.Notes = report.Drift, report.ForeignPools, report.ForeignTags, report.Notes
	if !c.Current() {
		if err := c.CheckRoom(); err != nil { // No run will start.
			s.State, s.Failure = api.OutcomeRefused, err.Error()
			return s
		}
	}
	switch {
	case attempt.Fingerprint == "":
		s.queue(api.Progress{Action: "be taken up by aksflow"}.Message(c.Name))
		s.Failure = c.Status.FailureMessage // aks-operator's.
	case c.Settled() && c.Status.Phase == api.PhaseActive:
		s.State = api.OutcomeSettled
	case c.Settled():
		s.State = api.OutcomeRunning // The status is written a moment after the record.
	case c.Current():
		s.State, s.Message, s.Failure, s.Since, s.NextTry = c.State(), attempt.Message, attempt.Failure, attempt.Since,
			attempt.NotBefore
	case attempt.Outcome == api.OutcomeRunning:
		// The edit waits for the open run, which waits for Azure.
		s.State, s.Message, s.Since = api.OutcomeRunning, attempt.Message, attempt.Since
	default:
		s.queue(api.Planning.Message(c.Name))
	}
	if standing, _ := c.StandingFailure(); s.Failure == "" {
		s.Failure = standing
	}
	return s
}

// queue replaces what the last run said, which is about to be out of date.
func (s *Status) queue(message string) {
	s.State, s.Message, s.Failure, s.Since, s.NextTry, s.Held = Queued, message, "", time.Time{}, time.Time{}, nil
}

// Ended reports whether there is nothing more to wait for.
func (s *Status) Ended() bool { return s.State == api.OutcomeSettled || s.State.Failed() }

func paused(c *configs.Config) (_ bool, reason string) {
	// Without the others, since a window would load a time zone for every row of a fleet.
	only := func(annotations map[string]string) map[string]string {
		kept := policy.Controls(annotations)
		maps.DeleteFunc(kept, func(name, _ string) bool {
			return name != api.AnnotationPaused && name != api.AnnotationPauseReason && name != api.AnnotationTrustRancher
		})
		return kept
	}
	sources := c.PolicySources(nil)
	if sources.Config[api.AnnotationPaused]+sources.Rancher[api.AnnotationPaused] == "" {
		return false, ""
	}
	// A mistake is the run's to report.
	pol, _ := policy.Sources{
		Defaults: only(sources.Defaults), Rancher: only(sources.Rancher), Config: only(sources.Config),
	}.Policy()
	if !pol.Paused {
		return false, ""
	}
	return true, pol.PauseReason
}

// Reason is the message or the failure for a narrow place. What a person must know comes first.
func (s *Status) Reason() string {
	doing, why, waits := strings.Cut(strings.TrimPrefix(s.Message, "Waiting for cluster ["+s.Name+"] to "), ": ")
	switch {
	case s.Failure != "":
		return s.Failure
	case waits:
		return why + " (to " + doing + ")"
	case doing != "":
		return doing
	case s.PauseReason != "" && s.Unhealthy == "":
		return "paused: " + s.PauseReason
	}
	return s.Unhealthy
}
