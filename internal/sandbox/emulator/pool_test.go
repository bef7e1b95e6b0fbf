package emulator_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestPoolPutsFollowAKSsRules(t *testing.T) {
	t.Parallel()
	const user, system, spot = `"mode":"User",`, `"mode":"System",`, `"scaleSetPriority":"Spot"`
	for what, test := range map[string]struct{ pool, fields, code, fragment string }{
		"an upper-case name":      {"New", `"mode":"User"`, "InvalidParameter", "name"},
		"a long name":             {"abcdefghijklm", `"mode":"User"`, "InvalidParameter", "name"},
		"the reserved name":       {"aksmanagedap", `"mode":"User"`, "InvalidParameter", "name"},
		"no mode":                 {"new", ``, "InvalidParameter", "mode"},
		"a mode in lower case":    {"new", `"mode":"user"`, "InvalidParameter", "mode"},
		"a long Windows name":     {"windows", user + `"osType":"Windows"`, "WindowsAgentPoolNameTooLong", ""},
		"Windows with no profile": {"win", user + `"osType":"Windows"`, "WindowsProfileMissing", ""},
		"a size the region lacks": {"new", user + `"vmSize":"standard_nc6"`, "VMSizeNotSupported", ""},
		"a fourth zone": {
			"new", user + `"availabilityZones":["4"]`, "AvailabilityZoneNotSupported", "availability zone",
		},
		"251 pods":              {"new", user + `"maxPods":251`, "InvalidParameter", "maxPods"},
		"a User pool at zero":   {"work", `"count":0`, "", ""},
		"autoscaling from zero": {"work", `"enableAutoScaling":true,"minCount":0,"maxCount":1`, "", ""},
		"a System pool at zero": {
			"sys", `"count":0`, "InvalidParameter",
			"It must be greater or equal to minCount:1 and less than or equal to maxCount:1000",
		},
		"System scaling from zero": {
			"sys", `"enableAutoScaling":true,"minCount":0,"maxCount":3`, "InvalidParameter", "minCount was 0",
		},
		"1001 nodes": {"work", `"count":1001`, "InvalidParameter", "maxCount:1000"},
		"autoscaling with no count": {
			"new", user + `"enableAutoScaling":true,"minCount":1,"maxCount":3`, "InvalidParameter", "count is missing",
		},
		"autoscaling with no limit": {"work", `"enableAutoScaling":true`, "InvalidParameter", "required"},
		"crossed limits": {
			"work", `"enableAutoScaling":true,"minCount":3,"maxCount":2`, "InvalidParameter", "greater",
		},
		"limits, no autoscaling":   {"work", `"minCount":1,"maxCount":2`, "InvalidParameter", "must be null"},
		"System with few pods":     {"new", system + `"count":1,"maxPods":20`, "InsufficientMaxPods", ""},
		"System with room to grow": {"new", system + `"count":1,"maxPods":20,"enableAutoScaling":true,"minCount":2,"maxCount":6`, "", ""},
		"System on the B series":   {"new", system + `"vmSize":"Standard_B2s"`, "InvalidParameter", "B-series"},
		"System on Spot":           {"new", system + spot, "InvalidParameter", "Spot"},
		"stopping a System pool":   {"sys", `"powerState":{"code":"Stopped"}`, "OperationNotAllowed", "stopped"},
		"promoting a tainted pool": {"work", `"mode":"System"`, "SystemPoolHasRestrictedTaint", ""},
		"the taints System allows": {"sys", `"nodeTaints":["CriticalAddonsOnly=true:NoSchedule","a=b:PreferNoSchedule"]`, "", ""},
		"demoting the last System": {"sys", `"mode":"User"`, "OperationNotAllowed", "at least one system agent pool"},
		"a taint with no effect":   {"work", `"nodeTaints":["a=b"]`, "InvalidParameter", "taint"},
		"a reserved label": {
			"work", `"nodeLabels":{"kubernetes.azure.com/x":"y"}`, "InvalidParameter", "reserved",
		},
		"a malformed surge": {"work", `"upgradeSettings":{"maxSurge":"lots"}`, "InvalidParameter", "maxSurge"},
		"a surge past 1000": {
			"work", `"count":999,"upgradeSettings":{"maxSurge":"1%"}`, "InvalidParameter", "maxSurge",
		},
		"a short drain": {"work", `"upgradeSettings":{"drainTimeoutInMinutes":4}`, "InvalidParameter", "drain"},
		"surge on Spot": {
			"new", user + spot + `,"upgradeSettings":{"maxSurge":"1"}`, "InvalidParameter", "maxSurge",
		},
		"a six-decimal price":    {"new", user + spot + `,"spotMaxPrice":0.123456`, "InvalidParameter", "spotMaxPrice"},
		"a five-decimal price":   {"new", user + spot + `,"spotMaxPrice":0.12345`, "", ""},
		"another VM size":        {"work", `"vmSize":"Standard_D4s_v5"`, "PropertyChangeNotAllowed", "vmSize"},
		"other max pods":         {"work", `"maxPods":50`, "PropertyChangeNotAllowed", "maxPods"},
		"another disk":           {"work", `"osDiskSizeGB":64`, "PropertyChangeNotAllowed", "osDiskSizeGB"},
		"other zones":            {"work", `"availabilityZones":["3"]`, "PropertyChangeNotAllowed", "availabilityZones"},
		"a subnet":               {"work", `"vnetSubnetID":"/s"`, "PropertyChangeNotAllowed", "vnetSubnetID"},
		"turning Spot":           {"work", spot, "PropertyChangeNotAllowed", "scaleSetPriority"},
		"the same, spelled anew": {"work", `"availabilityZones":["2","1"],"vmSize":"standard_ds2_v2","osDiskSizeGB":0,"scaleSetPriority":"Regular","spotMaxPrice":-1`, "", ""},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			a := seeded(t, emulator.Settings{UnavailableVMSizes: []string{"Standard_NC6"}})
			before := a.cluster()
			judged(t, a.putPool(test.pool, test.fields), test.code, test.fragment)
			if test.code != "" {
				equal(t, a.cluster(), before)
			}
		})
	}
}

