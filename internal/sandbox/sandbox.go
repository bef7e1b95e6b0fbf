// Package sandbox puts together a world for aksflow to run in: real Temporal and
// Kubernetes servers, the Azure emulator and the Rancher stand-in. Tests, the
// demo and the benchmark share it. Everything binds to loopback.
package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
)

// Options choose what a sandbox has.
type Options struct {
	// CRD is the AKSClusterConfig definition to install; nil for none.
	CRD []byte
	// RolloutCRD is likewise.
	RolloutCRD []byte
	// Rancher configures the stand-in; nil for a cluster without Rancher.
	Rancher  *standin.Options
	Temporal devserver.TemporalOptions
	// SharedTemporal, if set, gives the sandbox a new namespace in place of a server of its own.
	SharedTemporal *devserver.Temporal
	// APIServerFlags are further ones, as name=value.
	APIServerFlags []string
	// Progress is told about installations. Nil is silent.
	Progress io.Writer
}

// Sandbox is the running servers.
type Sandbox struct {
	Temporal   *devserver.Temporal
	Kubernetes *devserver.Kubernetes
	Azure      *emulator.Server
	// Rancher is nil if none was asked for.
	Rancher *standin.Rancher

	core kubernetes.Interface
	// caFile holds the emulator's certificate, beside the kubeconfig so that it goes with it.
	caFile string
}

// Start starts every server. The context bounds only the start.
func Start(ctx context.Context, o Options) (_ *Sandbox, err error) {
	s := &Sandbox{}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Stop())
		}
	}()
	if s.Azure, err = emulator.Start(); err != nil {
		return nil, err
	}
	o.Temporal.Progress = o.Progress
	group, starting := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if o.SharedTemporal != nil {
			s.Temporal, err = o.SharedTemporal.AddNamespace(starting, "sandbox-"+rand.Text())
		} else {
			s.Temporal, err = devserver.StartTemporal(starting, o.Temporal)
		}
		return err
	})
	group.Go(func() error { return s.startKubernetes(starting, o) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) startKubernetes(ctx context.Context, o Options) (err error) {
	if s.Kubernetes, err = devserver.StartKubernetes(ctx, o.Progress, o.APIServerFlags...); err != nil {
		return err
	}
	if s.core, err = kubernetes.NewForConfig(s.Kubernetes.Config); err != nil {
		return err
	}
	s.caFile = filepath.Join(filepath.Dir(s.Kubernetes.Kubeconfig), "azure-ca.pem")
	if err := os.WriteFile(s.caFile, s.Azure.CertPEM(), 0o600); err != nil {
		return err
	}
	for _, crd := range [][]byte{o.CRD, o.RolloutCRD} {
		if crd == nil {
			continue
		}
		if err := devserver.InstallCRDs(ctx, s.Kubernetes.Config, crd); err != nil {
			return err
		}
	}
	if o.Rancher == nil {
		// The same namespace with or without Rancher, so that a spec fits both.
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: standin.ConfigNamespace}}
		_, err = s.core.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
		return err
	}
	rancher := *o.Rancher
	rancher.Azure = s.Azure.ClusterJSON
	rancher.Nodes = s.Azure.Nodes
	s.Rancher, err = standin.Start(ctx, s.Kubernetes.Config, rancher)
	return err
}

// Stop ends every server and removes its files.
func (s *Sandbox) Stop() error {
	var errs []error
	if s.Rancher != nil {
		s.Rancher.Stop()
	}
	if s.Kubernetes != nil {
		errs = append(errs, s.Kubernetes.Stop())
	}
	if s.Temporal != nil {
		errs = append(errs, s.Temporal.Stop())
	}
	if s.Azure != nil {
		s.Azure.Close()
	}
	return errors.Join(errs...)
}

// Environ returns the variables that point aksflow and kubectl at the sandbox.
func (s *Sandbox) Environ() []string {
	return []string{
		"KUBECONFIG=" + s.Kubernetes.Kubeconfig,
		"TEMPORAL_ADDRESS=" + s.Temporal.Address,
		"TEMPORAL_NAMESPACE=" + s.Temporal.Namespace,
		"AKSFLOW_TEMPORAL_UI=" + s.Temporal.UIURL,
		"AKSFLOW_AZURE_ENDPOINT=" + s.Azure.URL(),
		"AKSFLOW_AZURE_CA_FILE=" + s.caFile,
	}
}

// Credential returns the Secret that Rancher would hold for a subscription.
func Credential(name string, sub *emulator.Subscription) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: standin.ConfigNamespace, Name: name},
		Data: map[string][]byte{
			"azurecredentialConfig-subscriptionId": []byte(sub.ID),
			"azurecredentialConfig-tenantId":       []byte(sub.TenantID),
			"azurecredentialConfig-clientId":       []byte(sub.ClientID),
			"azurecredentialConfig-clientSecret":   []byte(sub.ClientSecret),
		},
	}
}

// AddCredential stores that Secret, and returns the name by which a spec refers to it.
func (s *Sandbox) AddCredential(ctx context.Context, name string, sub *emulator.Subscription) (string, error) {
	_, err := s.core.CoreV1().Secrets(standin.ConfigNamespace).Create(ctx, Credential(name, sub), metav1.CreateOptions{})
	return standin.ConfigNamespace + ":" + name, err
}
