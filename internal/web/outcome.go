package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aksflow/aksflow/internal/edit"
)

const (
	// actionTimeout is enough to plan a change once more, and to make it.
	actionTimeout = 3 * edit.AzureTimeout
	// outcomeLife is how long a form that is sent again gets the answer to the first time.
	outcomeLife = time.Hour
)

// once acts on each form only once. After a double click, the browser gives up on the first request and
// shows the answer to the second. So the first must run to its end, and the second must say how that went.
func (s *site) once(r *http.Request, handle handler) (view, error) {
	form := r.PostFormValue("form")
	if form == "" {
		return handle(r)
	}
	key := r.URL.String() + " " + form
	s.forms.Lock()
	outcome, known := s.forms.outcomes.Get(key)
	if !known {
		outcome = sync.OnceValues(func() (view, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), actionTimeout)
			defer cancel()
			return handle(r.WithContext(ctx))
		})
		s.forms.outcomes.Set(key, outcome, outcomeLife)
	}
	s.forms.Unlock()
	return outcome.(func() (view, error))()
}

// outcomeOf says what an error means for the cluster. A write whose answer is lost may have been made.
func outcomeOf(r *http.Request, err error) string {
	switch {
	case r.Method != http.MethodPost:
	case errors.Is(err, edit.ErrPartlyMade):
		return "Only a part was changed"
	case unanswered(err):
		return "It is not known whether this was done"
	}
	return "Nothing was changed"
}

// unanswered reports whether Kubernetes has neither done what was asked nor refused it, as far as is known.
func unanswered(err error) bool {
	_, lost := errors.AsType[*url.Error](err)
	failed, told := errors.AsType[*apierrors.StatusError](err)
	return lost || errors.Is(err, context.DeadlineExceeded) ||
		told && failed.Status().Code >= http.StatusInternalServerError
}
