package starter

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestABurstOfEditsComesFirstUntilItIsOverOrTooLate(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		e := &edits{pending: map[client.ObjectKey]edit{}}
		expect := func(when string, want bool) {
			t.Helper()
			if got := e.pressing(); got != want {
				t.Errorf("%s, other work waits: %t", when, got)
			}
		}
		for i := range burst - 1 {
			e.see(client.ObjectKey{Name: fmt.Sprint(i)}, 1)
		}
		expect("with a few edits", false)
		last := client.ObjectKey{Name: "last"}
		e.see(last, 1)
		expect("in a burst", true)
		e.forget(last)
		expect("once it has shrunk", false)
		e.see(last, 1)
		<-time.After(rancherWindow)
		expect("when none can leave active", false)
	})
}
