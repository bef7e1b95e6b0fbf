package fleet

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
)

// source is something that a [Live] fleet depends on.
type source int

const (
	sourceServer source = iota
	sourceConfigs
	sourceRollouts
	sourceRancher
)

type trouble struct {
	why   string
	since time.Time
}

// note keeps how the last request to a source went.
func (l *Live) note(from source, err error) {
	l.change(func() bool {
		last := l.troubles[from]
		if delete(l.troubles, from); err != nil {
			l.troubles[from] = trouble{err.Error(), cmp.Or(last.since, time.Now())}
		}
		return last.why != l.troubles[from].why
	})
}

func (l *Live) follow(ctx context.Context, f *Fleet, namespace string) {
	clusters := informer(f.Kube, namespace, &api.AKSClusterConfigList{}, l.seeConfig, func(err error) {
		l.note(sourceConfigs, configs.Explain(err))
	})
	rollouts := informer(f.Kube, namespace, &v1alpha1.RolloutList{}, l.seeRollout, func(err error) {
		l.note(sourceRollouts, explainRollouts(err))
	})
	go clusters.RunWithContext(ctx)
	go rollouts.RunWithContext(ctx)
	go f.Rancher.Watch(ctx, l.seeRancher, func() { l.note(sourceRancher, errNoLabels) })
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), clusters.HasSynced) {
			l.change(func() bool { l.filled = true; return true })
		}
	}()
	// A watch on a connection that has gone dead looks just like a quiet fleet.
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, 2*AnswerTimeout)
		defer cancel()
		l.note(sourceServer,
			configs.Explain(f.Kube.List(ctx, &api.AKSClusterConfigList{}, client.InNamespace(namespace), client.Limit(1))))
	}, AnswerTimeout)
}

// informer calls see with each version of each object, and with nil once it is deleted.
// It reports how each list and watch began.
func informer[T any, P interface {
	*T
	client.Object
}](kube client.WithWatch, namespace string, empty client.ObjectList, see func(client.ObjectKey, P),
	report func(error),
) cache.Controller {
	options := func(raw metav1.ListOptions) *client.ListOptions {
		return &client.ListOptions{Namespace: namespace, Limit: raw.Limit, Continue: raw.Continue, Raw: &raw}
	}
	changed := func(object any) { see(client.ObjectKeyFromObject(object.(P)), object.(P)) }
	_, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: P(new(T)),
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
				list := empty.DeepCopyObject().(client.ObjectList)
				err := kube.List(ctx, list, options(raw))
				if err != nil { // Only a watch ends the trouble.
					report(err)
				}
				return list, err
			},
			WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
				events, err := kube.Watch(ctx, empty, options(raw))
				if err == nil || raw.SendInitialEvents == nil { // A server that cannot stream a list is asked for one.
					report(err)
				}
				return events, err
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    changed,
			UpdateFunc: func(_, object any) { changed(object) },
			DeleteFunc: func(object any) {
				if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
					see(name.AsNamespacedName(), nil)
				}
			},
		},
	})
	return controller
}
