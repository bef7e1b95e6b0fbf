// Package disruption looks inside a cluster for what would stop a drain or an upgrade. It only reads.
package disruption

import (
	"context"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/aksflow/aksflow/internal/aks"
)

// Blocking returns, for each of the pools, the budgets that allow no eviction and cover a pod on
// one of its nodes, as namespace/name.
func Blocking(ctx context.Context, access *rest.Config, pools []string) (map[string][]string, error) {
	kube, err := kubernetes.NewForConfig(access)
	if err != nil {
		return nil, err
	}
	budgets, err := kube.PolicyV1().PodDisruptionBudgets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	blocking := map[string][]string{}
	closed := slices.DeleteFunc(budgets.Items, func(b policyv1.PodDisruptionBudget) bool {
		return b.Status.DisruptionsAllowed > 0 || b.Status.ExpectedPods == 0 || b.Spec.Selector == nil
	})
	if len(closed) == 0 {
		return blocking, nil
	}
	nodes, err := kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{
		LabelSelector: aks.PoolLabel + " in (" + strings.Join(pools, ",") + ")",
	})
	if err != nil {
		return nil, err
	}
	poolOf := map[string]string{}
	for _, node := range nodes.Items {
		poolOf[node.Name] = node.Labels[aks.PoolLabel]
	}
	for _, budget := range closed {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil {
			continue // Kubernetes matches no pod with it either.
		}
		pods, err := kube.CoreV1().Pods(budget.Namespace).List(ctx, metav1.ListOptions{
			LabelSelector: selector.String(), FieldSelector: "status.phase!=Succeeded,status.phase!=Failed",
		})
		if err != nil {
			return nil, err
		}
		for _, pod := range pods.Items {
			if pool, name := poolOf[pod.Spec.NodeName], budget.Namespace+"/"+budget.Name; pool != "" &&
				!slices.Contains(blocking[pool], name) {
				blocking[pool] = append(blocking[pool], name)
			}
		}
	}
	return blocking, nil
}
