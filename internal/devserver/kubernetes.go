package devserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	// startTimeout allows for a small machine that is busy compiling.
	startTimeout  = 2 * time.Minute
	tokenLifetime = 24 * time.Hour
)

// Kubernetes is a running kube-apiserver with its etcd. RBAC is on. There are no
// controllers: no pod runs, nothing is garbage-collected, no namespace finishes
// terminating.
type Kubernetes struct {
	// Config is an administrator's, without a client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same access as Config.
	Kubeconfig string
	// Kubectl is the path of kubectl.
	Kubectl string

	keeper *keeper
	stop   func() error
}

// StartKubernetes starts an empty API server and waits until it answers. The
// context bounds only the start. Installations are announced on progress, which
// may be nil. Each flag, as name=value, is passed on to the API server.
func StartKubernetes(ctx context.Context, progress io.Writer, flags ...string) (*Kubernetes, error) {
	keeper, err := startKeeper()
	if err != nil {
		return nil, err
	}
	k := &Kubernetes{keeper: keeper, Kubeconfig: keeper.path("kubeconfig")}
	if err := k.start(ctx, progress, flags); err != nil {
		return nil, errors.Join(keeper.explain(fmt.Errorf("start Kubernetes: %w", err)), keeper.stop())
	}
	return k, nil
}

func (k *Kubernetes) start(ctx context.Context, progress io.Writer, flags []string) error {
	etcd, err := k.etcd(ctx, progress)
	if err != nil {
		return err
	}
	apiServer, err := k.apiServer(ctx, progress)
	if err != nil {
		return err
	}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		apiServer.Configure().Set(name, value)
	}
	k.Kubectl, err = Find(ctx, "kubectl", progress)
	if err != nil {
		return err
	}
	env := &envtest.Environment{
		// Without this, an environment variable could aim the sandbox at a real cluster.
		UseExistingCluster:       new(false),
		ControlPlane:             envtest.ControlPlane{Etcd: etcd, APIServer: apiServer, KubectlPath: k.Kubectl},
		ControlPlaneStartTimeout: startTimeout,
	}

	// envtest takes no context. Once the keeper has stopped, its attempts fail quickly.
	started := make(chan error, 1)
	go func() {
		_, err := env.Start()
		started <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-started:
		if err != nil {
			return err
		}
	}

	// envtest keeps unused webhook certificates outside the keeper's folder.
	if err := env.WebhookInstallOptions.Cleanup(); err != nil {
		return err
	}
	k.Config = rest.CopyConfig(env.Config)
	k.Config.QPS = -1
	k.stop = sync.OnceValue(func() error { return errors.Join(env.Stop(), k.keeper.stop()) })
	return os.WriteFile(k.Kubeconfig, env.KubeConfig, 0o600)
}

func (k *Kubernetes) etcd(ctx context.Context, progress io.Writer) (*envtest.Etcd, error) {
	launcher, err := k.keeper.find(ctx, "etcd", progress)
	if err != nil {
		return nil, err
	}
	etcd := &envtest.Etcd{Path: launcher, DataDir: k.keeper.path("data"), Out: k.keeper.log, Err: k.keeper.log}
	etcd.Configure().
		// envtest sets this only if --help lists it, which etcd 3.4's does not.
		Set("unsafe-no-fsync", "true").
		// A lone member still waits out one election, and each heartbeat wakes it.
		Set("heartbeat-interval", "60").
		Set("election-timeout", "300")
	return etcd, nil
}

func (k *Kubernetes) apiServer(ctx context.Context, progress io.Writer) (*envtest.APIServer, error) {
	launcher, err := k.keeper.find(ctx, "kube-apiserver", progress)
	if err != nil {
		return nil, err
	}
	server := &envtest.APIServer{Path: launcher, CertDir: k.keeper.dir, Out: k.keeper.log, Err: k.keeper.log}
	server.Configure().
		// The cache needs progress notifications that etcd 3.4.16 lacks. With it,
		// a watch that names no resourceVersion times out.
		Set("watch-cache", "false").
		// The default address is that of the default route, and there may be none.
		Set("advertise-address", loopback).
		Set("endpoint-reconciler-type", "none").
		Set("enable-priority-and-fairness", "false").
		Set("max-requests-inflight", "0").
		Set("max-mutating-requests-inflight", "0")
	return server, nil
}

// Stop kills both servers, waits until they are gone, and removes their data and
// every kubeconfig. It may be called more than once.
func (k *Kubernetes) Stop() error {
	return k.stop()
}

// ServiceAccountKubeconfig returns the path of a kubeconfig that signs in as an
// existing ServiceAccount, with its namespace as the default, as in a pod.
func (k *Kubernetes) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	core, err := corev1client.NewForConfig(k.Config)
	if err != nil {
		return "", err
	}
	token, err := core.ServiceAccounts(namespace).CreateToken(ctx, name, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("get a token for ServiceAccount %s/%s: %w", namespace, name, err)
	}

	const entry = "sandbox"
	content, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			entry: {Server: k.Config.Host, CertificateAuthorityData: k.Config.CAData},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entry: {Token: token.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry, Namespace: namespace}},
		CurrentContext: entry,
	})
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(k.keeper.dir, "kubeconfig-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}
