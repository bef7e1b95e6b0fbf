package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/status"
)

// The commands that run the operator. The chart gives the last two an account each.
const (
	processRun     = "run"
	processStarter = "starter"
	processWorker  = "worker"
)

// rule is what each process does with one resource, in one namespace or in all.
type rule struct {
	// resource is written as kubectl takes it, such as rollouts.aksflow.io/status.
	resource string
	// starter and worker list verbs, separated by spaces.
	starter, worker string
	// name is that of the only object, or "".
	name, namespace string
}

// verbs returns those that the process needs.
func (r rule) verbs(process string) (verbs []string) {
	if process != processWorker {
		verbs = strings.Fields(r.starter)
	}
	for verb := range strings.FieldsSeq(r.worker) {
		if process != processStarter && !slices.Contains(verbs, verb) {
			verbs = append(verbs, verb)
		}
	}
	return verbs
}

// neededRules lists what the processes do in Kubernetes, leader election aside.
func neededRules(namespace string, management, provisioning rancher.Served, rollouts bool) []rule {
	rules := []rule{
		{resource: configs.CRDName, namespace: namespace, starter: "get list patch watch", worker: "get list patch watch"},
		{resource: configs.CRDName + "/status", namespace: namespace, starter: "patch", worker: "patch"},
		{resource: "secrets", namespace: namespace, starter: "get list watch", worker: "get create patch"},
		{resource: "events", namespace: namespace, starter: "create", worker: "create"},
		{resource: "pods", namespace: "cattle-system", starter: "list", worker: "list"},
		{
			resource: "configmaps", name: configs.PublishedName, namespace: namespace,
			starter: "get watch", worker: "get update",
		},
		{resource: "configmaps", namespace: namespace, worker: "create"},
		{resource: "leases.coordination.k8s.io", namespace: namespace, worker: "get list create update"},
		{resource: "namespaces", name: namespace, worker: "get"},
		{resource: "customresourcedefinitions.apiextensions.k8s.io", name: configs.CRDName, worker: "get"},
	}
	if rollouts {
		rules = append(rules,
			rule{
				resource: "rollouts.aksflow.io", namespace: namespace, starter: "list watch",
				worker: "get list create delete",
			},
			rule{resource: "rollouts.aksflow.io/status", namespace: namespace, worker: "update"},
			rule{resource: "standards.aksflow.io", namespace: namespace, worker: "get list"},
			rule{resource: "standards.aksflow.io/status", namespace: namespace, worker: "update"})
	}
	if !management.Absent() {
		rules = append(rules,
			rule{resource: "restores.resources.cattle.io", worker: "list"},
			rule{resource: "nodes." + rancher.ManagementGroup, worker: "list watch"},
			rule{resource: "clusters." + rancher.ManagementGroup, starter: "get list watch", worker: "get"},
			progressRule(management))
	}
	if !provisioning.Absent() {
		rules = append(rules,
			rule{resource: "clusters." + rancher.ProvisioningGroup, starter: "get list watch", worker: "get list"},
			progressRule(provisioning))
	}
	return rules
}

// progressRule lets aksflow show its progress on one of Rancher's kinds.
func progressRule(kind rancher.Served) rule {
	r := rule{resource: kind.Resource.GroupResource().String(), starter: "update", worker: "update"}
	if kind.StatusSubresource {
		r.resource += "/status"
	}
	return r
}

func (d *doctor) checkPermissions(ctx context.Context, config *rest.Config, rules []rule) Finding {
	const check = "Permissions"
	who := cmp.Or(d.As, "the current user")
	missing, err := d.missingRules(ctx, config, rules)
	if err != nil {
		return problem(check, fmt.Sprintf("those of %s cannot be checked: %v", who, err),
			"Log in again or, for --as, use a user who may impersonate")
	}
	if missing == nil {
		return passed(check, "%s may do all that aksflow %s does", who, d.Process)
	}
	fix := "Add these to a ClusterRole that is bound to it"
	if d.As == "" {
		fix = "Grant these to run the operator as this user, or check its service account with --as"
	}
	return problem(check, who+" may not: "+strings.Join(missing, "; "), fix)
}

func (d *doctor) missingRules(ctx context.Context, config *rest.Config, rules []rule) (missing []string, err error) {
	if d.As != "" {
		config = rest.CopyConfig(config)
		config.Impersonate = rest.ImpersonationConfig{UserName: d.As}
	}
	kube, err := configs.NewClient(config)
	if err != nil {
		return nil, err
	}
	for _, r := range rules {
		denied, err := d.deniedVerbs(ctx, kube, r)
		if err != nil {
			return nil, err
		}
		if denied != nil {
			object := strings.TrimSpace(r.resource + " " + r.name)
			missing = append(missing, strings.Join(denied, ",")+" "+object+status.InNamespace(r.namespace))
		}
	}
	return missing, nil
}

func (d *doctor) deniedVerbs(ctx context.Context, kube client.Client, r rule) (denied []string, err error) {
	resource, subresource, _ := strings.Cut(r.resource, "/")
	resource, group, _ := strings.Cut(resource, ".")
	for _, verb := range r.verbs(d.Process) {
		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Verb: verb, Group: group, Resource: resource, Subresource: subresource, Namespace: r.namespace, Name: r.name,
		}
		if err := kube.Create(ctx, review); err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			denied = append(denied, verb)
		}
	}
	return denied, nil
}
