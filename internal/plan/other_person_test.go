package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestUnderOtherPersonOnlyAVerifiedStrangerToTheEditApproves(t *testing.T) {
	edited := func(approver string, then func(*scene)) func(*scene) {
		return func(s *scene) {
			s.Policy.NeedsApproval, s.Policy.OtherPerson, s.Record.NamesVerified = true, true, true
			s.Record.Authors.Editors = []api.Person{{Name: "editor", Verified: true}}
			s.drop("work")
			hash := s.claim().Hold.Hash
			s.Policy.Approvals, s.Signatures = []string{hash},
				map[string]plan.Signature{hash: {By: approver, Reason: "CHG-1"}}
			then(s)
		}
	}
	says := func(fragment string) func(*testing.T, plan.Plan, api.Record) {
		return func(t *testing.T, p plan.Plan, _ api.Record) {
			if message := p.Hold.Progress("c-1").Message("c-1"); !strings.Contains(message, fragment) {
				t.Errorf("the message lacks %q: %s", fragment, message)
			}
		}
	}
	nothing, step := func(*scene) {}, []string{"delete work"}
	tell(t, []story{
		{name: "another person", given: edited("other", nothing), stages: step, then: func(t *testing.T, _ plan.Plan,
			r api.Record,
		) {
			equal(t, "the approver", fmt.Sprint(r.Authors.Approver, r.Authors.Reason), "{other true}CHG-1")
		}},
		{name: "the editor", given: edited("editor", nothing), held: step, then: says("somebody other than editor")},
		{name: "nobody by name", given: edited("", nothing), held: step},
		{name: "an edit without a name", given: edited("other", func(s *scene) {
			s.Record.Authors.Anonymous = true
		}), held: step, then: says("without its author's name")},
		{
			name:  "names are not checked",
			given: edited("other", func(s *scene) { s.Record.NamesVerified = false }),
			held:  step,
			then:  says("Turn on admissionPolicies.verifyNames"),
		},
		{name: "the approver's later tag cancels nothing", stages: step, given: edited("other", func(s *scene) {
			s.claim()
			s.Record.Authors.Editors = append(s.Record.Authors.Editors, api.Person{Name: "other", Verified: true})
		})},
		{name: "the editor may not waive the window either", held: step, given: edited("other",
			func(s *scene) { s.window("Sun 02:00-03:00 UTC") }), then: func(t *testing.T, p plan.Plan, r api.Record) {
			says("the maintenance window opens")(t, p, r)
			equal(t, "who may not approve", p.Summary().NotBy, []string{"editor"})
		}},
		{name: "the editor's approval from before the policy was tightened", held: step, given: edited("editor",
			func(s *scene) {
				s.Policy.OtherPerson = false
				s.claim()
				s.Policy.OtherPerson = true
			})},
	})
}
