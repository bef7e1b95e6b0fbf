package record_test

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

func TestNodesAreCountedOnceAndARollIsOverdueWithoutThem(t *testing.T) {
	t.Parallel()
	began := time.Date(2026, time.June, 3, 12, 0, 0, 0, time.UTC)
	r := &api.Record{}
	r.Pending = []api.Pending{{Pool: "work", Rolls: []api.Roll{
		{Pool: "work", Nodes: 2, Version: "1.33.5", Began: began, PatienceSeconds: 1800},
	}}}
	old, upgraded := aks.Node{Pool: "work", Version: "1.32.7"}, aks.Node{Pool: "work", Version: "1.33.5"}
	for i, look := range []struct {
		nodes        []aks.Node
		news         bool
		overdueAfter time.Duration
	}{
		{[]aks.Node{old, old}, true, 30 * time.Minute},
		{[]aks.Node{old, old, upgraded}, false, 30 * time.Minute}, // A surge node is not one that is done.
		{[]aks.Node{old, upgraded, upgraded}, true, 32 * time.Minute},
		{nil, false, 32 * time.Minute}, // Rancher has lost sight of the cluster.
	} {
		news := record.CountNodes(r, "work", look.nodes, began.Add(time.Duration(i)*time.Minute))
		if after := record.Rolling(r)[0].Overdue().Sub(began); news != look.news || after != look.overdueAfter {
			t.Errorf("look %d is news: %t, and the roll is overdue after %s", i, news, after)
		}
	}
}
