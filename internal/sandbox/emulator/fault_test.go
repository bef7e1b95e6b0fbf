package emulator_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestARefusalHitsOnlyWhatItMatchesAndDoesNotAct(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	elsewhere := a.Inject(emulator.Fault{Effect: emulator.Refuse, Cluster: "other"})
	fault := a.Inject(emulator.Fault{
		Effect: emulator.Refuse, Kind: emulator.AnyWrite, Cluster: name, Pool: "work", Times: 2,
		Status: 429, RetryAfter: 1500 * time.Millisecond,
	})
	succeeds(t, a.putPool("sys", `"count":2`))
	refused(t, a.putPool("work", `"count":3`), http.StatusTooManyRequests, "Throttled")
	equal(t, a.send(http.MethodDelete, a.path()+"/agentPools/work", "").Header.Get("Retry-After"), "2")
	equal(t, *a.getPool("work").Count, 2)
	succeeds(t, a.putPool("work", `"count":3`))
	equal(t, []int{fault.Hits(), elsewhere.Hits()}, []int{2, 0})

	denied := a.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.PatchTags, Status: 403})
	refused(t, a.patchTags(`{}`), http.StatusForbidden, "AuthorizationFailed", "managedClusters/write")
	denied.Remove()
	denied.Remove()
	succeeds(t, a.patchTags(`{}`))
}

func TestOnlyAFaultThatNamesTokensHitsThem(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	a.Inject(emulator.Fault{Effect: emulator.Refuse, Code: "Broken", Message: "On purpose."})
	named := a.Inject(emulator.Fault{Effect: emulator.Drop, Kind: emulator.Token, Times: 1})
	contains(t, a.read().Error(), "ClientSecretCredential")
	refused(t, a.read(), http.StatusInternalServerError, "Broken", "On purpose.")
	equal(t, named.Hits(), 1)
}

func TestASeedRepeatsItsHits(t *testing.T) {
	t.Parallel()
	hits := func(seed uint64) (hit []bool) {
		a := seeded(t, emulator.Settings{})
		a.Inject(emulator.Fault{Effect: emulator.Refuse, Probability: 0.5, Seed: seed})
		for range 30 {
			hit = append(hit, a.read() != nil)
		}
		return hit
	}
	equal(t, hits(1), hits(1))
	equal(t, slices.Equal(hits(1), hits(2)), false)
}

func TestADroppedRequestIsNotActedOnButALostAnswerIs(t *testing.T) {
	t.Parallel()
	for effect, want := range map[emulator.Effect]int{emulator.Drop: 2, emulator.LoseAnswer: 3} {
		a := seeded(t, emulator.Settings{})
		a.Inject(emulator.Fault{Effect: effect, Kind: emulator.PutPool})
		err := a.putPool("work", `"count":3`)
		if _, answered := errors.AsType[*azcore.ResponseError](err); err == nil || answered {
			t.Errorf("%s: want no answer, got %v", effect, err)
		}
		equal(t, a.pool("work").Count, want)
		equal(t, len(a.Writes()), 1)
		equal(t, a.Writes()[0].Accepted, effect == emulator.LoseAnswer)
	}
}

func TestABlockHoldsARequestBeforeOrAfterItIsActedOn(t *testing.T) {
	t.Parallel()
	for effect, meanwhile := range map[emulator.Effect]int{emulator.BlockRequest: 2, emulator.BlockAnswer: 3} {
		a := seeded(t, emulator.Settings{})
		block := a.Inject(emulator.Fault{Effect: effect, Kind: emulator.PutPool})
		done := make(chan error, 1)
		go func() { done <- a.putPool("work", `"count":3`) }()
		eventually(t, func() bool { return block.Hits() == 1 })
		equal(t, int(*a.getPool("work").Count), meanwhile)
		equal(t, len(done), 0)
		block.Remove()
		succeeds(t, <-done)
		equal(t, a.pool("work").Count, 3)
	}
}

func TestABlockedRequestWhoseClientIsGoneIsNeverActedOn(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	block := a.Inject(emulator.Fault{Effect: emulator.BlockRequest})
	ctx, kill := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- errorOf(a.pools.BeginDelete(ctx, group, name, "work", nil)) }()
	eventually(t, func() bool { return block.Hits() == 1 })
	kill()
	equal(t, errors.Is(<-done, context.Canceled), true)
	eventually(t, func() bool { return len(a.Writes()) == 1 })
	block.Remove()
	equal(t, a.Writes()[0].Accepted, false)
	equal(t, a.pool("work").State, "Succeeded")
}

func TestAPreemptedOperationLeavesItsResourceCanceled(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	a.Inject(emulator.Fault{Effect: emulator.PreemptOperation, Times: 1})
	refused(t, a.putPool("work", `"count":3`), http.StatusOK, "AKSOperationPreempted")
	equal(t, a.pool("work").State, "Canceled")
	succeeds(t, a.putPool("work", ""))
	equal(t, a.pool("work").State, "Succeeded")
}
