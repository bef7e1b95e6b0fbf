package policy_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

func TestEveryRowIsComplete(t *testing.T) {
	t.Parallel()
	for i, a := range policy.Annotations {
		if !strings.HasPrefix(a.Name, api.AnnotationPrefix) || slices.Index(policy.Names, a.Name) != i {
			t.Errorf("%s lacks the prefix, or has two rows", a.Name)
		}
		if a.Help == "" || a.Kind == "" {
			t.Errorf("%s lacks its help or its kind", a.Name)
		}
		if a.Ranking != nil && !sets.New(a.Ranking...).Equal(sets.New(a.Values...)) {
			t.Errorf("%s ranks %q, but takes %q", a.Name, a.Ranking, a.Values)
		}
	}
	for _, a := range policy.Policies {
		if err := a.Check(a.Default()); err != nil {
			t.Errorf("the default of %s is refused: %v", a.Name, err)
		}
	}
}

func TestEverySafeguardAndNoOtherPolicyCanBeLoosened(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)
	// Each of these lists is a ranking, from the weakest value to the strictest.
	unranked := map[string][]string{
		api.AnnotationWindow:       {"always", "weekends 00:00-24:00 UTC", "Sat 02:00-06:00 UTC"},
		api.AnnotationFreeze:       {"none", "2027-03-02 in UTC", "2027-03-02..2027-03-04 in UTC"},
		api.AnnotationTrustRancher: {"approvals", "policies"},
	}
	for _, a := range policy.Policies {
		values := slices.Concat(a.Ranking, unranked[a.Name])
		isSafeguard := a.Kind == policy.KindSafeguard
		if isSafeguard != (values != nil) {
			t.Errorf("%s is a %s, and has the ranking %q", a.Name, a.Kind, values)
		}
		if values == nil {
			values = a.Values
		}
		for i, from := range values {
			for j, to := range values {
				before, _ := policy.Parse(annotations{a.Name: from}, nil)
				after, _ := policy.Parse(annotations{a.Name: to}, nil)
				var want []string
				if isSafeguard && j < i {
					want = []string{"this loosens the safeguard " + a.ShortName() + ", from " + from + " to " + to}
				}
				if got := after.Loosens(&before, now); !slices.Equal(got, want) {
					t.Errorf("%s from %s to %s gives %q, want %q", a.Name, from, to, got, want)
				}
			}
		}
	}
}

func TestAMistakeInRancherLeavesTheDefaultInForce(t *testing.T) {
	t.Parallel()
	p, err := policy.Sources{
		Defaults: policy.Defaults{api.AnnotationDeletion: "protect"},
		Rancher:  annotations{api.AnnotationDeletion: "orfan"},
	}.Policy()
	if err == nil || p.Deletion != policy.DeletionProtect || p.Source(api.AnnotationDeletion) != policy.FromFlag {
		t.Errorf("got %+v (%v)", p, err)
	}
}
