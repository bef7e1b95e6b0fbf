package configs

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
)

// Scheme returns the types that aksflow reads and writes as structs.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(api.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	utilruntime.Must(corev1.AddToScheme(scheme))
	utilruntime.Must(coordinationv1.AddToScheme(scheme))
	utilruntime.Must(authorizationv1.AddToScheme(scheme))
	utilruntime.Must(authenticationv1.AddToScheme(scheme))
	return scheme
}

// Tune returns a copy of config that suits a fleet.
func Tune(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.UserAgent = "aksflow"
	// The API server's own fairness applies; a queue here would only delay the 10-second rule.
	config.QPS = -1
	// Rancher's CRD prunes our status fields, with a warning on every write.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	return config
}

// NewClient returns a client that does not cache.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	kube, err := client.NewWithWatch(Tune(config), client.Options{Scheme: Scheme()})
	if err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes client: %w", err)
	}
	return kube, nil
}

// Explain adds what to do to the error of a request for configs.
func Explain(err error) error {
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case meta.IsNoMatchError(err):
		return errors.New(
			"the AKSClusterConfig CRD is not installed: install Rancher's, or run kubectl apply -f deploy/crd.yaml")
	case unreachable:
		return fmt.Errorf("the Kubernetes API does not answer; check the kubeconfig and its context: %w", err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; aksflow doctor lists the permissions that are needed", err)
	}
	return err
}

// Await returns once configs can be listed, or with the error of ctx. Meanwhile
// it logs why not, each time that the reason changes.
func Await(ctx context.Context, kube client.Client, namespace string) error {
	var said string
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		err := Explain(kube.List(ctx, &api.AKSClusterConfigList{}, client.InNamespace(namespace), client.Limit(1)))
		if err != nil && ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			log.FromContext(ctx).Error(err, "Waiting for Kubernetes")
		}
		return err == nil, nil
	})
}
