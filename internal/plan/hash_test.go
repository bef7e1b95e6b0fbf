package plan_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// pinnedScene has a held step of each kind whose goal has inputs of its own.
func pinnedScene() *scene {
	s := newScene()
	s.add("old", api.ModeUser)
	s.add("big", api.ModeUser)
	s.Spec.AuthorizedIPRanges, s.Spec.Monitoring = []string{"192.0.2.0/24"}, new(false)
	s.want("work").NodeLabels, s.want("work").NodeTaints = map[string]string{"a": "<b>"}, []string{"a=b:NoSchedule"}
	s.settle()
	s.Observed.Document = []byte(`{}`)
	s.live("work").Properties = []byte(`{}`)
	s.Policy = must(policy.Parse(map[string]string{
		api.AnnotationApproval: "required",
		api.AnnotationRotation: "allow",
		api.AnnotationSettings: `{cluster: {oidcIssuerProfile: {enabled: true}}, pools: {work: {osSKU: AzureLinux}}}`,
	}, nil))
	s.versions("1.33.5")
	s.drop("old")
	s.want("big").VMSize = large
	return s
}

// These values are in users' records and annotations. Release 9fbaaae wrote them, and they never change.
func TestStoredHashesStayAsTheyWereReleased(t *testing.T) {
	t.Parallel()
	s := pinnedScene()
	config := &api.AKSClusterConfig{Spec: s.Spec}
	config.Annotations = map[string]string{api.AnnotationRetry: "1"}
	inherited := map[string]string{api.AnnotationWindow: "always"}
	spec, controls := plan.Digests(config, inherited)
	hash := s.claim().Hold.Hash
	s.Policy.Approvals = []string{hash}
	s.claim()
	edit := func(pool string) string {
		step := plan.Step{Pool: aks.PoolEdit{NodePool: api.NodePool{Name: pool}}}
		return step.Write(s.Spec, &s.Record, time.Time{}).Edit
	}

	equal(t, "the fingerprint", plan.Fingerprint(config, inherited), "7dac0d5ca1280602")
	equal(t, "the spec's digest", spec, "f69ebeef2c6b9900")
	equal(t, "a control's digest", controls[api.AnnotationRetry], "391552c099c101b1")
	equal(t, "the approval's hash", hash, "a2244697b61eeed1")
	equal(t, "the cluster's edit", edit(""), "21ff703ddb8e0f5c1fbfac366a50a8ee")
	equal(t, "a pool's edit", edit("work"), "fe45855489c23d83f5ac42f156128215")
	equal(t, "a dropped pool's edit", edit("old"), "74234e98afe7498f")
	equal(t, "the goals", s.Record.Approval.Steps, []string{
		"d42312eb1d595db4", "61afd8a2e9984450", "ad6412c2dddaa48f", "7350583a88353b82", "8d4605601921795a",
		"1fe61e2edd9aea4c", "d396b2251d46bad7", "26db893d1cdd65cf", "48b6dfe88e1d31d5",
	})
}

func TestAStepsDigestIsPinnedAndHasNoneOfItsWords(t *testing.T) {
	t.Parallel()
	step := plan.Step{Kind: plan.UpdatePool, Risk: api.RiskHarmless, Action: "update node pool [work]"}
	step.Pool.Name, step.Pool.Count = "work", new(int64(3))
	equal(t, "the digest", step.Digest(), "aea3c52a92aba0e0")

	step.Action, step.Changes = "scale work", []api.Change{{Field: "nodes", To: "3"}}
	equal(t, "the digest in other words", step.Digest(), "aea3c52a92aba0e0")
}

// A field that a hash leaves out could be edited without a run, or written without the guard's leave.
func TestEveryFieldOfASpecAndOfAnEditCountsInItsHash(t *testing.T) {
	t.Parallel()
	eachFieldCounts(t, func(spec api.Spec) string { return (&plan.Step{Create: &spec}).Digest() })
	eachFieldCounts(t, func(pool api.NodePool) string {
		return (&plan.Step{Pool: aks.PoolEdit{NodePool: pool}}).Digest()
	})
	eachFieldCounts(t, func(edit aks.PoolEdit) string { return (&plan.Step{Pool: edit}).Digest() })
	eachFieldCounts(t, func(edit aks.ClusterEdit) string { return (&plan.Step{Cluster: edit}).Digest() })
}

func eachFieldCounts[T any](t *testing.T, hash func(T) string) {
	var zero T
	for i := range reflect.TypeFor[T]().NumField() {
		var value T
		fill(reflect.ValueOf(&value).Elem().Field(i))
		if hash(value) == hash(zero) {
			t.Errorf("%T.%s is in no hash", zero, reflect.TypeFor[T]().Field(i).Name)
		}
	}
}

// fill gives a value something other than its zero.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"x": "x"}))
	case reflect.Struct:
		fill(v.Field(0))
	}
}
