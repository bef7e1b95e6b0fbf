package record

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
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
	var unserved []string
	for _, pool := range r.Seen.Pools {
		if WantsImage(r, pool.Name) {
			unserved = append(unserved, pool.Name)
		}
	}
	r.Imaging = api.Imaging{Request: request, Open: open, Only: only}
	if open {
		BeginEdit(r)
		r.Imaging.Owed, r.Imaging.Tried = last.Owed, policy.TriedImages(request, last.Request)
	} else {
		r.Imaging.Withdrawn = collect.Union(last.Withdrawn, unserved)
	}
}

// WantsImage reports whether the pool is to get the latest node image.
func WantsImage(r *api.Record, pool string) bool {
	asked := r.Imaging.Open && (r.Imaging.Only == nil || slices.Contains(r.Imaging.Only, pool))
	return asked && !slices.Contains(r.Imaging.Done, pool) || slices.Contains(r.Imaging.Owed, pool)
}

// NoteImageDone notes that the pool has what was asked for.
func NoteImageDone(r *api.Record, pool string) {
	r.Imaging.Done = withName(r.Imaging.Done, pool)
	ForgetOwedImage(r, pool)
}

// WithdrawImage takes a pool out of the request.
func WithdrawImage(r *api.Record, pool string) {
	NoteImageDone(r, pool)
	r.Imaging.Withdrawn = withName(r.Imaging.Withdrawn, pool)
}

// OweImage keeps the request for a pool that cannot take an image now.
func OweImage(r *api.Record, pool string) { r.Imaging.Owed = withName(r.Imaging.Owed, pool) }

// ForgetOwedImage is for a pool that has the latest image.
func ForgetOwedImage(r *api.Record, pool string) {
	r.Imaging.Owed = collect.Filter(r.Imaging.Owed, func(other string) bool { return other != pool })
}
