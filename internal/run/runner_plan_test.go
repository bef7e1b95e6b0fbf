package run

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/policy"
)

// stage has a config in a variable, and a planner that gets no further than its first question.
type stage struct {
	Objects
	inputs.Lookup
	// planning is called in place of that question.
	planning func(context.Context) error

	mu     sync.Mutex
	object *api.AKSClusterConfig
}

func newStage() *stage {
	return &stage{object: &api.AKSClusterConfig{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "c-1"},
		Spec: api.Spec{
			ResourceGroup: "shop", ClusterName: "shop", ResourceLocation: "eastus", AzureCredentialSecret: "ns:azure",
		},
	}}
}

func (s *stage) firstPlan(ctx context.Context, runID string) error {
	planner := &inputs.Planner{Lookup: s, Azure: azure.NewClients(azure.Options{}), Defaults: policy.Defaults{}}
	runner := &Runner{Planner: planner, Objects: s}
	_, err := runner.Plan(ctx, Call{RunID: runID, Waiting: func(string) {}}, PlanInput{Ticket: Ticket{Attempt: runID}})
	return err
}

func (s *stage) expectOpen(t *testing.T, runID string) {
	t.Helper()
	if c, _ := s.Recall(t.Context(), configs.Ref{}, ""); !isOpen(c, runID) {
		t.Errorf("the record does not have %q as its open run: %+v", runID, c.Record.Attempt)
	}
}

func (s *stage) Namesakes(ctx context.Context, _ *api.AKSClusterConfig) ([]*configs.Config, error) {
	return nil, s.planning(ctx)
}

func (s *stage) Recall(context.Context, configs.Ref, string) (*configs.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return configs.Open(s.object.DeepCopy())
}

func (s *stage) Amend(
	ctx context.Context, _ *configs.Config, change func(*configs.Config) error,
) (*configs.Config, error) {
	c, err := s.Recall(ctx, configs.Ref{}, "")
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	if err := change(c); err != nil {
		return nil, err
	}
	stored, err := json.Marshal(c.Record)
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, api.AnnotationRecord, string(stored))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.object = c.DeepCopy()
	return c, err
}

func (*stage) Inherit(context.Context, *configs.Config) error { return nil }

func (*stage) NoteEditors(context.Context, *configs.Config) error { return nil }

func (*stage) CredentialVersion(context.Context, string) (string, error) { return "", nil }

func TestARunWhoseFirstPlanPanicsHasBegunAndSoCanRecordItsEnd(t *testing.T) {
	t.Parallel()
	s := newStage()
	s.planning = func(context.Context) error { panic("a fault in the planner") }
	defer func() {
		if recover() == nil {
			t.Error("the panic was swallowed")
		}
		s.expectOpen(t, "run")
	}()
	t.Error(s.firstPlan(t.Context(), "run"))
}

func TestARunWhoseFirstPlanIsSlowHasBegunAndSoCanBeStopped(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s, plans := newStage(), 0
		s.planning = func(context.Context) error {
			plans++
			<-time.After(time.Minute)
			s.expectOpen(t, "run")
			return failure.Blocked("no quota")
		}
		if err := s.firstPlan(t.Context(), "run"); failure.Of(err) == nil || plans != 1 {
			t.Errorf("%d plans ended with %v, want one with the planner's failure", plans, err)
		}
	})
}

func TestTheFirstPlanOfATerminatedRunDoesNotDisplaceTheNextRun(t *testing.T) {
	t.Parallel()
	for name, cause := range map[string]error{
		"it ends": failure.Blocked("no quota"), "it tries again": errors.New("503"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				s := newStage()
				s.planning = func(ctx context.Context) error {
					s.planning = func(context.Context) error { return failure.Blocked("no quota") }
					_ = s.firstPlan(ctx, "next")
					return cause
				}
				if failed := failure.Of(s.firstPlan(t.Context(), "terminated")); failed.Outcome != api.OutcomeSuperseded {
					t.Errorf("it ends as %s", failed.Outcome)
				}
				s.expectOpen(t, "next")
			})
		})
	}
}
