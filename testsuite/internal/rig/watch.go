package rig

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

// configWatch follows every config with one watch, so that waiting tests put no
// load on the API server and no phase is missed between two looks.
type configWatch struct {
	mu        sync.Mutex
	latest    map[string]*api.AKSClusterConfig
	phases    map[string][]api.Phase
	observers map[string][]func(*api.AKSClusterConfig)
}

func newConfigWatch() *configWatch {
	return &configWatch{
		latest: map[string]*api.AKSClusterConfig{}, phases: map[string][]api.Phase{},
		observers: map[string][]func(*api.AKSClusterConfig){},
	}
}

func watchConfigs(ctx context.Context, kube client.WithWatch) *configWatch {
	w := newConfigWatch()
	var version string
	// It starts over until the CRD is there, and whenever the server ends the watch.
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		events, err := kube.Watch(ctx, &api.AKSClusterConfigList{},
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}})
		if err != nil {
			return
		}
		defer events.Stop()
		for event := range events.ResultChan() {
			config, ok := event.Object.(*api.AKSClusterConfig)
			if !ok {
				version = ""
				return
			}
			version = config.ResourceVersion
			w.note(config, event.Type == watch.Deleted)
		}
	}, 200*time.Millisecond)
	return w
}

func (w *configWatch) note(config *api.AKSClusterConfig, deleted bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if deleted {
		delete(w.latest, config.Name)
		return
	}
	w.latest[config.Name] = config
	w.phases[config.Name] = slices.Compact(append(w.phases[config.Name], config.Status.Phase))
	for _, observe := range w.observers[config.Name] {
		observe(config)
	}
}