func TestWindowsPoolsNeedAzureCNI(t *testing.T) {
	t.Parallel()
	for plugin, code := range map[string]string{"kubenet": "AzureCNIOnlyForWindows", "azure": ""} {
		a := seeded(t, emulator.Settings{}, properties(`"windowsProfile":{"adminUsername":"a"},"networkProfile":{"networkPlugin":"`+plugin+`"}`))
		judged(t, a.putPool("win", `"mode":"User","osType":"Windows"`), code)
	}
}

func TestAClusterHoldsAHundredPools(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	for i := range 98 {
		must(a.Outside(http.MethodPut, fmt.Sprintf("%s/agentPools/p%d", a.path(), i), properties(`"mode":"User"`)))
	}
	var pools, last int
	for pager := a.pools.NewListPager(group, name, nil); pager.More(); pools += last {
		last = len(must(pager.NextPage(t.Context())).Value)
	}
	equal(t, []int{pools, last}, []int{100, 0})
	judged(t, a.putPool("more", `"mode":"User"`), "MaxAgentPoolCountReached")
}

func TestAPoolPutKeepsWhatItOmitsExceptAutoscaling(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	before := a.pool("work")
	succeeds(t, a.putPool("work", `"enableAutoScaling":true,"minCount":3,"maxCount":5`))
	equal(t, []int{a.pool("work").Count, a.pool("work").MinCount, a.pool("work").MaxCount}, []int{2, 3, 5})
	succeeds(t, a.putPool("work", ``))
	equal(t, a.pool("work"), before)

	contains(t, a.send(http.MethodPut, a.path()+"/agentPools/work", properties(`"nodeLabels":{},"nodeTaints":[]`)).body,
		`"nodeLabels":{}`)
	equal(t, a.getPool("work").NodeLabels == nil && a.getPool("work").NodeTaints == nil, true)
}

