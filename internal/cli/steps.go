package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

var (
	riskColors = map[api.Risk]color{
		api.RiskHarmless: faint, api.RiskDisrupts: yellow, api.RiskRolls: yellow, api.RiskDeletes: red, api.RiskOneWay: red,
	}
	stepColors = map[status.StepState]color{
		status.StepRunning: cyan, status.StepDone: green, status.StepFailed: red, status.StepHeld: yellow,
	}
)

// checklist prints steps with their old and new values. Marks are for steps that belong to a run.
func (p *printer) checklist(steps []status.Step, marks bool) {
	digits := len(fmt.Sprint(len(steps)))
	number := 0
	for i, s := range steps {
		// Held steps have the same numbers wherever they are shown, since an approval may name one.
		if i > 0 && s.State == status.StepHeld && steps[i-1].State != status.StepHeld {
			p.line("  Held:")
			number = 0
		}
		number++
		lead := painted{fmt.Sprintf("%*d.", digits, number), stepColors[s.State]}
		indent := strings.Repeat(" ", len(lead.text))
		if marks {
			lead.text, indent = s.State.Mark()+" "+lead.text, indent+"  "
		}
		p.line("  %s %s (%s%s)", lead, s.Title(), painted{string(s.Risk), riskColors[s.Risk]}, stepNote(&s))
		for _, change := range s.Changes {
			p.line("  %s   %s", indent, change)
		}
		// The failure of the run repeats the cause of a step that failed.
		if s.Cause != "" && s.State != status.StepFailed {
			p.line("  %s   %s", indent, painted{s.Cause, yellow})
		}
	}
}

func stepNote(s *status.Step) string {
	switch s.State {
	case status.StepPending:
		return ""
	case status.StepRunning:
		return ", running for " + text.Elapsed(s.Started, time.Time{})
	case status.StepDone:
		return ", done in " + text.Elapsed(s.Started, s.Ended)
	}
	return ", " + string(s.State)
}
