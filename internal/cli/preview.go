package cli

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/workflows"
)

// preview is what plan prints about a cluster.
type preview struct {
	clusterName
	// New says that a file's spec matches no live config.
	New   bool   `json:"new,omitempty"`
	Steps []step `json:"steps"`
	Hold  *hold  `json:"hold,omitempty"`

	Drift        []string `json:"drift,omitempty"`
	ForeignPools []string `json:"foreignPools,omitempty"`
	ForeignTags  []string `json:"foreignTags,omitempty"`
	Notes        []string `json:"notes,omitempty"`

	// Failure is why a run would fail, and Error why it is not known what a run would do.
	Failure string `json:"failure,omitempty"`
	Error   string `json:"error,omitempty"`
}

// hold is why the held steps may not start.
type hold struct {
	Paused        bool `json:"paused,omitempty"`
	NeedsApproval bool `json:"needsApproval,omitempty"`
	// Hash is for approve --hash.
	Hash        string    `json:"hash,omitempty"`
	WindowOpens time.Time `json:"windowOpens,omitzero"`

	windowText string
}

func (c *planCommand) preview(ctx context.Context, s subject) preview {
	v := preview{clusterName: nameOf(s.config), New: s.config.UID == "", Steps: []step{}}
	// The record is opened first, so that one seeded from the live spec shows what the file drops.
	config, err := c.Open(ctx, s.config)
	var planned plan.Plan
	if err == nil {
		if s.entry != nil {
			inherited := policy.Controls(config.Record.Inherited)
			maps.Copy(inherited, s.entry.RancherAnnotations)
			config.Inherit(inherited)
			annotations := policy.Controls(config.Annotations)
			maps.Copy(annotations, policy.Controls(s.entry.Annotations))
			config.Spec, config.Annotations, v.ClusterName = s.entry.Spec, annotations, s.entry.Spec.ClusterName
		}
		planned, err = c.plan(ctx, config)
	}
	if failure := plan.AsFailure(err); failure != nil {
		v.Failure = failure.Text
		return v
	} else if err != nil {
		v.Error = configs.Explain(err).Error()
		return v
	}
	v.Steps = plannedSteps(planned.Steps(), workflows.StepPending)
	if h := planned.Hold; h != nil {
		v.Steps = append(v.Steps, plannedSteps(h.Steps, stepHeld)...)
		v.Hold = &hold{Paused: h.Paused, NeedsApproval: h.Unapproved, Hash: h.Hash, WindowOpens: h.Opens, windowText: h.OpensText}
	}
	v.Drift, v.ForeignPools, v.ForeignTags, v.Notes = planned.Report.Drift, planned.Report.ForeignPools, planned.Report.ForeignTags, planned.Report.Notes
	return v
}

func (p *printer) preview(v *preview) {
	name := painted{v.title(), bold}
	if v.New {
		name.text += ", which has no config yet"
	}
	switch {
	case v.Error != "":
		p.line("%s: %s: %s", name, painted{"could not be planned", red}, v.Error)
	case v.Failure != "":
		p.line("%s: %s: %s", name, painted{"a run would fail", red}, v.Failure)
	case len(v.Steps) == 0:
		p.line("%s: no changes", name)
	default:
		p.line("%s: %s", name, count(len(v.Steps), "step"))
		p.checklist(v.Steps, false)
	}
	if h := v.Hold; h != nil {
		if h.Paused {
			p.line("  Held steps wait for aksflow resume %s", v.Name)
		}
		if h.NeedsApproval {
			p.line("  Held steps wait for aksflow approve %s (hash %s)", v.Name, h.Hash)
		}
		if h.windowText != "" {
			p.line("  Held steps wait for the maintenance window, which opens %s", h.windowText)
		}
	}
	for _, drift := range v.Drift {
		p.line("  Drift, left alone: %s", drift)
	}
	for _, note := range v.Notes {
		p.line("  Note: %s", note)
	}
	if len(v.ForeignPools) > 0 {
		p.line("  Foreign pools, left alone: %s", strings.Join(v.ForeignPools, ", "))
	}
	if len(v.ForeignTags) > 0 {
		p.line("  Foreign tags, left alone: %s", strings.Join(v.ForeignTags, ", "))
	}
}
