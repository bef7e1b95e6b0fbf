package emulator_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func busy(t *testing.T, err error, fragments ...string) {
	t.Helper()
	refused(t, err, http.StatusConflict, "OperationNotAllowed", append(fragments, "in progress")...)
}

func TestAnOperationTakesItsTime(t *testing.T) {
	t.Parallel()
	const length = 50 * time.Millisecond
	a := seeded(t, emulator.Settings{OperationTime: length})
	started := time.Now()
	succeeds(t, a.putPool("work", `"count":3`))
	if took := time.Since(started); took < length {
		t.Errorf("it ended after %s", took)
	}
}

func TestAClusterOperationBlocksEveryWriteButItsDeletion(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{OperationTime: time.Hour})
	update := must(a.beginCluster(properties("")))
	a.Configure(func(s *emulator.Settings) { s.OperationTime = 0 })
	for _, err := range []error{
		a.putCluster(properties("")), a.patchTags(`{}`), a.putPool("new", `"mode":"User"`), a.deletePool("work"),
	} {
		busy(t, err)
	}
	succeeds(t, a.deleteCluster())
	refused(t, finish(update, nil)(t), http.StatusOK, "AKSOperationPreemptedByDelete")
}

func TestAPoolOperationBlocksThatPoolAndTheClusterOnly(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	a.Inject(emulator.Fault{Effect: emulator.HoldOperation, Kind: emulator.PutPool, Pool: "work"})
	scale := must(a.beginPool("work", `"count":3`))
	equal(t, []string{*a.get().Properties.ProvisioningState, a.pool("work").State}, []string{"Succeeded", "Scaling"})
	busy(t, a.putPool("work", ""))
	busy(t, a.putCluster(properties("")), "agent pool work")
	succeeds(t, a.putPool("sys", `"count":2`))
	succeeds(t, a.patchTags(`{}`))

	a.Configure(func(s *emulator.Settings) { s.ClusterUpdatesWithPools = true })
	equal(t, *a.get().Properties.ProvisioningState, "Updating")
	busy(t, a.patchTags(`{}`))
	succeeds(t, a.putPool("sys", `"count":3`))

	succeeds(t, a.deletePool("work"))
	refused(t, finish(scale, nil)(t), http.StatusOK, "AKSOperationPreemptedByDelete")
	equal(t, *a.get().Properties.ProvisioningState, "Succeeded")
}

func TestATagsPatchIsAnOperationOnlyWhenSwitched(t *testing.T) {
	t.Parallel()
	for async, want := range map[bool]string{false: "Succeeded", true: "Updating"} {
		a := seeded(t, emulator.Settings{AsyncTags: async})
		hold := a.hold()
		poller := must(a.clusters.BeginUpdateTags(t.Context(), group, name, armcontainerservice.TagsObject{}, nil))
		equal(t, poller.Done(), !async)
		equal(t, a.cluster().State, want)
		if async {
			busy(t, a.putPool("work", ""))
		}
		hold.Remove()
		succeeds(t, finish(poller, nil)(t))
		equal(t, a.cluster().State, "Succeeded")
	}
}

func TestADeletionAnswersWithBothPollingHeadersAndMayBeRepeated(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	equal(t, a.send(http.MethodPut, a.path(), properties("")).Header.Get("Location"), "")
	hold := a.hold()
	first, second := a.send(http.MethodDelete, a.path(), ""), a.send(http.MethodDelete, a.path(), "")
	equal(t, first.StatusCode, http.StatusAccepted)
	contains(t, first.Header.Get("Azure-AsyncOperation"), "/locations/eastus/operations/")
	equal(t, second.Header.Get("Location"), first.Header.Get("Location"))
	equal(t, a.cluster().State, "Deleting")
	equal(t, a.send(http.MethodGet, first.Header.Get("Location"), "").StatusCode, http.StatusAccepted)
	hold.Remove()
	equal(t, a.send(http.MethodGet, first.Header.Get("Location"), "").StatusCode, http.StatusNoContent)
}

