package emulator_test

import (
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestOutsideChangesObeyTheRulesButAreNotWrites(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	contains(t, errorOf(a.Outside(http.MethodPut, a.path(), upgrade("1.33.0"))).Error(), "OperationNotAllowed")
	contains(t, errorOf(a.Outside(http.MethodGet, "/subscriptions/other", "")).Error(), "not a request for")
	refusal := a.Inject(emulator.Fault{Effect: emulator.Refuse})
	a.hold()
	must(a.Outside(http.MethodPut, a.path(), upgrade("1.31.0")))
	refusal.Remove()
	equal(t, a.Writes(), nil)
	busy(t, a.putPool("work", ""))

	succeeds(t, a.RemoveCluster(group, name))
	refused(t, a.read(), http.StatusNotFound, "ResourceNotFound")
	contains(t, a.RemoveCluster(group, name).Error(), "no cluster")
}
