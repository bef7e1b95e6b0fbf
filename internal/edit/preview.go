package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/status"
)

// Preview is what a run would do about a cluster.
type Preview struct {
	status.Names
	// New says that a file's spec matches no live config.
	New    bool           `json:"new,omitempty"`
	Steps  []status.Step  `json:"steps"`
	Hold   *Hold          `json:"hold,omitempty"`
	Window *status.Window `json:"window,omitempty"`
	Size   api.Size       `json:"size,omitzero"`
	Checks []api.Check    `json:"checks,omitempty"`
	status.Seen

	Drift        []string `json:"drift,omitempty"`
	ForeignPools []string `json:"foreignPools,omitempty"`
	ForeignTags  []string `json:"foreignTags,omitempty"`
	Notes        []string `json:"notes,omitempty"`

	// Lacks repeats the notes that say what of a change cannot be made.
	Lacks []string `json:"lacks,omitempty"`
	// Loosens repeats those that name a safeguard which it weakens, and Overwrites those on drift that it undoes.
	Loosens    []string `json:"loosens,omitempty"`
	Overwrites []string `json:"overwrites,omitempty"`
	// Removed says that the config would be deleted. The steps say whether its cluster is.
	Removed bool `json:"removed,omitempty"`
	// Unknown names the values that Terraform learns only when it applies, and that have no steps yet.
	Unknown []string `json:"unknown,omitempty"`
	// Failure is why a run would fail, and Error why it is not known what a run would do.
	Failure string `json:"failure,omitempty"`
	Error   string `json:"error,omitempty"`

	// Needs is the quota that the steps take.
	Needs []plan.QuotaNeed `json:"-"`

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
	// AmongMany lets a cluster that the entry does not change be taken from its subscription's list.
	AmongMany bool
}

func newPreview(config *api.AKSClusterConfig) Preview {
	return Preview{Names: status.NamesOf(config), New: config.UID == "", Steps: []status.Step{}}
}

// Preview plans a subject, and writes nothing.
func (e *Editor) Preview(ctx context.Context, s Subject) Preview {
	v := newPreview(s.Config)
	// The record is opened first, so that one seeded from the live spec shows what the file drops.
	config, err := e.Open(ctx, s.Config)
	if err != nil {
		v.fail(err)
		return v
	}
	if s.Entry != nil {
		e.previewEntry(ctx, &v, config, s)
	} else {
		e.fill(ctx, &v, config)
	}
	return v
}

// fill plans a config.
func (e *Editor) fill(ctx context.Context, v *Preview, config *configs.Config) {
	result, err := e.plan(ctx, config)
	v.take(config, &result, err)
}

func (v *Preview) take(config *configs.Config, result *inputs.Result, err error) {
	v.findings = result.Findings
	if result.Observed != nil {
		v.Seen = status.SeenOf(result.Observed.Seen())
	}
	if err != nil {
		v.fail(err)
		return
	}
	v.Steps = status.PlannedSteps(result.Steps(), status.StepPending)
	v.Window = status.WindowOf(config.Policy())
	if h := result.Hold; h != nil {
		v.Steps = append(v.Steps, status.PlannedSteps(h.Steps, status.StepHeld)...)
		v.Hold = &Hold{
			Paused: h.Paused, PauseReason: h.PauseReason,
			NeedsApproval: h.Unapproved, Why: h.Why, Hash: h.Hash,
			NeedsRetry: h.Halted, Failure: h.Failure, Stopped: h.Stopped,
			Frozen: h.Frozen, WindowOpens: h.Opens, WindowText: h.OpensText,
		}
		if h.Outcome == api.OutcomeBlocked { // A check has failed.
			v.Failure = h.Failure
			v.Hold.Failure = ""
		}
	}
	if config.Deleting() && result.Empty() {
		v.Notes = append(v.Notes, "the config goes, and nothing is deleted in Azure")
	}
	report := result.Report
	v.Needs, v.Size, v.Checks = result.Needs, result.Size, result.Checks
	v.Drift, v.ForeignPools, v.ForeignTags = report.Drift, report.ForeignPools, report.ForeignTags
	v.Notes = append(v.Notes, report.Notes...)
}

// LeftAlone returns the foreign pools that no step is about.
func (v *Preview) LeftAlone() []string {
	return slices.DeleteFunc(slices.Clone(v.ForeignPools), func(pool string) bool {
		return slices.ContainsFunc(v.Steps, func(s status.Step) bool { return s.Pool == pool })
	})
}

func (v *Preview) note(format string, args ...any) {
	v.Notes = append(v.Notes, fmt.Sprintf(format, args...))
}

// lack notes a part of the change that cannot be made.
func (v *Preview) lack(format string, args ...any) {
	v.note(format, args...)
	v.Lacks = append(v.Lacks, v.Notes[len(v.Notes)-1])
}

// problem returns the failure or the error, or nil.
func (v *Preview) problem() error {
	if problem := cmp.Or(v.Failure, v.Error); problem != "" {
		return errors.New(problem)
	}
	return nil
}

func (v *Preview) fail(err error) {
	if failed := failure.Of(err); failed != nil {
		v.Failure = failed.Error()
	} else {
		v.Error = configs.Explain(err).Error()
	}
}

// Rolls counts the pools whose nodes would be replaced or deleted.
func (p *Proposal) Rolls() int {
	rolled := sets.New[string]()
	for _, step := range p.Steps {
		replacesAll := slices.ContainsFunc(step.Changes, func(c api.Change) bool {
			return c.Field == settings.PluginMode || c.Field == settings.Dataplane
		})
		switch {
		case !p.Ready(), step.Risk == api.RiskHarmless, step.Risk == api.RiskDisrupts:
		case replacesAll, step.WithPools:
			rolled.Insert(p.live.PoolNames()...)
		case p.live.Pool(step.Pool) != nil:
			rolled.Insert(step.Pool)
		}
	}
	return rolled.Len()
}

// Manager names the tool that seems to manage the spec, or is empty.
func (p *Proposal) Manager(ctx context.Context) string {
	if owned, err := p.editor.owned(ctx, p.config); err == nil {
		return owned.Manager()
	}
	return ""
}
