package shipping

import (
	"encoding/json"
	"errors"
	"flag"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var outage = flag.Duration("outage", 0, "how long no starter runs in the admission policy's test, at the least")

func TestWithTheAdmissionPolicyAnEditMadeWhileNoStarterRunsLands(t *testing.T) {
	t.Parallel()
	for _, profile := range []rig.Profile{rig.Rancher214, rig.Rancher215} {
		t.Run(string(profile), func(t *testing.T) {
			if profile == rig.Rancher214 {
				rig.SkipRepeat(t)
			}
			t.Parallel()
			s := newSite(t, profile, "aksflow")
			s.install()
			edited, saved := s.env.ActiveCluster(t), s.env.ActiveCluster(t)

			// A save that needs no update is let through without one.
			saved.Edit(func(spec *api.Spec) { spec.LoadBalancerSKU = "standard" })
			s.starter.Stop(syscall.SIGKILL)
			began := time.Now()
			edited.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").Count = new(int64(3)) })
			defer s.env.Rancher.RefreshEvery(edited.Name, time.Second)()
			// Rancher tries at the end of its 10 seconds, and again and again from then on.
			rig.Eventually(t, func() error {
				return rig.Unless(s.denials() > 0 && time.Since(began) > *outage,
					"Rancher has not tried to take the edit as applied")
			})
			rig.Must(t, s.env.Rancher.Refresh(t.Context(), edited.Name))

			s.starter = s.spawn("starter")
			edited.WaitSettled()
			edited.ExpectWrites("PutPool np2")
			saved.WaitApplied()
			saved.ExpectWrites()
			saved.ExpectPhases(api.PhaseActive)

			s.helm.run("uninstall", "aksflow", "--namespace="+s.namespace)
			if left := s.kubectl.run("get", "validatingadmissionpolicies,validatingadmissionpolicybindings",
				"--output=name"); left != "" {
				t.Errorf("the uninstall has left %s", left)
			}
		})
	}
}

// denials returns how many writes an admission policy has denied.
func (s *site) denials() (count float64) {
	for _, found := range regexp.MustCompile(
		`policy_check_total\{enforcement_action="deny".*\} (\d+)`,
	).FindAllStringSubmatch(s.kubectl.run("get", "--raw=/metrics"), -1) {
		n, err := strconv.ParseFloat(found[1], 64)
		rig.Must(s.t, err)
		count += n
	}
	return count
}

func TestTheAdmissionPolicyLetsThroughAllButAnEditThatAksflowHasYetToSee(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Rancher215, "aksflow")
	c := s.env.NewCluster(t, emulator.Settings{})
	rig.Must(t, rig.SeedExample(c.Sub, c.Spec))
	rig.Must(t, devserver.InstallCRDs(t.Context(), s.env.Kubernetes.Config, standin.ConfigCRD()))
	old, err := s.env.Rancher.StartOldOperator(t.Context(), func(spec *standin.Spec) error {
		return c.Sub.SetNodeCount(spec.ResourceGroup, spec.ClusterName, "np2", int(*spec.Pool("np2").Count))
	})
	rig.Must(t, err)
	c.Create()
	c.WaitApplied()
	doctor := func() string {
		report, _ := rig.Command(t, s.env.Environ(), "doctor").Output() // A problem is an exit code too.
		return string(report)
	}
	before := doctor()
	s.install("--set=admissionPolicies.protectEdits=true")
	scale := func(count int64) { c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").Count = &count }) }
	var denied float64
	waitApplied := func(what string) {
		t.Helper()
		rig.Eventually(t, func() error {
			if s.denials() > denied {
				t.Fatalf("%s was denied", what)
			}
			view := c.Management()
			return rig.Unless(reflect.DeepEqual(view.Spec, view.AppliedSpec), "%s is not applied", what)
		})
	}

	scale(3)
	waitApplied("an edit that aks-operator made")
	rig.Must(t, old.Idle(t.Context()))
	c.WaitSettled()
	backup := s.kubectl.run("get", "clusters.management.cattle.io", c.Name, "--output=json")
	scale(2)
	c.WaitSettled()
	c.WaitApplied()
	c.Forget()

	c.Edit(func(spec *api.Spec) { slices.Reverse(spec.NodePools) })
	c.WaitApplied() // A save that needs no update is acknowledged.
	denied = s.denials()

	// While aksflow is down, Rancher goes on following Azure.
	s.starter.Stop(syscall.SIGKILL)
	c.ScaleInPortal("np2", 6)
	written := time.Now()
	rig.Eventually(t, func() error { // Rancher notes the time of a refresh in whole seconds.
		return errors.Join(s.env.Rancher.Refresh(t.Context(), c.Name),
			rig.Unless(time.Since(written) > 2*time.Second, "it is too early"))
	})
	waitApplied("the refresher's copy")
	c.ScaleInPortal("np2", 7)
	s.starter = s.spawn("starter")
	c.WaitEnd(api.OutcomeSettled)
	c.ExpectWrites()
	c.WaitApplied()

	s.starter.Stop(syscall.SIGKILL)
	var saved struct{ Spec, Status json.RawMessage }
	rig.Must(t, json.Unmarshal([]byte(backup), &saved))
	s.kubectl.run("patch", "clusters.management.cattle.io", c.Name, "--type=merge",
		`--patch={"spec":`+string(saved.Spec)+`}`)
	s.kubectl.run("patch", "clusters.management.cattle.io", c.Name, "--subresource=status", "--type=merge",
		`--patch={"status":`+string(saved.Status)+`}`)

	rig.ExpectText(t, before, "Admission policy: it is missing")
	rig.ExpectText(t, doctor(), "✓ Admission policy")
}

func TestTheChartTurnsOnThePoliciesThatItsDefaultsNeed(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		args   []string
		policy string
		want   bool
	}{
		{nil, "protect-edits", true},
		{[]string{"--kube-version=1.29.0"}, "protect-edits", false},
		{[]string{"--set=admissionPolicies.protectEdits=false"}, "protect-edits", false},
		{nil, "verify-names", false},
		{[]string{"--set=policies.approval=other-person"}, "verify-names", true},
		{[]string{"--set=policies.approval=other-person"}, "restrict-approvals", true},
		{[]string{"--set=policies.approval=other-person"}, "protect-record", true},
	} {
		if got := render(t, tc.args...).decode("ValidatingAdmissionPolicy", "aksflow-"+tc.policy,
			&struct{}{}); got != tc.want {
			t.Errorf("with %q, whether there is the policy %s is %t", tc.args, tc.policy, got)
		}
	}
}
