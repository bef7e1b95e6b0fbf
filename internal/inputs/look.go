package inputs

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
)

// Login returns a client with a credential, as a config of that namespace would get it.
func (p *Planner) Login(ctx context.Context, namespace, credential string) (*azure.Client, error) {
	az, _, err := p.Connect(ctx, &configs.Config{AKSClusterConfig: &api.AKSClusterConfig{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: api.Spec{AzureCredentialSecret: credential},
	}})
	return az, err
}

// Look is [plan.Look] for a cluster that has been read, or is nil. It reports whether
// the sight also rests on something that the cluster's own document lacks.
func (p *Planner) Look(
	ctx context.Context, az *azure.Client, c *configs.Config, live *aks.Cluster,
) (_ plan.Sight, beyond bool, _ error) {
	pol, mistake := c.PolicySources(p.Defaults).Policy()
	in := inputOf(c, pol)
	in.ID, _ = plan.Bound(&c.Record, az.Subscription())
	in.Observed = live
	if mistake != nil {
		in.Mistake = mistake.Error()
	}
	r := &looker{from: &reader{ctx: ctx, az: az, in: &in}}
	sight := plan.Look(in, r)
	return sight, r.beyond, r.from.err
}

// looker reads only what drift depends on, and knows nothing of the rest.
type looker struct {
	plan.Readings
	from   *reader
	beyond bool
}

func (l *looker) ReadMaintenance() map[string]json.RawMessage {
	l.beyond = true
	return l.from.ReadMaintenance()
}

// ReadLogs asks only where the last run may have found fault with the logs. It costs two requests for each cluster.
func (l *looker) ReadLogs() *aks.Logs {
	if len(l.from.in.Record.Report.Drift) == 0 {
		return nil
	}
	l.beyond = true
	return l.from.ReadLogs()
}
