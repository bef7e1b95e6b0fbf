package policy_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
)

type annotations = map[string]string

func TestAnnotationsChooseOverTheDefaults(t *testing.T) {
	t.Parallel()
	builtIn := policy.Policy{Routing: policy.RoutingAddOn, Deletion: policy.DeletionDelete}
	for _, c := range []struct {
		name        string
		annotations annotations
		defaults    policy.Defaults
		want        policy.Policy
	}{
		{name: "nothing is set", want: builtIn},
		{
			name:        "the record and other people's annotations are no policies",
			annotations: annotations{api.AnnotationRecord: "{}", "example.com/paused": "?"},
			want:        builtIn,
		},
		{
			name: "everything is set, in any case and with spaces",
			annotations: annotations{
				api.AnnotationRouting: "App-Routing", api.AnnotationRotation: " allow\n",
				api.AnnotationPoolUpgrades: "parallel", api.AnnotationApproval: "required",
				api.AnnotationDeletion: "orphan", api.AnnotationPaused: "True", api.AnnotationApprove: "abc:now",
				api.AnnotationRetry: "Again",
			},
			want: policy.Policy{
				Routing: policy.RoutingApp, Rotate: true, ParallelUpgrades: true, NeedsApproval: true,
				Deletion: policy.DeletionOrphan, Paused: true, Approvals: []string{"abc:now"}, Retry: "Again",
			},
		},
		{
			name: "a default holds unless an annotation lifts it",
			defaults: policy.Defaults{
				api.AnnotationDeletion: "protect", api.AnnotationApproval: "required",
				api.AnnotationWindow: "0 2 * * * for 1h in UTC",
			},
			annotations: annotations{
				api.AnnotationApproval: "none", api.AnnotationWindow: "always", api.AnnotationPaused: "false",
			},
			want: policy.Policy{Routing: policy.RoutingAddOn, Deletion: policy.DeletionProtect},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			got, err := policy.Parse(c.annotations, c.defaults)
			if err != nil {
				t.Fatal(err)
			}
			sources := cmp.Options{cmpopts.IgnoreFields(got, "InForce", "Trust"), cmpopts.IgnoreUnexported(got)}
			if diff := cmp.Diff(c.want, got, sources, cmp.AllowUnexported(settings.Document{})); diff != "" {
				t.Errorf("the policy (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAMistypedPolicyIsRefusedByName(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, value, want string }{
		{"aksflow.io/approvals", "required", "unknown name; the names are aksflow.io/retry,"},
		{"AKSflow.io/approval", "required", "unknown name"},
		{api.AnnotationApproval, "yes", `"yes" is not one of none, required`},
		{api.AnnotationPaused, "", `"" is not one of true, false`},
		{api.AnnotationWindow, "Saturdays", `"Saturdays" is not always, DAYS FROM-TO ZONE`},
		{api.AnnotationWindow, "TZ=UTC 2 * * * for 1h in UTC", `"TZ=UTC 2 * * * for 1h in UTC" is not always`},
		{api.AnnotationWindow, "0 25 * * * for 1h in UTC", `schedule "0 25 * * *"`},
		{api.AnnotationWindow, "0 2 30 2 * for 1h in UTC", `schedule "0 2 30 2 *" names no date`},
		{api.AnnotationWindow, "0 2 * * * for 1d in UTC", `length "1d" is not a minute or more`},
		{api.AnnotationWindow, "0 2 * * * for -1h in UTC", `length "-1h" is not a minute or more`},
		{api.AnnotationWindow, "0 2 * * * for 1h in Europe/Bonn", `"Europe/Bonn" is not a time zone`},
		{api.AnnotationWindow, "0 2 * * * for 1h in Local", `"Local" is not a time zone`},
	} {
		_, err := policy.Parse(annotations{c.name: c.value}, nil)
		if want := "annotation " + c.name + ": " + c.want; err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEveryMistakeIsNamedAtOnce(t *testing.T) {
	t.Parallel()
	_, err := policy.Parse(annotations{api.AnnotationRotation: "x"}, policy.Defaults{api.AnnotationApproval: "y"})
	const want = `annotation aksflow.io/approval: "y" is not one of none, required, other-person; annotation aksflow.io/rotation: "x" is not one of refuse, allow`
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
