package cli

import (
	"fmt"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

func (p *printer) preview(v *edit.Preview) {
	name := painted{v.Title(), bold}
	if v.New {
		name.text += ", which has no config yet"
	} else if v.Removed {
		name.text += ", whose config is deleted"
	}
	switch {
	case v.Error != "":
		p.line("%s: %s: %s", name, painted{"could not be planned", red}, v.Error)
	case v.Failure != "":
		p.line("%s: %s: %s", name, painted{"a run would fail", red}, v.Failure)
		p.checklist(v.Steps, false)
	case len(v.Steps) == 0 && v.Unhealthy != "":
		p.line("%s: no steps, but %s", name, painted{v.Unhealthy, yellow})
	case len(v.Steps) == 0 && (v.Removed || v.Loosens != nil || v.Unknown != nil):
		p.line("%s: no steps", name)
	case len(v.Steps) == 0:
		p.line("%s: no changes", name)
	default:
		p.line("%s: %s", name, text.Count(len(v.Steps), "step"))
		p.checklist(v.Steps, false)
	}
	p.sizeAndChecks(v.Size, v.Checks)
	if v.Hold != nil {
		p.hold(v)
	}
	p.lines("  Drift, left alone: %s", v.Drift...)
	p.warnings(v.Warnings()...)
	p.lines("  Not known until Terraform applies, and so not planned: %s", strings.Join(v.Unknown, ", "))
	p.notes(v.PlainNotes()...)
	p.lines("  Foreign pools, left alone: %s", strings.Join(v.LeftAlone(), ", "))
	p.lines("  Foreign tags, left alone: %s", strings.Join(v.ForeignTags, ", "))
}

var checkColors = map[api.CheckResult]color{api.CheckPassed: green, api.CheckFailed: red, api.CheckNotMade: yellow}

func (p *printer) sizeAndChecks(size api.Size, checks []api.Check) {
	p.lines("  Size: %s", status.DescribeSize(size))
	if len(checks) > 0 {
		p.line("  Checks:")
	}
	for _, check := range checks {
		p.line("    %s %s: %s", painted{fmt.Sprintf("%-9s", check.Result), checkColors[check.Result]}, check.Name,
			check.Detail)
	}
}

func (p *printer) hold(v *edit.Preview) {
	h := v.Hold
	if h.Failure != "" {
		p.line("  %s: %s", painted{"Still in the way", red}, h.Failure)
	} else if h.NeedsRetry {
		p.line("  Held steps wait for aksflow retry %s", v.Name)
	}
	if h.Paused {
		p.line("  Held steps wait for aksflow resume %s%s", v.Name, inBrackets(h.PauseReason))
	}
	if h.NeedsApproval {
		p.line("  Held steps wait for aksflow approve %s (hash %s)", v.Name, h.Hash)
		p.reasons(h.Why)
	}
	p.lines("  Held steps wait: %s", h.Stopped)
	if h.WindowText != "" {
		p.line("  Held steps wait for %s %s", awaitedOpening(h.Frozen), h.WindowText)
		p.window("  Maintenance window: ", v.Window)
	}
}

// reasons says why steps wait for a person whatever the policy.
func (p *printer) reasons(reasons []string) { p.lines("  They wait because %s.", reasons...) }

// awaitedOpening comes before the time at which held steps may start.
func awaitedOpening(frozen bool) string {
	if frozen {
		return "the end of a freeze, and start"
	}
	return "the maintenance window, which opens"
}

func (p *printer) notes(notes ...string) { p.lines("  Note: %s", notes...) }

// window prints a line for each of the next openings, the first after the label.
func (p *printer) window(label string, w *status.Window) {
	if w == nil {
		return
	}
	for _, opening := range w.Openings {
		p.line("%s%s until %s",
			label, opening.Start.Format(policy.TimeLayout), opening.End.In(opening.Start.Location()).Format("Mon 15:04"))
		label = strings.Repeat(" ", len(label))
	}
}

// inBrackets returns the end of a sentence that gives a reason, or "".
func inBrackets(reason string) string {
	if reason == "" {
		return ""
	}
	return " (" + reason + ")"
}
