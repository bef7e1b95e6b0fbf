package rancher

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// ErrOldOperator means that aksflow must write nothing. aks-operator takes no
// lease, so its pods are the only sign that it is at work.
var ErrOldOperator = errors.New("cattle-system/aks-config-operator has running pods, so aksflow writes nothing. " +
	"Set Rancher's skip-hosted-cluster-chart-installation to true, then run helm uninstall -n cattle-system rancher-aks-operator")

// predecessorLife spares the API server a list for every write of a fleet.
const predecessorLife = time.Second

type predecessor struct {
	mu      sync.Mutex
	running bool
	expires time.Time
}

// CheckOldOperator returns [ErrOldOperator] while aks-operator has pods, and
// logs when that begins and ends.
func (c *Client) CheckOldOperator(ctx context.Context) error {
	p := &c.predecessor
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().After(p.expires) {
		var pods corev1.PodList
		if err := c.kube.List(ctx, &pods, client.InNamespace("cattle-system"), client.MatchingLabels{"ke.cattle.io/operator": "aks"}); err != nil {
			return fmt.Errorf("looking for aks-operator's pods: %w", err)
		}
		running := false
		for _, pod := range pods.Items {
			running = running || pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
		}
		if running && !p.running {
			log.FromContext(ctx).Error(ErrOldOperator, "Standing by")
		} else if p.running && !running {
			log.FromContext(ctx).Info("aks-operator has stopped; taking over")
		}
		p.running, p.expires = running, time.Now().Add(predecessorLife)
	}
	if p.running {
		return ErrOldOperator
	}
	return nil
}
