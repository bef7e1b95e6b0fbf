package testsuite

import (
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// One process lives through Rancher's kinds being absent and then arriving, each
// served in a way that a client with fixed ideas would never find.
func TestProgressIsMirroredHoweverAndWheneverRanchersKindsAreServed(t *testing.T) {
	t.Parallel()
	for profile, kinds := range map[rig.Profile]struct{ management, provisioning standin.Kind }{
		rig.Rancher214: {
			standin.Kind{Unpreferred: true, NoFields: true}, standin.Kind{Version: "v1beta7", StatusSubresource: new(false)},
		},
		rig.Rancher215: {standin.Kind{Version: "v4", NoFields: true}, standin.Kind{Unpreferred: true, NoFields: true}},
	} {
		t.Run(string(profile), func(t *testing.T) {
			t.Parallel()
			options := profile.Options()
			options.Rancher.NoManagement, options.Rancher.NoProvisioning = true, true
			e := rig.Private(t, options)
			aksflow := rig.Spawn(t, e.Environ(), "run")

			orphan := e.NewCluster(t, emulator.Settings{})
			rig.Must(t, e.Kube.Create(t.Context(), &api.AKSClusterConfig{Spec: orphan.Spec, ObjectMeta: metav1.ObjectMeta{
				Namespace: rig.Namespace, Name: orphan.Name,
				OwnerReferences: []metav1.OwnerReference{
					{APIVersion: "management.cattle.io/v3", Kind: "Cluster", Name: orphan.Name, UID: "gone"},
				},
			}}))
			orphan.WaitPhase(api.PhaseActive)

			rig.Must(t, e.Rancher.InstallManagement(t.Context(), kinds.management))
			c := e.ActiveCluster(t)
			first := c.Hold(emulator.PutPool, "np2")
			c.Edit(scale("np2", 3))
			want := rig.Updating(c.WaitMessage("update node pool [np2]"))
			c.WaitDashboard(want)

			rig.Must(t, e.Rancher.InstallProvisioning(t.Context(), kinds.provisioning))
			c.WaitBothClusters(want)
			first.Remove()
			c.WaitSettled()
			c.WaitBothClusters(rig.Active())

			if code := aksflow.Stop(syscall.SIGTERM); code != 0 {
				t.Errorf("exit code %d", code)
			}
			for _, kind := range []string{"clusters.management.cattle.io", "clusters.provisioning.cattle.io"} {
				if n := strings.Count(aksflow.Output(), `"kind":"`+kind+`"`); n != 1 {
					t.Errorf("the absence of %s was logged %d times, want once", kind, n)
				}
			}
		})
	}
}
