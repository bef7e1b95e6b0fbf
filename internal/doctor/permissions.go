package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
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

// rule is some verbs on one resource, in one namespace or in all.
type rule struct {
	verbs                                   []string
	group, resource, subresource, namespace string
	// name is that of the only object, or "".
	name string
}

func (r rule) String() string {
	name := strings.TrimSuffix(r.resource+"."+r.group, ".")
	return strings.Join(r.verbs, ",") + " " + strings.TrimSuffix(name+"/"+r.subresource, "/") +
		strings.TrimSuffix(" "+r.name, " ") + status.InNamespace(r.namespace)
}

// neededRules lists what the process does in Kubernetes, leader election aside.
func (d *doctor) neededRules(management, provisioning rancher.Served, rollouts bool) []rule {
	onConfigs, onSecrets := []string{"get", "list", "patch", "watch"}, []string{"get"}
	if d.Process != processWorker {
		onSecrets = append(onSecrets, "list", "watch")
	}
	if d.Process != processStarter {
		onSecrets = append(onSecrets, "create")
	}
	rules := []rule{
		{verbs: onConfigs, group: api.GroupVersion.Group, resource: "aksclusterconfigs", namespace: d.Selection.Namespace},
		{
			verbs: []string{"patch"}, group: api.GroupVersion.Group, resource: "aksclusterconfigs",
			subresource: "status", namespace: d.Selection.Namespace,
		},
		{verbs: onSecrets, resource: "secrets", namespace: d.Selection.Namespace},
		{verbs: []string{"create"}, resource: "events", namespace: d.Selection.Namespace},
		{verbs: []string{"list"}, resource: "pods", namespace: "cattle-system"},
	}
	onDefaults := func(verbs ...string) rule {
		return rule{verbs: verbs, resource: "configmaps", name: configs.PublishedName, namespace: d.Selection.Namespace}
	}
	if d.Process != processWorker {
		rules = append(rules, onDefaults("get", "watch"))
	}
	if d.Process != processStarter {
		rules = append(rules, onDefaults("get", "update"),
			rule{verbs: []string{"create"}, resource: "configmaps", namespace: d.Selection.Namespace},
			rule{verbs: []string{"get"}, resource: "namespaces", name: d.Selection.Namespace},
			rule{
				verbs: []string{"get"}, group: "apiextensions.k8s.io",
				resource: "customresourcedefinitions", name: configs.CRDName,
			})
	}
	onRollouts := func(subresource string, verbs ...string) rule {
		return rule{
			verbs: verbs, group: v1alpha1.GroupVersion.Group, resource: "rollouts",
			subresource: subresource, namespace: d.Selection.Namespace,
		}
	}
	if rollouts && d.Process != processWorker {
		rules = append(rules, onRollouts("", "list", "watch"))
	}
	if rollouts && d.Process != processStarter {
		rules = append(rules, onRollouts("", "get", "list"), onRollouts("status", "update"))
	}
	if d.Process != processStarter && !management.Absent() {
		rules = append(rules, rule{verbs: []string{"list"}, group: "resources.cattle.io", resource: "restores"})
	}
	mirror := func(kind rancher.Served, reads ...string) {
		if kind.Absent() {
			return
		}
		read := rule{verbs: reads, group: kind.Resource.Group, resource: kind.Resource.Resource}
		write := rule{verbs: []string{"update"}, group: read.group, resource: read.resource}
		if kind.StatusSubresource {
			write.subresource = "status"
		}
		rules = append(rules, read, write)
	}
	if d.Process == processWorker {
		mirror(management, "get")
	} else {
		mirror(management, "get", "list", "watch")
	}
	mirror(provisioning, "get", "list")
	return rules
}

func (d *doctor) checkPermissions(ctx context.Context, config *rest.Config, rules []rule) Finding {
	const check = "Permissions"
	who := cmp.Or(d.As, "the current user")
	missing, err := d.missingRules(ctx, config, rules)
	switch {
	case err != nil:
		return problem(check, fmt.Sprintf("those of %s cannot be checked: %v", who, err),
			"Log in again or, for --as, use a user who may impersonate")
	case missing == nil:
		return passed(check, "%s may do all that aksflow %s does", who, d.Process)
	case d.As == "":
		return problem(check, who+" may not: "+strings.Join(missing, "; "),
			"Grant these to run the operator as this user, or check its service account with --as")
	}
	return problem(check, who+" may not: "+strings.Join(missing, "; "), "Add these to a ClusterRole that is bound to it")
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
		if r.verbs, err = deniedVerbs(ctx, kube, r); err != nil {
			return nil, err
		} else if r.verbs != nil {
			missing = append(missing, r.String())
		}
	}
	return missing, nil
}

func deniedVerbs(ctx context.Context, kube client.Client, r rule) (denied []string, err error) {
	for _, verb := range r.verbs {
		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Verb: verb, Group: r.group, Resource: r.resource, Subresource: r.subresource, Namespace: r.namespace,
			Name: r.name,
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
