package record

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

// HandleImageRequest opens a request for the latest node images if the annotation is new, and
// closes one whose annotation is gone.
func HandleImageRequest(r *api.Record, request string) {
	last := r.Imaging
	if request == last.Request {
		return
	}
	// A record that was lost cannot tell an old annotation from a new one, and rolling every node needs a new one.
	open := policy.Renewed(request, last.Request) && (!r.Rebuilt || last.Request != "")
	only := policy.ImagePools(request, last.Request)
	switch { // A request for some pools does not withdraw an open one for others.
	case only == nil || !last.Open:
	case last.Only == nil:
		only = nil
	default:
		only = slices.Concat(last.Only, only)
	}
	r.Imaging = api.Imaging{Request: request, Open: open, Only: only}
}

// NoteImageDone notes that the pool has what the open request asked for.
func NoteImageDone(r *api.Record, pool string) { r.Imaging.Done = withName(r.Imaging.Done, pool) }
