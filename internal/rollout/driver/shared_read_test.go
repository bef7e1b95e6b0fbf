package driver

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aksflow/aksflow/api/v1alpha1"
)

func TestNobodyIsGivenAReadThatBeganBeforeTheyAsked(t *testing.T) {
	t.Parallel()
	var version, reads atomic.Int64
	shared := &sharedRead{read: func() (*v1alpha1.Rollout, error) {
		reads.Add(1)
		r := &v1alpha1.Rollout{}
		r.Generation = version.Load()
		runtime.Gosched() // Others ask while this read is under way.
		return r, nil
	}}
	const callers = 1000
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			written := version.Add(1)
			if r, _ := shared.get(); r.Generation < written {
				t.Errorf("after version %d was written, a caller got %d", written, r.Generation)
			}
		})
	}
	group.Wait()
	if reads.Load() == callers {
		t.Error("no read was shared")
	}
}