func TestTheCountOfAnAutoscaledPoolIsAppliedOrIgnored(t *testing.T) {
	t.Parallel()
	for ignore, want := range map[bool]int{false: 1, true: 4} {
		a := seeded(t, emulator.Settings{IgnoreAutoscaledCount: ignore})
		succeeds(t, a.putPool("work", `"enableAutoScaling":true,"minCount":1,"maxCount":5`))
		succeeds(t, a.SetNodeCount(group, name, "work", 4))
		succeeds(t, a.putPool("work", `"enableAutoScaling":true,"count":1`))
		equal(t, a.pool("work").Count, want)
	}
}

func TestASpotPoolAlwaysHasItsLabelAndTaint(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	succeeds(t, a.putPool("spot", `"mode":"User","scaleSetPriority":"Spot"`))
	succeeds(t, a.putPool("spot", `"nodeLabels":{},"nodeTaints":[]`))
	equal(t, a.pool("spot").NodeLabels, map[string]string{"kubernetes.azure.com/scalesetpriority": "spot"})
	equal(t, a.pool("spot").NodeTaints, []string{"kubernetes.azure.com/scalesetpriority=spot:NoSchedule"})
}

func TestTheLastSystemPoolCannotBeDeletedEvenWhileAnotherIsGoing(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	judged(t, a.deletePool("sys"), "OperationNotAllowed", "at least one system agent pool")
	succeeds(t, a.putPool("sys2", `"mode":"System"`))
	hold := a.hold()
	must(a.pools.BeginDelete(t.Context(), group, name, "sys", nil))
	judged(t, a.deletePool("sys2"), "OperationNotAllowed", "at least one system agent pool")
	hold.Remove()
	refused(t, errorOf(a.pools.Get(t.Context(), group, name, "sys", nil)), http.StatusNotFound, "NotFound",
		"GetAgentPool_NotFound")
	equal(t, a.send(http.MethodDelete, a.path()+"/agentPools/sys", "").StatusCode, http.StatusNoContent)
}

func TestAPoolWhoseDrainFailedCanOnlyBeDeletedAgain(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	a.Inject(emulator.Fault{Effect: emulator.FailOperation, Kind: emulator.DeletePool, Times: 1, Code: "PodDrainFailure"})
	refused(t, a.deletePool("work"), http.StatusOK, "PodDrainFailure")
	equal(t, a.pool("work").State, "Failed")
	judged(t, a.putPool("work", ""), "OperationNotAllowed", "deletion")
	succeeds(t, a.deletePool("work"))
	equal(t, len(a.cluster().Pools), 1)
}

func TestAnUpgradeOfTheClusterDoesNotHealAPoolWhoseDeletionFailed(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	a.Inject(emulator.Fault{Effect: emulator.FailOperation, Kind: emulator.DeletePool, Times: 1, Code: "PodDrainFailure"})
	refused(t, a.deletePool("work"), http.StatusOK, "PodDrainFailure")
	succeeds(t, a.putCluster(upgrade("1.31.0", "1.31.0", "1.31.0")))
	equal(t, a.pool("work").State, "Failed")
}

func TestQuotaCountsNewAndSurgeNodes(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{NodeQuota: 4})
	judged(t, a.putPool("new", `"mode":"User","count":2`), "ErrCode_InsufficientVCPUQuota")
	succeeds(t, a.putPool("work", `"count":3`))
	succeeds(t, a.putCluster(properties(`"kubernetesVersion":"1.31.0"`)))
	judged(t, a.putPool("work", `"orchestratorVersion":"1.31.0"`), "ErrCode_InsufficientVCPUQuota")
	succeeds(t, a.putPool("work", `"count":2`))
	succeeds(t, a.putPool("work", `"orchestratorVersion":"1.31.0"`))
}

func TestAPoolThatFailedOnQuotaStaysFailedUntilItIsSentAgainWithinQuota(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{NodeQuota: 4, QuotaFailsOperation: true})
	for range 2 {
		refused(t, a.putPool("new", `"mode":"User","count":2`), http.StatusOK, "QuotaExceeded")
	}
	succeeds(t, a.putCluster(properties("")))
	equal(t, a.pool("new").State, "Failed")
	equal(t, a.pool("new").Count, 2)
	a.Configure(func(s *emulator.Settings) { s.NodeQuota = 5 })
	succeeds(t, a.putPool("new", ""))
	equal(t, a.pool("new").State, "Succeeded")
}
