// Package web serves the fleet's page. It runs on a person's own machine with that person's rights,
// and shows and does only what package fleet offers the commands.
package web

import (
	"context"
	"crypto/rand"
	"html/template"
	"net"
	"net/http"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/operator"
)

// Options configure the page.
type Options struct {
	// Namespace is the only one to show, or "" for all.
	Namespace string
	// ReadOnly turns every action off.
	ReadOnly bool
	// Port is on loopback. Zero picks a free one.
	Port int
}

// Page is a server that listens already.
type Page struct {
	// URL has the secret that lets a browser in.
	URL string

	listener net.Listener
	site     *site
}

type site struct {
	Options
	fleet *fleet.Fleet
	live  *fleet.Live
	// root is the path that every other starts with. It is the secret.
	root      string
	templates map[string]*template.Template
	// rights holds the refusal, or "", for each question that has lately been asked.
	rights *cache.Expiring
	// forms holds the outcome of each confirmation that has been sent.
	forms struct {
		sync.Mutex

		outcomes *cache.Expiring
	}
}

// Listen opens the port.
func Listen(ctx context.Context, f *fleet.Fleet, o Options) (*Page, error) {
	s := &site{Options: o, fleet: f, root: "/" + rand.Text(), rights: cache.NewExpiring()}
	s.forms.outcomes = cache.NewExpiring()
	s.parseTemplates()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(o.Port)))
	if err != nil {
		return nil, err
	}
	return &Page{URL: "http://" + listener.Addr().String() + s.root + "/", listener: listener, site: s}, nil
}

// Serve follows the fleet and answers until ctx ends.
func (p *Page) Serve(ctx context.Context) error {
	s := p.site
	s.live = s.fleet.Watch(ctx, s.Namespace)
	go s.fleet.Caller(ctx)
	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.HandleFunc("GET /changes", s.awaitChange)
	for pattern, handle := range map[string]handler{
		"GET /{$}":                              s.showFleet,
		"GET /clusters/{namespace}/{name}":      s.withCluster(s.showCluster),
		"GET /clusters/{namespace}/{name}/runs": s.withCluster(s.showRuns),
		"GET /clusters/{namespace}/{name}/plan": s.withCluster(s.showPlan),
		"/clusters/{namespace}/{name}/{action}": s.withCluster(s.actOnCluster),
		"GET /standards":                        s.showStandards,
		"GET /standards/{namespace}/{name}":     s.showStandard,
		"GET /rollouts":                         s.showRollouts,
		"GET /rollouts/{namespace}/{name}":      s.withRollout(s.showRollout),
		"/rollouts/{namespace}/{name}/{action}": s.withRollout(s.actOnRollout),
	} {
		mux.Handle(pattern, s.answer(handle))
	}
	return operator.Serve(ctx, p.listener, guard(s.root, mux))
}

func keyOf(r *http.Request) client.ObjectKey {
	return client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
}
