package testsuite

import (
	"errors"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, 10) }

func scale(pool string, count int64) func(*api.Spec) {
	return func(spec *api.Spec) { rig.Pool(spec, pool).Count = &count }
}

// waitDashboards waits until both of Rancher's clusters summarise to want.
func waitDashboards(t *testing.T, c *rig.Cluster, want standin.Dashboard) {
	t.Helper()
	waitManagement(t, c, want)
	rig.Eventually(t, func() error {
		view, err := c.Env.Rancher.Provisioning(t.Context(), c.Name)
		return errors.Join(err, rig.Unless(view.Dashboard == want, "the provisioning cluster shows %+v, want %+v", view.Dashboard, want))
	})
}

func waitManagement(t *testing.T, c *rig.Cluster, want standin.Dashboard) {
	t.Helper()
	rig.Eventually(t, func() error {
		view, err := c.Env.Rancher.Management(t.Context(), c.Name)
		return errors.Join(err, rig.Unless(view.Dashboard == want, "the management cluster shows %+v, want %+v", view.Dashboard, want))
	})
}

func updating(message string) standin.Dashboard {
	return standin.Dashboard{State: "updating", Message: message, Transitioning: true}
}

var active = standin.Dashboard{State: "active"}
