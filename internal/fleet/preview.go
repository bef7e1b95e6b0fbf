package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/workflows"
)

// Preview is what a run would do about a cluster.
type Preview struct {
	Names
	// New says that a file's spec matches no live config.
	New    bool    `json:"new,omitempty"`
	Steps  []Step  `json:"steps"`
	Hold   *Hold   `json:"hold,omitempty"`
	Window *Window `json:"window,omitempty"`
	Seen

	Drift        []string `json:"drift,omitempty"`
	ForeignPools []string `json:"foreignPools,omitempty"`
	ForeignTags  []string `json:"foreignTags,omitempty"`
	Notes        []string `json:"notes,omitempty"`

	// Failure is why a run would fail, and Error why it is not known what a run would do.
	Failure string `json:"failure,omitempty"`
	Error   string `json:"error,omitempty"`

	needs    []plan.QuotaNeed
	findings []plan.Finding
}

// Hold is why the held steps may not start.
type Hold struct {
	Paused        bool   `json:"paused,omitempty"`
	PauseReason   string `json:"pauseReason,omitempty"`
	NeedsApproval bool   `json:"needsApproval,omitempty"`
	// Why has each reason for that other than the policy.
	Why []string `json:"why,omitempty"`
	// NeedsRetry says that an earlier failure, an abort or a rollback holds steps. Failure is what still stands.
	NeedsRetry bool   `json:"needsRetry,omitempty"`
	Failure    string `json:"failure,omitempty"`
	Frozen     bool   `json:"frozen,omitempty"`
	// Stopped says what must run again before the held steps can start.
	Stopped string `json:"stopped,omitempty"`
	// Hash is for approve --hash.
	Hash        string    `json:"hash,omitempty"`
	WindowOpens time.Time `json:"windowOpens,omitzero"`

	// WindowText is WindowOpens in the window's own time zone.
	WindowText string `json:"-"`
}

// Subject is a config to plan, and the entry of a file that replaces its spec, if any.
type Subject struct {
	Config *api.AKSClusterConfig
	Entry  *specfile.Entry
}

// Preview plans a subject, and writes nothing.
func (f *Fleet) Preview(ctx context.Context, s Subject) Preview {
	v := Preview{Names: NamesOf(s.Config), New: s.Config.UID == "", Steps: []Step{}}
	// The record is opened first, so that one seeded from the live spec shows what the file drops.
	config, err := f.Open(ctx, s.Config)
	if err != nil {
		v.fail(err)
		return v
	}
	if s.Entry != nil {
		live := config.Clone()
		inherited := policy.Controls(config.Record.Inherited)
		maps.Copy(inherited, s.Entry.RancherAnnotations)
		config.Inherit(inherited)
		annotations := policy.Controls(config.Annotations)
		maps.Copy(annotations, policy.Controls(s.Entry.Annotations))
		config.Edit(s.Entry.Spec)
		config.Annotations, v.ClusterName = annotations, s.Entry.Spec.ClusterName
		v.noteLoosening(live, config)
	}
	f.fill(ctx, &v, config)
	return v
}

// fill plans a config.
func (f *Fleet) fill(ctx context.Context, v *Preview, config *configs.Config) {
	planned, err := f.plan(ctx, config)
	if v.findings = planned.Findings; planned.Observed != nil {
		v.Seen = seenOf(planned.Observed.Seen())
	}
	if err != nil {
		v.fail(err)
		return
	}
	v.Steps, v.Window = PlannedSteps(planned.Steps(), workflows.StepPending), windowOf(config.Policy())
	if h := planned.Hold; h != nil {
		v.Steps = append(v.Steps, PlannedSteps(h.Steps, StepHeld)...)
		v.Hold = &Hold{
			Paused: h.Paused, PauseReason: h.PauseReason, NeedsApproval: h.Unapproved, Why: h.Why, NeedsRetry: h.Halted,
			Failure: h.Failure,
			Frozen:  h.Frozen, Stopped: h.Stopped, Hash: h.Hash, WindowOpens: h.Opens, WindowText: h.OpensText,
		}
		if h.Outcome == api.OutcomeBlocked { // A check has failed.
			v.Failure, v.Hold.Failure = h.Failure, ""
		}
	}
	if config.Deleting() && planned.Empty() {
		v.Notes = append(v.Notes, "the config goes, and nothing is deleted in Azure")
	}
	report := planned.Report
	v.needs = planned.Needs
	v.Drift, v.ForeignPools, v.ForeignTags, v.Notes = report.Drift, report.ForeignPools, report.ForeignTags,
		append(v.Notes, report.Notes...)
}

// LeftAlone returns the foreign pools that no step is about.
func (v *Preview) LeftAlone() []string {
	return slices.DeleteFunc(slices.Clone(v.ForeignPools), func(pool string) bool {
		return slices.ContainsFunc(v.Steps, func(s Step) bool { return s.pool == pool })
	})
}

func (v *Preview) noteLoosening(before, after *configs.Config) {
	was, is := before.Policy(), after.Policy()
	v.Notes = append(v.Notes, is.Loosens(&was, time.Now())...)
}

func (v *Preview) fail(err error) {
	if failed := failure.Of(err); failed != nil {
		v.Failure = failed.Error()
	} else {
		v.Error = configs.Explain(err).Error()
	}
}

// SubjectsOf pairs each entry of a file with its live config, or with an empty one if it has none.
func (f *Fleet) SubjectsOf(ctx context.Context, scope string, entries []specfile.Entry) ([]Subject, error) {
	live, err := f.List(ctx, Selection{Namespace: scope})
	if err != nil {
		return nil, err
	}
	subjects := make([]Subject, len(entries))
	for i, entry := range entries {
		if scope != "" && entry.Namespace != "" && entry.Namespace != scope {
			return nil, fmt.Errorf("%s: the config is in namespace %s, but --namespace is %s",
				entry.Place, entry.Namespace, scope)
		}
		config, err := only(live, cmp.Or(entry.Name, entry.Spec.ClusterName), func(config *api.AKSClusterConfig) bool {
			return describes(&entry, config)
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Place, err)
		}
		if config == nil {
			credentials, _, _ := strings.Cut(entry.Spec.AzureCredentialSecret, ":")
			config = &api.AKSClusterConfig{}
			config.Namespace, config.Name = cmp.Or(entry.Namespace, scope, credentials),
				cmp.Or(entry.Name, entry.Spec.ClusterName)
		}
		subjects[i] = Subject{Config: config, Entry: &entry}
	}
	return subjects, nil
}

// describes reports whether an entry of a file is about a live config.
func describes(entry *specfile.Entry, config *api.AKSClusterConfig) bool {
	if entry.Namespace != "" && entry.Namespace != config.Namespace {
		return false
	}
	if entry.Name != "" {
		return entry.Name == config.Name
	}
	return strings.EqualFold(entry.Spec.ClusterName, config.Spec.ClusterName) &&
		strings.EqualFold(entry.Spec.ResourceGroup, config.Spec.ResourceGroup)
}
