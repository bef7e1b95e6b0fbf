package shipping

import (
	"flag"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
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
			s.install("--set=admissionPolicies.protectEdits=true")
			edited, saved := s.env.ActiveCluster(t), s.env.ActiveCluster(t)

			// A save that needs no update is let through without one.
			saved.Edit(func(spec *api.Spec) { spec.LoadBalancerSKU = "standard" })
			s.starter.Stop(syscall.SIGKILL)
			began := time.Now()
			edited.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").Count = new(int64(3)) })
			defer s.env.Rancher.RefreshEvery(edited.Name, time.Second)()
			// Rancher tries at the end of its 10 seconds, and again and again from then on.
			rig.Eventually(t, func() error {
				denied := strings.Contains(s.kubectl.run("get", "--raw=/metrics"), `apiserver_validating_admission_policy_check_total{enforcement_action="deny"`)
				return rig.Unless(denied && time.Since(began) > *outage, "Rancher has not tried to take the edit as applied")
			})
			rig.Must(t, s.env.Rancher.Refresh(t.Context(), edited.Name))

			s.starter = s.spawn("starter")
			edited.WaitSettled()
			edited.ExpectWrites("PutPool np2")
			saved.WaitApplied()
			saved.ExpectWrites()
			saved.ExpectPhases(api.PhaseActive)

			s.helm.run("uninstall", "aksflow", "--namespace="+s.namespace)
			if left := s.kubectl.run("get", "validatingadmissionpolicies,validatingadmissionpolicybindings", "--output=name"); left != "" {
				t.Errorf("the uninstall has left %s", left)
			}
		})
	}
}
