// Package status works out what people and programs are told of a cluster. It does no I/O.
//
// [Of] returns the one status, whose state, message and failure are chosen in state.go. The config's conditions,
// Rancher's dashboard, commands, the page, rollouts, metrics and notifications only render it.
package status

import (
	"cmp"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// Input is all that a cluster's status follows from.
type Input struct {
	Config *api.AKSClusterConfig
	Record *api.Record
	// Current says that the record's last run was about the config as it is now.
	Current  bool
	Policies policy.Sources
	// InRancher says that one of Rancher's clusters owns the config.
	InRancher bool
	// Obstacle is why no run can start, such as a damaged record, or nil.
	Obstacle error
}

func (in Input) settled() bool  { return in.Current && in.Record.Attempt.Outcome == api.OutcomeSettled }
func (in Input) deleting() bool { return in.Config.DeletionTimestamp != nil }

// policy returns what can be read of it. A mistake is the run's to report.
func (in Input) policy() policy.Policy {
	pol, _ := in.Policies.Policy()
	return pol
}

// Status is what people are told of a cluster.
type Status struct {
	Names
	Phase api.Phase `json:"phase"`
	Summary
	Paused      bool   `json:"paused,omitempty"`
	PauseReason string `json:"pauseReason,omitempty"`
	Deleting    bool   `json:"deleting,omitempty"`
	// Held is what waits for an approval or a window.
	Held *api.Hold `json:"held,omitempty"`
	// Rolls has each pool whose nodes are being replaced or removed.
	Rolls []api.Roll `json:"rolls,omitempty"`
	// Authors are those of an update that has not settled.
	api.Authors
	// Seen is as Azure was last read.
	Seen
	// OwedImages names the pools that have yet to get the latest node image, because they were stopped or had failed.
	OwedImages []string `json:"owedImages,omitempty"`
	// WithdrawnImages names those that a rollback or an undo has taken out of the last request for it.
	WithdrawnImages []string `json:"-"`

	// Reading is nil if the cluster is not watched, or if that is not known.
	Reading *Reading `json:"reading,omitempty"`
	// Sightings has the last changes that others have made in Azure, the newest first.
	Sightings []api.Sighting `json:"sightings,omitempty"`
	// Exposed says that the API server was opened to every address, against the spec.
	Exposed      bool     `json:"exposed,omitempty"`
	Drift        []string `json:"drift,omitempty"`
	ForeignPools []string `json:"foreignPools,omitempty"`
	ForeignTags  []string `json:"foreignTags,omitempty"`
	Notes        []string `json:"notes,omitempty"`

	// LastRun is what the last run said, even if the config has been edited since.
	LastRun Summary `json:"-"`
	// Undecided says that no run has found out yet whether the config calls for any change.
	Undecided bool `json:"-"`

	// scheduled says that a window or a power schedule will start a run.
	scheduled bool
}

// Of returns a cluster's status.
func Of(in Input) Status {
	attempt, report := &in.Record.Attempt, &in.Record.Report
	open := attempt.Outcome == api.OutcomeRunning || attempt.Outcome == api.OutcomeSuperseded
	s := Status{
		Names:           NamesOf(in.Config),
		Phase:           in.Config.Status.Phase,
		Deleting:        in.deleting(),
		Rolls:           rolling(in),
		Authors:         in.Record.Authors,
		Seen:            SeenOf(in.Record.Seen),
		OwedImages:      in.Record.Imaging.Owed,
		WithdrawnImages: in.Record.Imaging.Withdrawn,
		scheduled:       !attempt.NotBefore.IsZero() || !attempt.PowerChange.IsZero() && in.Record.Hold == nil,
		Drift:           report.Drift,
		ForeignPools:    report.ForeignPools,
		ForeignTags:     report.ForeignTags,
		Notes:           append(collect.Map(record.Contested(in.Record), DescribeContest), report.Notes...),
		Exposed:         report.Exposed,
		Sightings:       in.Record.Watch.Sightings,
		Undecided:       !in.Current || open && attempt.Steps == nil && attempt.Message == "",
	}
	s.Summary, s.LastRun = summarize(in)
	// A policy may load a time zone, which is too slow to do for every cluster of a fleet.
	if in.Policies.Config[api.AnnotationPaused]+in.Policies.Rancher[api.AnnotationPaused] != "" {
		if pol := in.policy(); pol.Paused {
			s.Paused, s.PauseReason = true, pol.PauseReason
		}
	}
	if in.Current {
		s.Held = in.Record.Hold
	}
	return s
}

// PhaseName is the phase as people are told of it.
func (s *Status) PhaseName() string {
	if s.Deleting {
		return "deleting"
	}
	return cmp.Or(string(s.Phase), "new")
}

// Reason is the failure or the message for a narrow place. What a person must know comes first, and no undo follows.
func (s *Status) Reason() string {
	switch {
	case s.Problem != "":
		return s.Problem
	case s.Exposed && s.Message == "" && len(s.Drift) > 0:
		return s.Drift[0]
	case s.Progress.Cause != "":
		return s.Progress.Cause + " (to " + s.Progress.Action + ")"
	case s.Message != "":
		return cmp.Or(s.Progress.Action, s.Message)
	case s.PauseReason != "" && s.Unhealthy == "":
		return "paused: " + s.PauseReason
	case s.Reading.Stale() && s.Unhealthy == "":
		return "Azure was " + s.Reading.String()
	}
	return s.Unhealthy
}
