package fleet

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/rollout/driver"
)

// source is something that a [Live] fleet depends on.
type source int

const (
	sourceServer source = iota
	sourceConfigs
	sourceRollouts
	sourceStandards
	sourceRancher
)

type trouble struct {
	why   string
	since time.Time
}

// note keeps how the last request to a source went.
func (l *Live) note(from source, err error) {
	l.change(func() bool {
		last, now := l.troubles[from], trouble{}
		if err != nil {
			now = trouble{err.Error(), cmp.Or(last.since, time.Now())}
		}
		l.troubles[from] = now
		return now.why != last.why
	})
}

func (l *Live) follow(ctx context.Context, f *Fleet, namespace string) {
	go func() {
		note := func(err error) { l.note(sourceConfigs, configs.Explain(err)) }
		if watchKind(ctx, f, namespace, &api.AKSClusterConfig{}, l.seeConfig, note) {
			l.change(func() bool {
				l.filled = true
				return true
			})
		}
	}()
	go watchKind(ctx, f, namespace, &v1alpha1.Rollout{}, l.seeRollout, func(err error) {
		l.note(sourceRollouts, driver.Explain(err))
	})
	go watchKind(ctx, f, namespace, &v1alpha1.Standard{}, l.seeStandard, func(err error) {
		l.note(sourceStandards, driver.Explain(err))
	})
	go f.Rancher.Watch(ctx, l.seeRancher, func() { l.note(sourceRancher, rancher.ErrNoLabels) })
	// A watch on a connection that has gone dead looks just like a quiet fleet.
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, 2*AnswerTimeout)
		defer cancel()
		err := f.Kube.List(ctx, &api.AKSClusterConfigList{}, client.InNamespace(namespace), client.Limit(1))
		l.note(sourceServer, configs.Explain(err))
	}, AnswerTimeout)
}

// watchKind has a cache call see with each version of each object, and with nil once it is deleted, until ctx ends.
// It returns true once see has had every object that there was.
func watchKind[T client.Object](
	ctx context.Context, f *Fleet, namespace string, kind T, see func(client.ObjectKey, T), note func(error),
) bool {
	objects, err := cache.New(f.KubeConfig, cache.Options{
		Scheme:            f.Kube.Scheme(),
		Mapper:            f.Kube.RESTMapper(),
		DefaultNamespaces: map[string]cache.Config{namespace: {}},
		NewInformer: func(
			requests toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
		) toolscache.SharedIndexInformer {
			return toolscache.NewSharedIndexInformer(reportingErrors(requests, note), kind, resync, indexers)
		},
	})
	if err != nil {
		note(err)
		return false
	}
	changed := func(object any) { see(client.ObjectKeyFromObject(object.(T)), object.(T)) }
	handler := toolscache.ResourceEventHandlerFuncs{
		AddFunc:    changed,
		UpdateFunc: func(_, object any) { changed(object) },
		DeleteFunc: func(object any) {
			if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
				see(name.AsNamespacedName(), *new(T))
			}
		},
	}
	// The kind's CRD may be installed later.
	var handling toolscache.ResourceEventHandlerRegistration
	err = wait.PollUntilContextCancel(ctx, AnswerTimeout, true, func(ctx context.Context) (bool, error) {
		informer, err := objects.GetInformer(ctx, kind)
		if err == nil {
			handling, err = informer.AddEventHandler(handler)
		}
		note(err)
		return err == nil, nil
	})
	if err != nil {
		return false
	}
	go func() { note(objects.Start(ctx)) }()
	return toolscache.WaitForCacheSync(ctx.Done(), handling.HasSynced)
}

// reportingErrors reports how each list and watch began. A cache would tell of a failure, but not that it is over.
func reportingErrors(requests toolscache.ListerWatcher, note func(error)) toolscache.ListerWatcher {
	next := toolscache.ToListerWatcherWithContext(requests)
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := next.ListWithContext(ctx, options)
			if err != nil { // Only a watch ends the trouble.
				note(err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := next.WatchWithContext(ctx, options)
			if err == nil || options.SendInitialEvents == nil { // A server that cannot stream a list is asked for one.
				note(err)
			}
			return events, err
		},
	}
}
