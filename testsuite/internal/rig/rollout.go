package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/rancher"
)

// Label sets a label on the config.
func (c *Cluster) Label(key, value string) {
	c.t.Helper()
	Must(c.t, c.Env.Kube.Patch(c.t.Context(), c.Config().DeepCopy(),
		client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, key, value))))
}

// Selecting returns the selector of one label.
func Selecting(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

// StartRollout creates one, as kubectl would.
func (e *Env) StartRollout(t testing.TB, name string, spec v1alpha1.RolloutSpec) {
	t.Helper()
	Must(t, e.Kube.Create(t.Context(), &v1alpha1.Rollout{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}, Spec: spec,
	}))
}

// Rollout reads one.
func (e *Env) Rollout(t testing.TB, name string) *v1alpha1.Rollout {
	t.Helper()
	r := &v1alpha1.Rollout{}
	Must(t, e.Kube.Get(t.Context(), client.ObjectKey{Namespace: Namespace, Name: name}, r))
	return r
}

// WaitRollout waits until a rollout is in a phase, with a message that has the fragment.
func (e *Env) WaitRollout(t testing.TB, name string, phase v1alpha1.Phase, fragment string) (r *v1alpha1.Rollout) {
	t.Helper()
	Eventually(t, func() error {
		r = e.Rollout(t, name)
		return Unless(r.Status.Phase == phase && strings.Contains(r.Status.Message, fragment), "rollout %s is %s: %s\n%+v",
			name, r.Status.Phase, r.Status.Message, r.Status.Stages)
	})
	return r
}

// ReaderOf returns a reader whose Kubernetes is that client, and has no Rancher.
func (e *Env) ReaderOf(t testing.TB, kube client.WithWatch) *inputs.Reader {
	t.Helper()
	unreachable := func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
	owners, err := rancher.New(&rest.Config{Dial: unreachable}, kube)
	Must(t, err)
	return inputs.Over(kube, owners, e.azureOptions(), nil)
}
