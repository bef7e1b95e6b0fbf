package record

import (
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

// HeedImaging opens a request for the latest node images if the annotation is new, and closes one whose annotation is gone.
func HeedImaging(r *api.Record, request string) {
	if request != r.Imaging.Request {
		// A record that was lost cannot tell an old annotation from a new one, and rolling every node needs a new one.
		r.Imaging = api.Imaging{Request: request, Open: policy.Renewed(request, r.Imaging.Request) && (!r.Rebuilt || r.Imaging.Request != "")}
	}
}

// Imaged notes that the pool has what the open request asked for.
func Imaged(r *api.Record, pool string) { r.Imaging.Done = withName(r.Imaging.Done, pool) }
