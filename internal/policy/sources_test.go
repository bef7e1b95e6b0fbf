package policy_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

const saturday = "0 2 * * SAT for 4h in UTC"

func TestRanchersClusterMayTightenASafeguardAndNeverLoosenOne(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		annotation, byDefault, inRancher, onConfig string
		want                                       string
		from                                       policy.Source
		ignored                                    string
	}{
		{api.AnnotationApproval, "none", "required", "", "required", policy.FromRancher, ""},
		{api.AnnotationApproval, "required", "none", "", "required", policy.FromFlag, "would loosen"},
		{api.AnnotationApproval, "none", "none", "required", "required", policy.FromConfig, "the config has its own value"},
		{api.AnnotationDeletion, "delete", "orphan", "", "orphan", policy.FromRancher, ""},
		{api.AnnotationDeletion, "orphan", "delete", "", "orphan", policy.FromFlag, "would loosen"},
		{api.AnnotationDeletion, "protect", "orphan", "", "protect", policy.FromFlag, "would loosen"},
		{
			api.AnnotationDeletion, "delete", "protect", "delete", "delete", policy.FromConfig,
			"the config has its own value",
		},
		{api.AnnotationWindow, "always", saturday, "", saturday, policy.FromRancher, ""},
		{api.AnnotationWindow, saturday, "always", "", saturday, policy.FromFlag, "would loosen"},
		{api.AnnotationWindow, saturday, "0 2 * * MON for 4h in UTC", "", saturday, policy.FromFlag, "never open together"},
		{api.AnnotationRotation, "refuse", "allow", "", "allow", policy.FromRancher, ""},
		{api.AnnotationTrustRancher, "policies", "approvals", "", "policies", policy.FromFlag, "only the config"},
	} {
		s := policy.Sources{
			Defaults: policy.Defaults{c.annotation: c.byDefault}, Rancher: map[string]string{c.annotation: c.inRancher},
		}
		if c.onConfig != "" {
			s.Config = map[string]string{c.annotation: c.onConfig}
		}
		p, err := s.Policy()
		ignored := strings.Join(p.Ignored, "")
		want := policy.Choice{Annotation: c.annotation, Value: c.want, Source: c.from}
		if err != nil || !slices.Contains(p.InForce, want) || !strings.Contains(ignored, c.ignored) ||
			(ignored == "") != (c.ignored == "") {
			t.Errorf("%+v gives %+v, ignoring %q (%v)", c, p.InForce, ignored, err)
		}
		// What is listed as in force must be what the planner gets.
		if alone, _ := policy.Parse(map[string]string{c.annotation: c.want}, nil); p.NeedsApproval != alone.NeedsApproval ||
			p.Deletion != alone.Deletion || (p.Window == nil) != (alone.Window == nil) {
			t.Errorf("%+v gives the policy %+v", c, p)
		}
	}
}

func TestAWindowInRancherOpensOnlyInsideTheDefaultOne(t *testing.T) {
	t.Parallel()
	p, err := policy.Sources{
		Defaults: policy.Defaults{api.AnnotationWindow: saturday},
		Rancher:  map[string]string{api.AnnotationWindow: "0 5 * * * for 12h in UTC"},
	}.Policy()
	if err != nil {
		t.Fatal(err)
	}
	start, end := p.Window.Next(time.Date(2026, time.June, 3, 12, 0, 0, 0, time.UTC))
	if got := start.Format("Mon 2 15:04") + " to " + end.Format("Mon 2 15:04"); got != "Sat 6 05:00 to Sat 6 06:00" {
		t.Errorf("the window is %s", got)
	}
}

func TestWithoutTrustNothingInRancherCountsNotEvenAMistake(t *testing.T) {
	t.Parallel()
	p, err := policy.Sources{
		Config: map[string]string{api.AnnotationTrustRancher: "none"},
		Rancher: map[string]string{
			api.AnnotationPaused: "true", api.AnnotationRetry: "1", "aksflow.io/approvals": "required",
		},
	}.Policy()
	if err != nil || p.Paused || policy.Renewed(p.Retry, "") || len(p.Ignored) != 3 {
		t.Errorf("got %+v (%v)", p, err)
	}
}

func TestANewValueOnEitherObjectIsARetryAndRemovingOneIsNot(t *testing.T) {
	t.Parallel()
	retry := func(own, inherited string) *policy.Policy {
		p, _ := policy.Sources{
			Config: map[string]string{api.AnnotationRetry: own}, Rancher: map[string]string{api.AnnotationRetry: inherited},
		}.Policy()
		return &p
	}
	last := retry("a", "b").Retry
	for values, want := range map[[2]string]bool{
		{"a", "b"}: false, {"c", "b"}: true, {"a", "c"}: true, {"a", ""}: false, {"", "b"}: false,
	} {
		if got := policy.Renewed(retry(values[0], values[1]).Retry, last); got != want {
			t.Errorf("after a and b, %q is a retry: %t", values, got)
		}
	}
}

func TestAddingASafeguardLiftsNoOther(t *testing.T) {
	t.Parallel()
	day := func(n int) time.Time { return time.Date(2027, time.March, n, 12, 0, 0, 0, time.UTC) }
	sources := policy.Sources{
		Defaults: policy.Defaults{api.AnnotationApproval: "other-person", api.AnnotationFreeze: "2027-03-01 in UTC"},
		Rancher:  map[string]string{api.AnnotationFreeze: "2027-03-02 in UTC"},
		Config:   map[string]string{api.AnnotationApproval: "required", api.AnnotationFreeze: "2027-03-03 in UTC"},
	}
	added, err := sources.Policy()
	if err != nil || !added.OtherPerson || !added.Frozen(day(1)) || !added.Frozen(day(2)) || !added.Frozen(day(3)) {
		t.Errorf("the policy is %+v (%v)", added, err)
	}

	sources.Config = map[string]string{api.AnnotationApproval: "none", api.AnnotationFreeze: "none"}
	lifted, err := sources.Policy()
	if err != nil || lifted.NeedsApproval || lifted.Frozen(day(1)) || lifted.Frozen(day(2)) {
		t.Errorf("with none on the config, the policy is %+v (%v)", lifted, err)
	}
}
