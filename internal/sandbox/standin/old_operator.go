package standin

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// OldOperator is aks-operator at work, with a pod that shows it.
type OldOperator struct {
	rancher *Rancher
	apply   func(*Spec) error
	pod     *corev1.Pod
	// applied holds the generation that was last applied, for each config.
	applied map[types.UID]int64

	stop context.CancelFunc
	done chan struct{}
}

// StartOldOperator takes each new or edited config through its phases, as aks-operator does. It leaves
// Azure to apply, which is called while the config is not active.
func (r *Rancher) StartOldOperator(ctx context.Context, apply func(*Spec) error) (*OldOperator, error) {
	pod, err := r.core.Pods(SystemNamespace).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: "aks-config-operator-", Labels: map[string]string{"ke.cattle.io/operator": "aks"},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "aks-operator", Image: "rancher/aks-operator"}}},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(r.ctx)
	o := &OldOperator{
		rancher: r, apply: apply, pod: pod, applied: map[types.UID]int64{}, stop: stop, done: make(chan struct{}),
	}
	r.running.Go(func() {
		defer close(o.done)
		// A pass is not cancelled, so that no write lands after Idle.
		wait.UntilWithContext(running, func(context.Context) {
			if err := o.pass(r.ctx); err != nil {
				r.report(r.ctx, "aks-operator", "", err)
			}
		}, 100*time.Millisecond)
	})
	return o, nil
}

// Idle ends the operator's work, and gives its pod an image that does nothing.
func (o *OldOperator) Idle(ctx context.Context) error {
	o.stop()
	<-o.done
	o.pod.Spec.Containers[0].Image = "rancher/mirrored-pause:3.6"
	_, err := o.rancher.core.Pods(SystemNamespace).Update(ctx, o.pod, metav1.UpdateOptions{})
	return err
}

func (o *OldOperator) pass(ctx context.Context) error {
	configs, err := o.rancher.configClient().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var errs []error
	for _, config := range configs.Items {
		if o.applied[config.GetUID()] != config.GetGeneration() {
			errs = append(errs, o.update(ctx, &config))
		}
	}
	return errors.Join(errs...)
}

func (o *OldOperator) update(ctx context.Context, config *unstructured.Unstructured) error {
	typed, err := decode[struct {
		Spec   Spec         `json:"spec"`
		Status configStatus `json:"status"`
	}](config)
	if err != nil {
		return err
	}
	patch := func(body string, subresource ...string) error {
		options := metav1.PatchOptions{FieldManager: managerOldOperator}
		_, err := o.rancher.configClient().Patch(ctx, config.GetName(), types.MergePatchType, []byte(body), options,
			subresource...)
		return err
	}
	setPhase := func(phase string) error { return patch(`{"status":{"phase":"`+phase+`"}}`, "status") }
	busy := phaseUpdating
	if typed.Status.Phase == "" {
		busy = phaseCreating
	}

	if err := patch(`{"metadata":{"finalizers":["wrangler.cattle.io/aks-controller-remove"]}}`); err != nil {
		return err
	}
	if err := setPhase(busy); err != nil {
		return err
	}
	if err := o.apply(&typed.Spec); err != nil {
		return err
	}
	if err := o.saveEndpoint(ctx, config.GetName()); err != nil {
		return err
	}
	if err := setPhase(phaseActive); err != nil {
		return err
	}
	o.applied[config.GetUID()] = config.GetGeneration()
	return nil
}

func (o *OldOperator) saveEndpoint(ctx context.Context, name string) error {
	_, err := o.rancher.core.Secrets(ConfigNamespace).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		StringData: map[string]string{"endpoint": "https://" + name + ".example", "ca": "Y2E="},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
