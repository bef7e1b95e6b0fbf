package rancher

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// ErrOldOperator means that aksflow must write nothing. aks-operator takes no
// lease, so its pods are the only sign that it is at work.
var ErrOldOperator = errors.New("cattle-system/aks-config-operator has running pods, so aksflow writes nothing. " +
	"aksflow doctor prints the command that gives it an idle image")

// IdleCommand replaces aks-operator's image with one that does nothing. Rancher
// lays its own values over the release's, so this lasts through its upgrades.
const IdleCommand = `helm upgrade rancher-aks-operator rancher-aks-operator -n cattle-system ` +
	`--repo https://charts.rancher.io ` +
	`--version "$(helm get metadata rancher-aks-operator -n cattle-system -o json | jq -r .version)" ` +
	`--reuse-values --set aksOperator.image.repository=rancher/mirrored-pause --set-string aksOperator.image.tag=3.6`

// SkipChartsSetting keeps Rancher from installing the operators of AKS, EKS and GKE alike.
const SkipChartsSetting = "skip-hosted-cluster-chart-installation"

// OldOperator is the state of aks-operator.
type OldOperator int

// The states, from the least to the most in aksflow's way.
const (
	OldOperatorAbsent OldOperator = iota
	OldOperatorIdle
	OldOperatorRunning
)

// predecessorLife spares the API server a list for every write of a fleet.
const predecessorLife = time.Second

type predecessor struct {
	mu      sync.Mutex
	running bool
	expires time.Time
	// looking says that one caller is listing the pods.
	looking bool
}

// CheckOldOperator returns [ErrOldOperator] while aks-operator is at work, and
// logs when that begins and ends.
func (c *Client) CheckOldOperator(ctx context.Context) error {
	p := &c.predecessor
	p.mu.Lock()
	defer p.mu.Unlock()
	// While one caller asks a busy API server, the others go by an answer that has only just expired.
	if age := time.Since(p.expires); age > 0 && (!p.looking || age > predecessorLife*5) {
		p.looking = true
		p.mu.Unlock()
		state, err := c.OldOperator(ctx)
		p.mu.Lock()
		p.looking = false
		if err != nil {
			return err
		}
		running := state == OldOperatorRunning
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

// OldOperator looks at aks-operator's pods.
func (c *Client) OldOperator(ctx context.Context) (OldOperator, error) {
	var pods corev1.PodList
	labels := client.MatchingLabels{"ke.cattle.io/operator": "aks"}
	if err := c.kube.List(ctx, &pods, client.InNamespace("cattle-system"), labels); err != nil {
		return 0, fmt.Errorf("looking for aks-operator's pods: %w", err)
	}
	state := OldOperatorAbsent
	for i := range pods.Items {
		state = max(state, stateOf(&pods.Items[i]))
	}
	return state, nil
}

// stateOf takes a pod for idle only by the image of the operator's own container, whatever sidecars it has.
func stateOf(pod *corev1.Pod) OldOperator {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return OldOperatorAbsent
	}
	containers := pod.Spec.Containers
	if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "aks-operator" }); i >= 0 {
		containers = containers[i : i+1]
	}
	for _, container := range containers {
		name, _, _ := strings.Cut(path.Base(container.Image), "@")
		name, _, _ = strings.Cut(name, ":")
		if name != "pause" && name != "mirrored-pause" {
			return OldOperatorRunning
		}
	}
	return OldOperatorIdle
}

// SkipsCharts reports whether [SkipChartsSetting] is known to be on.
func (c *Client) SkipsCharts(ctx context.Context) bool {
	served, err := c.management.get(ctx)
	if err != nil || served.Absent() {
		return false
	}
	setting, err := c.dynamic.Resource(served.Resource.GroupVersion().WithResource("settings")).Get(ctx,
		SkipChartsSetting, metav1.GetOptions{})
	if err != nil {
		return false
	}
	value, _, _ := unstructured.NestedString(setting.Object, "value")
	return strings.EqualFold(value, "true")
}
