package status

import (
	"slices"

	"github.com/aksflow/aksflow/api"
)

// Group sorts clusters by what they ask of a person.
type Group string

// The groups.
const (
	GroupFailed   Group = "failed"
	GroupApproval Group = "needs approval"
	GroupWaiting  Group = "waiting"
	GroupRunning  Group = "running"
	GroupSettled  Group = "settled"
)

// Groups has the most urgent first.
var Groups = []Group{GroupFailed, GroupApproval, GroupWaiting, GroupRunning, GroupSettled}

// Group returns the cluster's. A failure that is not cured comes before whatever else runs or waits.
func (s *Status) Group() Group {
	switch {
	case s.State.Failed() || s.Failure != "" || s.Faulty():
		return GroupFailed
	case s.Held != nil && s.Held.NeedsApproval:
		return GroupApproval
	case s.State == api.OutcomeWaiting:
		return GroupWaiting
	case s.State == api.OutcomeSettled:
		return GroupSettled
	}
	return GroupRunning
}

// Urgency is lowest for the clusters that most need a look.
func (s *Status) Urgency() int { return slices.Index(Groups, s.Group()) }

// Faulty reports whether something has failed or been exposed in Azure that no run has reported, or is putting right.
func (s *Status) Faulty() bool {
	return (s.Faults() != "" || s.Exposed) && s.Failure == "" &&
		(s.State == api.OutcomeSettled || s.State == api.OutcomeWaiting)
}

// NeedsPerson reports whether the cluster has failed, or waits for something that time alone does not bring.
func (s *Status) NeedsPerson() bool {
	group := s.Group()
	return group == GroupFailed || group == GroupApproval || group == GroupWaiting && (s.Paused || !s.scheduled)
}
