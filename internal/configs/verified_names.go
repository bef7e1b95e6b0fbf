package configs

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

// probeAnnotation is one that the chart's policy for names refuses, with its name in the message.
const probeAnnotation = "audit.aksflow.io/probe"

// checksNames finds out by a dry run whether the policy is in force. A flag could say so while it is not.
func (s *Store) checksNames(ctx context.Context, object *api.AKSClusterConfig) (bool, error) {
	return s.namesChecked.get("", func() (bool, error) {
		probe := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, probeAnnotation)
		err := s.kube.Patch(ctx, object.DeepCopy(), client.RawPatch(types.MergePatchType, probe), client.DryRunAll)
		if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
			return false, fmt.Errorf("asking Kubernetes whether it checks names: %w", err)
		}
		return apierrors.IsForbidden(err) && strings.Contains(err.Error(), probeAnnotation), nil
	})
}
