package web

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

//go:embed static templates
var files embed.FS

// view is what a handler has to show.
type view struct {
	// template names the page, and its content is of the type that the template reads.
	template string
	Title    string
	Content  any
	// Section is the part of the navigation that it belongs to.
	Section string
	// Live has the browser load it again at each change. Scope, if set, is the one cluster whose changes count.
	Live  bool
	Scope client.ObjectKey
	// redirect, if set, is where the browser goes instead.
	redirect string
}

// frame is a view with what every page has around it.
type frame struct {
	view
	fleet.Freshness
	ReadOnly bool
	User     string
	// Back is the page that an action began on.
	Back string
}

type handler func(*http.Request) (view, error)

// notFound is the error for something that the fleet does not have, or has no more.
type notFound string

func (n notFound) Error() string { return string(n) }

// parseTemplates panics at a mistake, since the templates are part of the program.
func (s *site) parseTemplates() {
	s.templates = map[string]*template.Template{}
	for _, name := range []string{
		"fleet", "cluster", "runs", "plan", "rollouts", "rollout", "standards", "standard", "confirm", "problem",
	} {
		s.templates[name] = template.Must(template.New("layout.html").Funcs(s.functions()).
			ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/"+name+".html"))
	}
}

func (s *site) answer(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Read first, so that the browser asks again for whatever changes while the page is being made.
		f, status := frame{
			Freshness: s.live.Freshness(), ReadOnly: s.ReadOnly, User: s.fleet.KnownCaller(),
			Back: s.root + path.Dir(r.URL.Path),
		}, http.StatusOK
		var err error
		f.view, err = s.once(r, handle)
		if _, gone := errors.AsType[notFound](err); gone {
			f.view, status = view{
				template: "problem", Title: "Not found", Content: err.Error(), Live: r.Method == http.MethodGet,
			}, http.StatusNotFound
		} else if err != nil {
			f.view, status = view{
				template: "problem", Title: outcomeOf(r, err), Content: configs.Explain(err).Error(),
			}, http.StatusConflict
		} else if f.redirect != "" {
			http.Redirect(w, r, f.redirect, http.StatusSeeOther)
			return
		}
		var page bytes.Buffer
		if err := s.templates[f.template].Execute(&page, f); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(bytes.Map(withoutReordering, page.Bytes())) // The browser may have moved on.
	})
}

// withoutReordering keeps a name or a tag from turning the text around it backwards.
func withoutReordering(r rune) rune {
	if r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r) {
		return unicode.ReplacementChar
	}
	return r
}

// looks has the tone and the sign of each word for a state, so that none depends on its colour.
var looks = map[look][]string{
	{"bad", "✗"}: {
		"failed", "unhealthy", "blocked", "refused", "stopped", "Halted", "Aborted", "retrying",
		string(rollout.HaltedAndPaused), string(rollout.CompletedWithFailures),
		"conflicting", "contested", "needs a person",
	},
	{"ask", "!"}:   {"needs approval", "partial", string(rollout.CompletedInPart), "unmet"},
	{"wait", "◷"}:  {"waiting", "held", "awaited", "Waiting", "Paused", "paused", "stale", "unknown"},
	{"busy", "▶"}:  {"running", "queued", "starting", "updating", "Progressing"},
	{"good", "✓"}:  {"settled", "done", "passed", "Completed", "met"},
	{"plain", "–"}: {"skipped", "abandoned", "superseded", "exempt"},
}

type look struct{ Tone, Sign string }

func lookOf(state string) look {
	for l, states := range looks {
		if slices.Contains(states, state) {
			return l
		}
	}
	return look{"plain", "○"}
}

func (s *site) functions() template.FuncMap {
	return template.FuncMap{
		"root":         func() string { return s.root },
		"clusterPath":  s.clusterPath,
		"rolloutPath":  s.rolloutPath,
		"standardPath": s.standardPath,
		"standing":     standingOf,
		"verdict":      standard.Reason,
		"outlook":      standard.Message,
		"look":         lookOf,
		"rolloutState": rollout.StateOfRollout,
		"count":        text.Count,
		"number":       func(index int) int { return index + 1 },
		"has":          slices.Contains[[]string],
		"join":         strings.Join,
		"credits":      status.Credits,
		"size":         status.DescribeSize,
		"roll":         status.DescribeRoll,
		"message":      rollout.Message,
		"heldSteps":    status.HeldSteps,
		"sighting":     status.DescribeSighting,
		"short":        func(annotation string) string { return strings.TrimPrefix(annotation, api.AnnotationPrefix) },
		"clock":        func(t time.Time) string { return t.Local().Format(policy.TimeLayout) },
		"since":        func(t time.Time) string { return text.Elapsed(t, time.Time{}) },
		"until":        func(t time.Time) string { return text.Elapsed(time.Now(), t) },
		"between":      text.Elapsed,
	}
}

// The names of Kubernetes' objects need no escaping in a path.

func (s *site) clusterPath(namespace, name string) string {
	return s.root + "/clusters/" + namespace + "/" + name
}

func (s *site) rolloutPath(namespace, name string) string {
	return s.root + "/rollouts/" + namespace + "/" + name
}

func (s *site) standardPath(namespace, name string) string {
	return s.root + "/standards/" + namespace + "/" + name
}
