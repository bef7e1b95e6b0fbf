package emulator_test

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestTheJournalKeepsEveryRequestButOnlyTheBodiesOfWrites(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	succeeds(t, a.putPool("work", `"count":3`))
	judged(t, a.deletePool("sys"), "OperationNotAllowed")
	journal := a.Journal()[1:] // after the resource group
	for i, entry := range journal {
		equal(t, entry.Time.IsZero() || entry.Path == "" || entry.ClientID != a.ClientID, false)
		journal[i].Time, journal[i].Path, journal[i].ClientID = time.Time{}, "", ""
	}
	equal(t, journal, []emulator.Entry{
		{
			Method: "POST", Kind: emulator.Token,
			Scope:  audience + "/.default openid offline_access profile",
			Status: 200, Accepted: true,
		},
		{
			Method: "PUT", Kind: emulator.PutPool, Cluster: name, Pool: "work",
			Body:   []byte(`{"properties":{"count":3}}`),
			Status: 200, Accepted: true,
		},
		{Method: "GET", Kind: emulator.GetOperation, Status: 200, Accepted: true},
		{Method: "GET", Kind: emulator.GetPool, Cluster: name, Pool: "work", Status: 200, Accepted: true},
		{Method: "DELETE", Kind: emulator.DeletePool, Cluster: name, Pool: "sys", Status: 400, Code: "OperationNotAllowed"},
	})
}
