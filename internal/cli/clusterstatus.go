package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
)

// stateQueued is the state of a config that no run has taken up as it now is.
const stateQueued api.Outcome = "queued"

// clusterName is how every command's output names a cluster.
type clusterName struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// ClusterName is the name in Azure.
	ClusterName string `json:"clusterName"`
}

func nameOf(c *api.AKSClusterConfig) clusterName {
	return clusterName{Namespace: c.Namespace, Name: c.Name, ClusterName: c.Spec.ClusterName}
}

func (n clusterName) title() string { return title(n.ClusterName, n.Name) }

// clusterStatus is what status prints about a cluster.
type clusterStatus struct {
	clusterName
	Phase api.Phase `json:"phase"`
	// State is queued, or the outcome of the last run.
	State    api.Outcome `json:"state"`
	Paused   bool        `json:"paused,omitempty"`
	Deleting bool        `json:"deleting,omitempty"`
	Message  string      `json:"message,omitempty"`
	Failure  string      `json:"failure,omitempty"`
	// Since is when the message or the failure was set.
	Since   time.Time `json:"since,omitzero"`
	NextTry time.Time `json:"nextTry,omitzero"`

	Drift        []string `json:"drift,omitempty"`
	ForeignPools []string `json:"foreignPools,omitempty"`
	ForeignTags  []string `json:"foreignTags,omitempty"`

	// Run is set for one cluster, unless Note says why not.
	Run  *runReport `json:"run,omitempty"`
	Note string     `json:"note,omitempty"`
}

// statusOf needs nothing but the config. A record that cannot be read is that cluster's failure.
func statusOf(object *api.AKSClusterConfig) clusterStatus {
	s := clusterStatus{clusterName: nameOf(object), Phase: object.Status.Phase, Paused: isPaused(object), Deleting: object.DeletionTimestamp != nil}
	c, err := configs.Open(object)
	if err != nil {
		s.State, s.Failure = api.OutcomeRefused, err.Error()
		return s
	}
	attempt, report := c.Record.Attempt, c.Record.Report
	s.Drift, s.ForeignPools, s.ForeignTags = report.Drift, report.ForeignPools, report.ForeignTags
	switch {
	case attempt.Fingerprint == "":
		s.queue(plan.Waiting(c.Name, "be taken up by aksflow"))
		s.Failure = object.Status.FailureMessage // aks-operator's.
	case c.Settled() && c.Status.Phase == api.PhaseActive:
		s.State = api.OutcomeSettled
	case c.Settled():
		s.State = api.OutcomeRunning // The status is written a moment after the record.
	case c.Current():
		s.State, s.Message, s.Failure, s.Since, s.NextTry = c.State(), attempt.Message, attempt.Failure, attempt.Since, attempt.NotBefore
	case attempt.Outcome == api.OutcomeRunning:
		// The edit waits for the open run, which waits for Azure.
		s.State, s.Message, s.Since = api.OutcomeRunning, attempt.Message, attempt.Since
	default:
		s.queue(plan.Waiting(c.Name, "plan its update"))
	}
	return s
}

// queue replaces what the last run said, which is about to be out of date.
func (s *clusterStatus) queue(message string) {
	s.State, s.Message, s.Failure, s.Since, s.NextTry = stateQueued, message, "", time.Time{}, time.Time{}
}

// ended reports whether there is nothing more to wait for.
func (s *clusterStatus) ended() bool { return s.State == api.OutcomeSettled || s.State.Failed() }

func isPaused(c *api.AKSClusterConfig) bool {
	return strings.EqualFold(strings.TrimSpace(c.Annotations[api.AnnotationPaused]), "true")
}

func paintOutcome(outcome api.Outcome) painted {
	colors := map[api.Outcome]color{api.OutcomeSettled: green, api.OutcomeRunning: cyan, api.OutcomeWaiting: yellow, stateQueued: yellow}
	if outcome.Failed() {
		return painted{string(outcome), red}
	}
	return painted{string(outcome), colors[outcome]}
}

func (s *clusterStatus) state() painted {
	state := paintOutcome(s.State)
	if s.Paused {
		state.text += ",paused"
	}
	return state
}

func (s *clusterStatus) phase() string {
	if s.Deleting {
		return "deleting"
	}
	return cmp.Or(string(s.Phase), "new")
}

// cluster prints one cluster's page.
func (p *printer) cluster(s *clusterStatus) {
	p.line("Cluster:        %s", painted{s.ClusterName, bold})
	p.line("Config:         %s/%s", s.Namespace, s.Name)
	p.line("Phase:          %s", s.phase())
	if s.Since.IsZero() {
		p.line("State:          %s", s.state())
	} else {
		p.line("State:          %s for %s", s.state(), elapsed(s.Since, time.Time{}))
	}
	field := func(label, value string) {
		if value != "" {
			p.line("%s%s %s", label+":", strings.Repeat(" ", len("Foreign pools ")-len(label)), value)
		}
	}
	field("Message", s.Message)
	field("Failure", s.Failure)
	if s.NextTry.After(time.Now()) {
		field("Next try", "in "+elapsed(time.Now(), s.NextTry))
	}
	for _, drift := range s.Drift {
		field("Drift", drift)
	}
	field("Foreign pools", strings.Join(s.ForeignPools, ", "))
	field("Foreign tags", strings.Join(s.ForeignTags, ", "))
	if s.Run != nil {
		field("Trigger", s.Run.Trigger)
		field("Web UI", s.Run.URL)
		if len(s.Run.Steps) > 0 {
			p.line("")
			p.checklist(s.Run.Steps, true)
		}
	}
	if s.Note != "" {
		p.line("\n%s", painted{s.Note, yellow})
	}
}

// fleet prints a row for each cluster.
func (p *printer) fleet(fleet []clusterStatus, namespaces, header bool) {
	var rows [][]painted
	if header {
		var row []painted
		for name := range strings.FieldsSeq("NAMESPACE NAME CLUSTER PHASE STATE FOR DRIFT FOREIGN-POOLS MESSAGE") {
			row = append(row, painted{name, bold})
		}
		rows = append(rows, row)
	}
	for _, s := range fleet {
		since, drift := "-", "-"
		if !s.Since.IsZero() {
			since = elapsed(s.Since, time.Time{})
		}
		if len(s.Drift) > 0 {
			drift = "yes"
		}
		rows = append(rows, []painted{
			unpainted(s.Namespace), unpainted(s.Name), unpainted(cmp.Or(s.ClusterName, "-")), unpainted(s.phase()), s.state(), unpainted(since),
			unpainted(drift), unpainted(cmp.Or(strings.Join(s.ForeignPools, ","), "-")),
			// The row has named the cluster already.
			unpainted(cmp.Or(strings.TrimPrefix(s.Message, plan.Waiting(s.Name)), s.Failure)),
		})
	}
	if !namespaces {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	p.table(rows)
}
