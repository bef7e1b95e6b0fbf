package standin

import (
	"cmp"
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// nodeInterval is how late a node's object may be.
const nodeInterval = 100 * time.Millisecond

var nodeKind = definition{group: "management.cattle.io", version: "v3", scope: apiextensionsv1.NamespaceScoped}

// nodeObject is the part of Rancher's node that tells its pool, its image and its version.
type nodeObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		NodeLabels         map[string]string `json:"nodeLabels"`
		InternalNodeStatus corev1.NodeStatus `json:"internalNodeStatus"`
	} `json:"status"`
}

// keptNodes is what has been written for one cluster.
type keptNodes struct {
	subscription string
	nodes        map[string]emulator.Node
}

// startNodes keeps each cluster's nodes in the namespace of its name.
func (r *Rancher) startNodes(ctx context.Context) error {
	if err := nodeKind.installCRD(ctx, r.config, "Node", anyObject()); err != nil {
		return err
	}
	kept := map[string]*keptNodes{}
	r.running.Go(func() {
		wait.UntilWithContext(r.ctx, func(ctx context.Context) {
			for _, name := range r.clusterNames() {
				kept[name] = cmp.Or(kept[name], &keptNodes{nodes: map[string]emulator.Node{}})
				if err := r.syncNodes(ctx, name, kept[name]); err != nil {
					r.report(ctx, "nodes", name, err)
				}
			}
		}, nodeInterval)
	})
	return nil
}

func (r *Rancher) syncNodes(ctx context.Context, name string, kept *keptNodes) error {
	stored := r.management.Load().cached(name)
	if stored == nil {
		return nil
	}
	field := func(key string) string {
		value, _, _ := unstructured.NestedString(stored.Object, "spec", "aksConfig", key)
		return value
	}
	if kept.subscription == "" {
		secret, err := r.credential(ctx, field("azureCredentialSecret"))
		if err != nil {
			return err
		}
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if _, err := r.core.Namespaces().Create(ctx, namespace,
			metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		kept.subscription = string(secret.Data[credentialKeyPrefix+"subscriptionId"])
	}
	objects := r.dynamic.Resource(nodeKind.resource().GroupVersion().WithResource("nodes")).Namespace(name)
	gone := maps.Clone(kept.nodes)
	for _, node := range r.opts.Nodes(kept.subscription, field("resourceGroup"), field("clusterName")) {
		delete(gone, node.Name)
		if kept.nodes[node.Name] == node {
			continue
		}
		_, err := objects.Apply(ctx, node.Name, objectOf(node), metav1.ApplyOptions{FieldManager: ManagerRancher})
		if err != nil {
			return err
		}
		kept.nodes[node.Name] = node
	}
	for node := range gone {
		if err := objects.Delete(ctx, node, metav1.DeleteOptions{}); client.IgnoreNotFound(err) != nil {
			return err
		}
		delete(kept.nodes, node)
	}
	return nil
}

func objectOf(node emulator.Node) *unstructured.Unstructured {
	object := &nodeObject{TypeMeta: nodeKind.typeMeta()}
	object.Kind, object.Name = "Node", node.Name
	object.Status.NodeLabels = map[string]string{
		"kubernetes.azure.com/agentpool": node.Pool, "kubernetes.azure.com/node-image-version": node.Image,
	}
	object.Status.InternalNodeStatus.NodeInfo.KubeletVersion = "v" + node.Version
	return encode(object)
}
