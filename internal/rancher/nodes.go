package rancher

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

// WatchNodes gives see the nodes that Rancher has of a config's cluster, at first and whenever they differ, until ctx
// ends. It returns at once if Rancher does not have the cluster or its nodes, or they may not be read.
func (c *Client) WatchNodes(ctx context.Context, config *api.AKSClusterConfig, see func(context.Context, []aks.Node)) {
	owner := Owner(config)
	if owner == nil {
		return
	}
	served, err := c.management.get(ctx)
	if err != nil || served.Absent() {
		return
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	resource := served.Resource.GroupVersion().WithResource("nodes")
	informer := dynamicinformer.NewFilteredDynamicInformer(c.dynamic, resource, owner.Name, 0, nil, nil).Informer()
	changed := make(chan struct{}, 1)
	wake := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	// These fail only once the informer has started or stopped.
	_ = informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) { // Doctor names the permission.
			stop()
		}
	})
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: wake, UpdateFunc: func(_, now any) { wake(now) }, DeleteFunc: wake,
	})
	go informer.RunWithContext(ctx)
	if !cache.WaitFor(ctx, "", informer.HasSyncedChecker()) {
		return
	}
	for last := []aks.Node(nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
		if nodes := nodesAmong(informer.GetStore().List()); !slices.Equal(nodes, last) {
			see(ctx, nodes)
			last = nodes
		}
	}
}

// nodesAmong returns them in order.
func nodesAmong(objects []any) []aks.Node {
	nodes := collect.Map(objects, func(item any) aks.Node {
		status := func(path ...string) string {
			value, _ := valueAt(item.(*unstructured.Unstructured), append([]string{"status"}, path...)).(string)
			return value
		}
		return aks.Node{
			Pool: status("nodeLabels", aks.PoolLabel), Image: status("nodeLabels", aks.ImageLabel),
			Version: strings.TrimPrefix(status("internalNodeStatus", "nodeInfo", "kubeletVersion"), "v"),
		}
	})
	slices.SortFunc(nodes, func(a, b aks.Node) int {
		return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Image, b.Image))
	})
	return nodes
}
