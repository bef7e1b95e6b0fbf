package fleet

import (
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
)

// Details is the status of one cluster, with what is too costly to find out for a whole fleet.
type Details struct {
	status.Status
	Policies []policy.Choice `json:"policies,omitempty"`
	Window   *status.Window  `json:"window,omitempty"`
	// Misses has the Standards that it does not meet.
	Misses []Miss `json:"misses,omitempty"`
	// Run is the last one, unless Note says why it is missing.
	Run  *history.Run `json:"run,omitempty"`
	Note string       `json:"note,omitempty"`
}

// DetailsOf has the policies as the last run had them, and no run.
func DetailsOf(object *api.AKSClusterConfig) Details {
	d := Details{Status: configs.StatusOf(object)}
	if c, err := configs.Open(object); err == nil {
		d.addPolicies(c)
	}
	return d
}

func (d *Details) addPolicies(c *configs.Config) {
	pol := c.Policy()
	d.Policies, d.Window = pol.InForce, status.WindowOf(pol)
}
