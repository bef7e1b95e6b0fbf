package aks

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// fieldCases has a case for each row: Azure's properties before and after an edit of that field.
var fieldCases = map[string]struct{ before, after, change string }{
	"osType":            {`{"osType":"Linux"}`, `{"osType":"Windows"}`, "Linux → Windows"},
	"vnetSubnetID":      {`{"vnetSubnetID":"/a"}`, `{"vnetSubnetID":"/b"}`, "/a → /b"},
	"vmSize":            {`{"vmSize":"D2"}`, `{"vmSize":"D4"}`, "D2 → D4"},
	"osDiskSizeGB":      {`{"osDiskSizeGB":64}`, `{"osDiskSizeGB":128}`, "64 → 128"},
	"osDiskType":        {`{"osDiskType":"Managed"}`, `{"osDiskType":"Ephemeral"}`, "Managed → Ephemeral"},
	"maxPods":           {`{"maxPods":30}`, `{"maxPods":50}`, "30 → 50"},
	"availabilityZones": {`{"availabilityZones":["1"]}`, `{"availabilityZones":["1","2"]}`, "1 → 1, 2"},
	"mode":              {`{"mode":"User"}`, `{"mode":"System"}`, "User → System"},
	"enableAutoScaling": {
		`{"enableAutoScaling":true,"minCount":1,"maxCount":2}`, `{"enableAutoScaling":false}`, "true → false",
	},
	"minCount": {
		`{"enableAutoScaling":true,"count":2,"minCount":1,"maxCount":4}`,
		`{"enableAutoScaling":true,"count":3,"minCount":3,"maxCount":4}`,
		"1 → 3",
	},
	"maxCount": {
		`{"enableAutoScaling":true,"count":2,"minCount":1,"maxCount":4}`,
		`{"enableAutoScaling":true,"count":2,"minCount":1,"maxCount":9}`,
		"4 → 9",
	},
	"count": {`{"count":1}`, `{"count":0}`, "1 → 0"},
	"maxSurge": {
		`{"upgradeSettings":{"maxSurge":"1","unknown":5}}`, `{"upgradeSettings":{"maxSurge":"33%","unknown":5}}`, "1 → 33%",
	},
	"nodeLabels": {`{"nodeLabels":{"a":"1"}}`, `{"nodeLabels":{"a":"2"}}`, `"1" → "2"`},
	"nodeTaints": {
		`{"nodeTaints":["a=1:NoSchedule"]}`, `{"nodeTaints":["a=2:NoSchedule"]}`, "a=1:NoSchedule → a=2:NoSchedule",
	},
	"orchestratorVersion": {`{"orchestratorVersion":"1.32.7"}`, `{"orchestratorVersion":"1.33.5"}`, "1.32.7 → 1.33.5"},
}

func readPool(t *testing.T, properties string) api.NodePool {
	t.Helper()
	pool, err := ReadPool(json.RawMessage(properties))
	if err != nil {
		t.Fatal(err)
	}
	return pool
}

func TestEachPoolFieldIsReadComparedAndWritten(t *testing.T) {
	t.Parallel()
	for _, f := range PoolFields {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			c, ok := fieldCases[f.name]
			if !ok {
				t.Fatal("fieldCases has no case for it")
			}
			live, edit := &Pool{NodePool: readPool(t, c.before)}, &PoolEdit{NodePool: readPool(t, c.after)}
			if got := PoolFields.changes(edit, live); len(got) != 1 || !strings.HasPrefix(got[0].Field, f.name) ||
				got[0].From+" → "+got[0].To != c.change {
				t.Errorf("the changes are %v, want %s", got, c.change)
			}
			sent := []byte(c.before)
			for _, patch := range PoolFields.patch(edit, live) {
				var err error
				sent, err = jsonpatch.MergePatch(sent, patch)
				if err != nil {
					t.Fatal(err)
				}
			}
			if !jsonpatch.Equal(sent, []byte(c.after)) {
				t.Errorf("%s is sent, want %s", sent, c.after)
			}
		})
	}
}

func TestEveryFieldOfAPoolHasARow(t *testing.T) {
	t.Parallel()
	var fields []string
	for field := range reflect.TypeFor[api.NodePool]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, name)
	}
	rows := []string{"name"}
	for _, f := range PoolFields {
		rows = append(rows, f.name)
	}
	if diff := cmp.Diff(collect.Union(fields), collect.Union(rows)); diff != "" {
		t.Errorf("-api.NodePool +PoolFields:\n%s", diff)
	}
}

func TestAPoolThatAzureHasUpgradedFurtherMeetsTheEdit(t *testing.T) {
	t.Parallel()
	edit := PoolEdit{NodePool: api.NodePool{OrchestratorVersion: "1.33.2"}}
	if changes := edit.Changes(&Pool{NodePool: api.NodePool{OrchestratorVersion: "1.33.5"}}); changes != nil {
		t.Errorf("the changes are %v, want none", changes)
	}
}
