package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/edit"
)

const (
	readOnly = "this page was started with --read-only"
	// rightsLife spares Kubernetes a question each time that a page is drawn. Acting asks it anyway.
	rightsLife = 30 * time.Second
	// rightsTimeout keeps a page coming while Kubernetes does not answer.
	rightsTimeout = 2 * time.Second
)

var errOutOfDate = errors.New("what would follow has changed since the page was shown. Look at it again")

// button leads to an action's confirmation.
type button struct {
	Label, Path string
	Primary     bool
	// Refusal is why it is disabled, or is empty.
	Refusal string
}

// confirmation is the page that says what will follow an action.
type confirmation struct {
	Question, Effect, Button string
	// Caution is what else to know before answering, or is empty.
	Caution string
	// Back is the page that the action began on.
	Back    string
	Refusal string
	// Form is new each time that the page is shown, and so tells a repeat of its answer.
	Form string
	// UID keeps the action off a later object of the same name.
	UID types.UID
	// Shown identifies what the page was worked out from, for an action that must not go ahead once that has changed.
	Shown string

	// Held is what an approval is for, Preview what a run would then do, and Members the clusters of a
	// rollout that are concerned.
	Held    *edit.Held
	Authors api.Authors
	Preview *edit.Preview
	Members []string
	// Previews has what would follow in each of those.
	Previews []*edit.Proposal
	// AsksWhy adds a field for the reason.
	AsksWhy bool
}

func (c *confirmation) view(section string) view {
	c.Form = rand.Text()
	return view{template: "confirm", Title: c.Question, Section: section, Content: c}
}

// submitted checks a confirmed form, and returns the reason that it gives.
func (s *site) submitted(r *http.Request, uid types.UID) (reason string, _ error) {
	switch {
	case s.ReadOnly:
		return "", errors.New(readOnly)
	case r.PostFormValue("uid") != string(uid):
		return "", errors.New("another object has taken this name since the page was shown")
	}
	return edit.ReadReason("the reason", r.PostFormValue("reason"))
}

// refusal returns why the person may not do what check asks about, or "".
func (s *site) refusal(ctx context.Context, question string, check func(context.Context) error) string {
	if s.ReadOnly {
		return readOnly
	} else if last, ok := s.rights.Get(question); ok {
		return last.(string)
	}
	ctx, cancel := context.WithTimeout(ctx, rightsTimeout)
	defer cancel()
	err := check(ctx)
	if unanswered(err) {
		return "Kubernetes does not answer"
	}
	var refusal string
	if err != nil {
		refusal = err.Error()
	}
	s.rights.Set(question, refusal, rightsLife)
	return refusal
}

func (s *site) mayNotPatch(ctx context.Context, group, resource string, object client.Object) string {
	return s.refusal(ctx, string(object.GetUID()), func(ctx context.Context) error {
		allowed, err := s.fleet.MayPatch(ctx, group, resource, client.ObjectKeyFromObject(object))
		if unanswered(err) {
			return err
		} else if allowed || err != nil { // Whoever may not ask may try, and is then told.
			return nil
		}
		return fmt.Errorf("your Kubernetes user may not patch %s in namespace %s", resource, object.GetNamespace())
	})
}
