package edit

import (
	"context"
	"maps"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/policy"
)

// Caller returns the user name that Kubernetes knows the person by, or "" if it does not tell.
func (f *Editor) Caller(ctx context.Context) string {
	if name := f.caller.Load(); name != nil {
		return *name
	}
	var review authenticationv1.SelfSubjectReview
	if f.Kube.Create(ctx, &review) == nil { // A name is only needed where a policy asks for it, and that says so.
		f.caller.Store(&review.Status.UserInfo.Username)
	}
	return review.Status.UserInfo.Username
}

// KnownCaller is [Editor.Caller] without a request. It is "" until that has been answered.
func (f *Editor) KnownCaller() string { return ptr.Deref(f.caller.Load(), "") }

// SignApproval returns the annotations that say who approves, and why. Nil removes what an earlier approver left.
func (f *Editor) SignApproval(ctx context.Context, reason string) map[string]*string {
	return map[string]*string{api.AnnotationApprovedBy: orNil(f.Caller(ctx)), api.AnnotationReason: orNil(reason)}
}

func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// signed returns the annotations of an edit together with its author's name.
// Without a given author, that is the person.
func (f *Editor) signed(
	ctx context.Context, c *configs.Config, inRancher bool, author string, annotations map[string]*string,
) map[string]*string {
	if author == "" {
		author = f.Caller(ctx)
	}
	all := map[string]*string{api.AnnotationEditedBy: nil}
	if maps.Copy(all, annotations); author != "" {
		all[api.AnnotationEditedBy] = new(c.Sign(inRancher, author))
	}
	return all
}

func isEdit(annotations map[string]*string) bool {
	return slices.ContainsFunc(policy.Edits, sets.KeySet(annotations).Has)
}

// MayPatch reports whether Kubernetes' RBAC lets the person change an object. If it does not answer, they may try.
func (f *Editor) MayPatch(ctx context.Context, group, resource string, key client.ObjectKey) bool {
	var review authorizationv1.SelfSubjectAccessReview
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb: "patch", Group: group, Resource: resource, Namespace: key.Namespace, Name: key.Name,
	}
	return f.Kube.Create(ctx, &review) != nil || review.Status.Allowed
}
