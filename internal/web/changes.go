package web

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// longestWait also keeps the ages on a quiet page true.
const longestWait = 10 * time.Second

// awaitChange answers once the fleet, or the one named cluster, differs from the revision that the browser shows.
func (s *site) awaitChange(w http.ResponseWriter, r *http.Request) {
	shown, _ := strconv.ParseUint(r.FormValue("after"), 10, 64) // Without one, anything is news.
	scope := client.ObjectKey{Namespace: r.FormValue("namespace"), Name: r.FormValue("name")}
	ctx, cancel := context.WithTimeout(r.Context(), longestWait)
	defer cancel()
	stale := s.live.Freshness().Stale
	for ctx.Err() == nil {
		now := s.live.Freshness()
		if e := s.live.Cluster(scope); e != nil && now.Stale == stale {
			now.Revision = e.Revision
		}
		if now.Revision > shown {
			break
		}
		select {
		case <-now.Changed:
		case <-ctx.Done():
		}
	}
	w.WriteHeader(http.StatusNoContent)
}
