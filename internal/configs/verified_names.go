package configs

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

const (
	// probeAnnotation is one that the chart's policy for names refuses, with its name in the message.
	probeAnnotation = "audit.aksflow.io/probe"
	// probeLife spares the API server a probe for each plan of a fleet.
	probeLife = time.Second
)

// probe is the last answer to whether names are checked.
type probe struct {
	checked bool
	asked   time.Time
}

// checksNames finds out by a dry run whether the policy is in force. A flag could say so while it is not.
func (s *Store) checksNames(ctx context.Context, object *api.AKSClusterConfig) (bool, error) {
	if last := s.probe.Load(); last != nil && time.Since(last.asked) < probeLife {
		return last.checked, nil
	}
	now := probe{asked: time.Now()}
	patch := client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, probeAnnotation))
	err := s.kube.Patch(ctx, object.DeepCopy(), patch, client.DryRunAll)
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
		return false, fmt.Errorf("asking Kubernetes whether it checks names: %w", err)
	}
	now.checked = apierrors.IsForbidden(err) && strings.Contains(err.Error(), probeAnnotation)
	s.probe.Store(&now)
	return now.checked, nil
}
