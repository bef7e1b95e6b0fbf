package plan_test

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

const saturday = "0 2 * * SAT for 4h in Europe/Berlin"

func TestDisruptiveStepsWaitForTheWindow(t *testing.T) {
	tell(t, []story{
		{
			name: "an urgent scale-up does not wait for Saturday",
			given: func(s *scene) {
				s.window(saturday)
				s.drop("work")
				s.want("sys").Count = new(int64(9))
			},
			stages: []string{"update sys (count: 2 → 9)"},
			held:   []string{"delete work"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "the opening", p.Hold.Opens, time.Date(2026, time.June, 6, 0, 0, 0, 0, time.UTC))
				equal(t, "the message", p.Hold.Progress("c-1").Message("c-1"),
					"Waiting for cluster [c-1] to delete node pool [work]: the maintenance window opens Sat 6 Jun "+
						"2026 02:00 CEST")
			},
		},
		{
			name: "an open window says when it ends",
			given: func(s *scene) {
				s.window(saturday)
				s.drop("work")
				s.Now = time.Date(2026, time.June, 6, 0, 0, 0, 0, time.UTC)
			},
			stages: []string{"delete work"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "the end", p.WindowEnd, time.Date(2026, time.June, 6, 4, 0, 0, 0, time.UTC))
			},
		},
		{
			name: "an open window is no approval",
			given: func(s *scene) {
				s.window("0 11 * * * for 2h in UTC")
				s.Policy.NeedsApproval = true
				s.drop("work")
			},
			held: []string{"delete work"},
		},
		{
			name: "an approval does not open it",
			given: func(s *scene) {
				s.window(saturday)
				s.dropWorkWithApproval()
			},
			held: []string{"delete work"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "whether it waits for a person", p.Hold.Unapproved, false)
			},
		},
		{
			name: "an approval for now does",
			given: func(s *scene) {
				s.window(saturday)
				s.drop("work")
				s.approve(policy.NowSuffix)
			},
			stages: []string{"delete work"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "the end", p.WindowEnd, time.Time{})
			},
		},
		{
			name: "but only for its own steps",
			given: func(s *scene) {
				s.window(saturday)
				s.drop("work")
				s.Policy.Approvals = []string{"0123456789abcdef" + policy.NowSuffix}
			},
			held: []string{"delete work"},
		},
		{
			name: "a setting that would resume a failed upgrade waits with it, and tags do not",
			given: func(s *scene) {
				s.window(saturday)
				s.sent("", api.RiskRolls, aks.Failed)
				s.Spec.Tags["team"], s.Spec.HTTPApplicationRouting = "b", new(true)
			},
			stages: []string{`update tags (tags[team]: "a" → "b")`},
			held: []string{
				"update routing (httpApplicationRouting: false → true)",
				"repeat its failed operation (the last operation is Failed: upgrade again)",
			},
		},
		{
			name: "a rotation that the window cut short still brings its pool back",
			given: func(s *scene) {
				s.rotate(2)
				s.window(saturday)
			},
			stages: []string{addAgain},
			held:   []string{"delete worktmp"},
		},
	})
}
