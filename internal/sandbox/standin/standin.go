// Package standin does what Rancher's controllers do around an AKSClusterConfig,
// on a real API server: it copies a management cluster's spec to its config,
// turns the config's phase into conditions, refreshes the spec from Azure, keeps
// the provisioning cluster, and collects garbage.
//
// It keeps Rancher's hazards on purpose, because aksflow is judged against them.
// It leaves out Rancher's API validation and the agent inside the cluster.
package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// The namespaces that Start creates.
const (
	// ConfigNamespace holds the configs and the cloud credentials.
	ConfigNamespace = "cattle-global-data"
	// WorkspaceNamespace holds the provisioning clusters.
	WorkspaceNamespace = "fleet-default"
	// SystemNamespace is where Rancher and its operators would run.
	SystemNamespace = "cattle-system"
)

// The field managers under which the API server notes a write.
const (
	// ManagerRancher is that of Rancher's controllers, and of its editor for YAML.
	ManagerRancher = "rancher"
	// ManagerForm is that of Rancher's API, through which the form and Terraform save.
	ManagerForm = "Go-http-client"

	managerOldOperator = "aks-operator"
)

// errNotInstalled is returned for an object whose kind is absent.
var errNotInstalled = errors.New("the kind is not installed")

var (
	configResource = schema.GroupVersionResource{Group: "aks.cattle.io", Version: "v1", Resource: "aksclusterconfigs"}
	configType     = metav1.TypeMeta{APIVersion: "aks.cattle.io/v1", Kind: "AKSClusterConfig"}
)

// Options configure the stand-in. Only Azure is required.
type Options struct {
	// Form is the generation of Rancher.
	Form Form
	// Azure returns the body of an ARM GET of a cluster, or false if there is none.
	Azure func(subscriptionID, group, name string) ([]byte, bool)

	// KeepsNodes has the stand-in keep an object for each node that Nodes lists, as Rancher's agent does.
	KeepsNodes bool
	Nodes      func(subscriptionID, group, name string) []emulator.Node
	// NoManagement and NoProvisioning leave a Cluster kind out, until
	// InstallManagement or InstallProvisioning.
	NoManagement, NoProvisioning bool

	// WatchWindow is how long Rancher waits for an edited config to leave "active"
	// before it takes the edit as applied. Zero means 10 seconds.
	WatchWindow time.Duration
	// Relook is how often Rancher looks at a config that is not "active".
	// Zero means 5 seconds.
	Relook time.Duration
	// RefreshInterval is how long after a cluster's last refresh the next is due. Zero means
	// never: it then runs only through Refresh and RefreshEvery.
	RefreshInterval time.Duration

	// Logger is told of passes that failed and will be retried. Nil is silent.
	Logger *slog.Logger
}

// Rancher is a running stand-in. Its methods are safe for concurrent use.
type Rancher struct {
	opts    Options
	config  *rest.Config
	dynamic dynamic.Interface
	core    corev1client.CoreV1Interface

	// Each is nil until its kind is served.
	management, provisioning atomic.Pointer[clusterKind]
	configs                  atomic.Pointer[store]

	// These are keyed by the management cluster's name.
	managementQueue, provisioningQueue, refresherQueue *queue
	configCollector, secretCollector                   *collector

	ctx     context.Context // ends at Stop
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Start installs Rancher's namespaces and Cluster kinds and starts its
// controllers. The config's CRD may be installed before or after. The context
// bounds only the start.
func Start(ctx context.Context, config *rest.Config, opts Options) (*Rancher, error) {
	if opts.Azure == nil {
		return nil, errors.New("the Rancher stand-in needs Options.Azure")
	}
	opts.WatchWindow = cmp.Or(opts.WatchWindow, 10*time.Second)
	opts.Relook = cmp.Or(opts.Relook, 5*time.Second)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))

	r := &Rancher{opts: opts, config: rest.CopyConfig(config)}
	r.config.QPS, r.config.UserAgent = -1, ManagerRancher
	r.ctx, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := r.start(ctx); err != nil {
		r.Stop()
		return nil, fmt.Errorf("start the Rancher stand-in: %w", err)
	}
	return r, nil
}

