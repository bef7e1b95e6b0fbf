package cli

import (
	"strings"

	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/text"
)

func (p *printer) preview(v *fleet.Preview) {
	name := painted{v.Title(), bold}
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
		p.line("%s: %s", name, text.Count(len(v.Steps), "step"))
		p.checklist(v.Steps, false)
	}
	if h := v.Hold; h != nil {
		if h.Paused {
			p.line("  Held steps wait for aksflow resume %s", v.Name)
		}
		if h.NeedsApproval {
			p.line("  Held steps wait for aksflow approve %s (hash %s)", v.Name, h.Hash)
		}
		if h.WindowText != "" {
			p.line("  Held steps wait for the maintenance window, which opens %s", h.WindowText)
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
