package edit

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/internal/configs"
)

// Caller returns the user name that Kubernetes knows the person by, or "" if it does not tell.
func (e *Editor) Caller(ctx context.Context) string {
	if name := e.caller.Load(); name != nil {
		return *name
	}
	var review authenticationv1.SelfSubjectReview
	if e.Kube.Create(ctx, &review) == nil { // A name is only needed where a policy asks for it, and that says so.
		e.caller.Store(&review.Status.UserInfo.Username)
	}
	return review.Status.UserInfo.Username
}

// KnownCaller is [Editor.Caller] without a request. It is "" until that has been answered.
func (e *Editor) KnownCaller() string { return ptr.Deref(e.caller.Load(), "") }

// signature returns the list of editors of the config, or of its cluster in Rancher, with the proposal's author.
// It is nil if nobody knows who that is, since the names so far must not stand for this edit.
func (p *Proposal) signature(ctx context.Context, c *configs.Config, inRancher bool) *string {
	author := p.author
	if author == "" {
		author = p.editor.Caller(ctx)
	}
	if author == "" {
		return nil
	}
	return new(c.Sign(inRancher, author))
}

// MayPatch reports whether Kubernetes' RBAC lets the person change an object.
func (e *Editor) MayPatch(ctx context.Context, group, resource string, key client.ObjectKey) (bool, error) {
	var review authorizationv1.SelfSubjectAccessReview
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb: "patch", Group: group, Resource: resource, Namespace: key.Namespace, Name: key.Name,
	}
	err := e.Kube.Create(ctx, &review)
	return review.Status.Allowed, err
}
