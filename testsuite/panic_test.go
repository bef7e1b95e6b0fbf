package testsuite

import (
	"sync/atomic"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// panicking makes every workflow of its client's workers panic while it is on.
type panicking struct {
	interceptor.InterceptorBase
	on atomic.Bool
}

func (p *panicking) InterceptWorkflow(
	_ workflow.Context, next interceptor.WorkflowInboundInterceptor,
) interceptor.WorkflowInboundInterceptor {
	if p.on.Load() {
		return &panickingWorkflow{interceptor.WorkflowInboundInterceptorBase{Next: next}}
	}
	return next
}

type panickingWorkflow struct {
	interceptor.WorkflowInboundInterceptorBase
}

func (*panickingWorkflow) ExecuteWorkflow(workflow.Context, *interceptor.ExecuteWorkflowInput) (any, error) {
	panic("a fault in the workflow's code")
}

func TestAWorkflowThatPanicsEndsItsRunAndFreesItsCluster(t *testing.T) {
	t.Parallel()
	e, fault := rig.Private(t, rig.Plain.Options()), &panicking{}
	temporal, err := client.NewClientFromExisting(e.Temporal.Client, client.Options{
		Namespace: e.Temporal.Namespace, Logger: quiet, Interceptors: []interceptor.ClientInterceptor{fault},
	})
	rig.Must(t, err)
	t.Cleanup(temporal.Close)
	e.Operate(t, rig.Operator{Temporal: temporal})
	c := e.ActiveCluster(t)

	fault.on.Store(true)
	c.Edit(scale("np2", 3))
	c.WaitFailure(api.OutcomeBlocked, "internal error", "tries again by itself")
	c.ExpectWrites()

	fault.on.Store(false)
	c.Edit(scale("np2", 4))
	c.WaitSettled()
}