func (r *Rancher) start(ctx context.Context) (err error) {
	if r.dynamic, err = dynamic.NewForConfig(r.config); err != nil {
		return err
	}
	if r.core, err = corev1client.NewForConfig(r.config); err != nil {
		return err
	}
	for _, name := range []string{ConfigNamespace, WorkspaceNamespace, SystemNamespace} {
		_, err := r.core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}},
			metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}

	r.managementQueue = r.startQueue("management cluster", r.syncManagement)
	r.provisioningQueue = r.startQueue("provisioning cluster", r.syncProvisioning)
	r.refresherQueue = r.startQueue("refresher", r.refreshIfDue)
	r.configCollector = r.startCollector(r.configs.Load, r.managementStore)
	secrets, err := r.startStore(ctx, corev1.SchemeGroupVersion.WithResource("secrets"), "Secret")
	if err != nil {
		return err
	}
	r.secretCollector = r.startCollector(func() *store { return secrets }, r.configs.Load)
	secrets.onChange(r.secretCollector.check, nil)

	if !r.opts.NoProvisioning {
		if err := r.InstallProvisioning(ctx, Kind{}); err != nil {
			return err
		}
	}
	if !r.opts.NoManagement {
		if err := r.InstallManagement(ctx, Kind{}); err != nil {
			return err
		}
	}
	if r.opts.KeepsNodes {
		if err := r.startNodes(ctx); err != nil {
			return err
		}
	}
	if !r.noticeConfigCRD(ctx) {
		r.running.Go(func() {
			_ = wait.PollUntilContextCancel(r.ctx, 100*time.Millisecond, false, func(ctx context.Context) (bool, error) {
				return r.noticeConfigCRD(ctx), nil
			})
		})
	}
	return nil
}

// Stop ends the controllers and waits for them. The objects stay.
func (r *Rancher) Stop() {
	r.cancel()
	r.running.Wait()
}

// InstallManagement installs the management kind that Options left out.
func (r *Rancher) InstallManagement(ctx context.Context, kind Kind) error {
	clusters, err := r.install(ctx, &r.management, managementDefinition(r.opts.Form), kind)
	if err != nil {
		return err
	}
	clusters.onChange(func(cluster *unstructured.Unstructured) {
		r.managementQueue.Add(cluster.GetName())
		r.refresherQueue.Add(cluster.GetName())
		r.provisioningQueue.Add(cluster.GetName())
	}, func(cluster *unstructured.Unstructured) {
		r.provisioningQueue.Add(cluster.GetName())
		r.configCollector.checkDependents(cluster)
	})
	return nil
}

// InstallProvisioning installs the provisioning kind that Options left out.
// Existing management clusters get their provisioning clusters.
func (r *Rancher) InstallProvisioning(ctx context.Context, kind Kind) error {
	clusters, err := r.install(ctx, &r.provisioning, provisioningDefinition(r.opts.Form), kind)
	if err != nil {
		return err
	}
	enqueue := func(cluster *unstructured.Unstructured) { r.provisioningQueue.Add(cluster.GetName()) }
	clusters.onChange(enqueue, enqueue)
	for _, name := range r.clusterNames() {
		r.provisioningQueue.Add(name)
	}
	return nil
}

func (r *Rancher) install(
	ctx context.Context, slot *atomic.Pointer[clusterKind], def definition, kind Kind,
) (*clusterKind, error) {
	if slot.Load() != nil {
		return nil, fmt.Errorf("clusters.%s is already installed", def.group)
	}
	def = def.with(kind)
	if err := def.install(ctx, r.config, kind); err != nil {
		return nil, err
	}
	objects, err := r.startStore(ctx, def.resource(), "Cluster")
	if err != nil {
		return nil, err
	}
	clusters := &clusterKind{store: objects, definition: def}
	slot.Store(clusters)
	return clusters, nil
}

// noticeConfigCRD reports whether configs are served, and if so starts to track
// them. That is for the garbage collector alone: Rancher does not watch configs.
func (r *Rancher) noticeConfigCRD(ctx context.Context) bool {
	if _, err := r.dynamic.Resource(configResource).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return false
	}
	configs, err := r.startStore(ctx, configResource, configType.Kind)
	if err != nil {
		return false
	}
	r.configs.Store(configs)
	configs.onChange(r.configCollector.check, r.secretCollector.checkDependents)
	for _, name := range r.clusterNames() {
		r.managementQueue.Add(name)
	}
	return true
}

// configClient reads and writes past the cache, as Rancher does.
func (r *Rancher) configClient() dynamic.ResourceInterface {
	return r.dynamic.Resource(configResource).Namespace(ConfigNamespace)
}

// managementKind returns the kind in which the named management cluster would be.
func (r *Rancher) managementKind(name string) (*clusterKind, error) {
	clusters := r.management.Load()
	if clusters == nil {
		return nil, fmt.Errorf("management cluster %s: %w", name, errNotInstalled)
	}
	return clusters, nil
}

func (r *Rancher) managementStore() *store {
	if clusters := r.management.Load(); clusters != nil {
		return clusters.store
	}
	return nil
}

func (r *Rancher) clusterNames() []string {
	if clusters := r.managementStore(); clusters != nil {
		return clusters.informer.GetStore().ListKeys()
	}
	return nil
}