func TestAnEndedOperationIsForgottenOnlyWhenSwitched(t *testing.T) {
	t.Parallel()
	for forget, want := range map[bool]int{false: http.StatusOK, true: http.StatusNotFound} {
		a := seeded(t, emulator.Settings{ForgetOperations: forget})
		url := a.send(http.MethodPut, a.path(), properties("")).Header.Get("Azure-AsyncOperation")
		contains(t, a.send(http.MethodGet, url, "").body, "Succeeded")
		equal(t, a.send(http.MethodGet, url, "").StatusCode, want)
	}
}

func TestAnAbortCancelsWithoutRollingBack(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	abort := func() error { return finish(a.clusters.BeginAbortLatestOperation(t.Context(), group, name, nil))(t) }
	a.Inject(emulator.Fault{Effect: emulator.HoldOperation, Kind: emulator.PutCluster})
	must(a.beginCluster(upgrade("1.31.0")))
	succeeds(t, abort())
	equal(t, []string{
		a.cluster().State, a.pool("sys").State, a.cluster().Version,
	}, []string{"Canceled", "Canceled", "1.31.0"})
	refused(t, abort(), http.StatusConflict, "OperationNotAllowed")
}

func TestETagsChangeWithTheOperationsThatTouchThem(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	eTags := func() [3]string { return [3]string{*a.get().ETag, *a.getPool("sys").ETag, *a.getPool("work").ETag} }
	changed := func(before [3]string) [3]bool {
		after := eTags()
		return [3]bool{before[0] != after[0], before[1] != after[1], before[2] != after[2]}
	}
	before := eTags()
	contains(t, a.send(http.MethodPut, a.path()+"/agentPools/work", properties(""), "If-Match", before[2]).body,
		`"eTag":"`+before[2])
	equal(t, changed(before), [3]bool{false, false, true})
	before = eTags()
	contains(t, a.send(http.MethodPut, a.path(), properties(""), "If-Match", before[0]).body, `"eTag":"`+before[0])
	equal(t, changed(before), [3]bool{true, true, true})

	a.Configure(func(s *emulator.Settings) { s.OmitETags = true })
	equal(t, a.get().ETag == nil && a.getPool("sys").ETag == nil, true)
}

func TestPreconditionsAreChecked(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	cluster, pool, absent := a.path(), a.path()+"/agentPools/work", a.ClusterID(group, "absent")
	for _, test := range []struct {
		method, path, ifMatch, ifNoneMatch string
		want                               int
	}{
		{http.MethodPut, cluster, "stale", "", 412},
		{http.MethodPatch, cluster, "stale", "", 412},
		{http.MethodDelete, cluster, "stale", "", 412},
		{http.MethodPut, pool, "stale", "", 412},
		{http.MethodDelete, pool, "stale", "", 412},
		{http.MethodPut, cluster, "", "*", 412},
		{http.MethodPut, pool, "", "*", 412},
		{http.MethodPut, cluster, "a", "*", 400},
		{http.MethodPut, cluster, "", "a", 400},
		{http.MethodPut, absent, "a", "", 412},
		{http.MethodPatch, absent, "a", "", 404},
		{http.MethodPut, absent, "", "*", 201},
	} {
		if got := a.send(test.method, test.path, twoPools, "If-Match", test.ifMatch, "If-None-Match",
			test.ifNoneMatch); got.StatusCode != test.want {
			t.Errorf("%+v: got %s %s", test, got.Status, got.body)
		}
	}
}

func TestTheClusterViewMayLagBehindItsPools(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{ClusterViewLag: time.Hour})
	succeeds(t, a.putPool("new", `"mode":"User"`))
	equal(t, len(a.get().Properties.AgentPoolProfiles), 2)
	equal(t, *a.getPool("new").ProvisioningState, "Succeeded")
	truth, _ := server.ClusterJSON(a.ID, group, name)
	contains(t, string(truth), `"name":"new"`)
	a.Configure(func(s *emulator.Settings) { s.ClusterViewLag = time.Millisecond })
	eventually(t, func() bool {
		pools := a.get().Properties.AgentPoolProfiles
		return len(pools) == 3 && *pools[2].ProvisioningState == "Succeeded"
	})
}
