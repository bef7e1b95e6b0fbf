package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/status"
)

func TestTheTableMakesRoomForTheReason(t *testing.T) {
	t.Parallel()
	progress := api.Progress{
		Action: "upgrade the control plane to 1.33.5 and upgrade node pool [np1]",
		Cause:  "this needs approval; run aksflow approve c-7k2mq",
	}
	all := []*fleet.Entry{{Status: status.Status{
		Names: status.Names{Name: "c-7k2mq", ClusterName: "shop-eu-production"}, Phase: api.PhaseUpdating,
		Summary: status.Summary{
			State: api.OutcomeWaiting, Since: time.Now(), Message: progress.Message("c-7k2mq"), Progress: progress,
		},
		Seen: status.Seen{KubernetesVersion: "1.32.7", NodeVersions: []string{"1.31.8", "1.32.7"}, Power: status.Running},
	}}}
	for width, want := range map[int]string{
		80:  "CLUSTER STATE REASON",
		100: "NAME CLUSTER STATE REASON",
		140: "NAME CLUSTER STATE FOR VERSION NODES DRIFT REASON",
		200: "NAME CLUSTER PHASE STATE FOR VERSION NODES POWER DRIFT FOREIGN-POOLS REASON",
	} {
		if got := strings.Join(fitColumns(all, strings.Fields(terminalColumns)[1:], width), " "); got != want {
			t.Errorf("%d columns hold %s, want %s", width, got, want)
		}
	}
	if got := all[0].Reason(); !strings.HasPrefix(got,
		"this needs approval; run aksflow approve c-7k2mq (to upgrade the control plane") {
		t.Errorf("the reason is %q", got)
	}
}

func TestAWatchPrintsARowOnlyIfItReadsDifferently(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	s, shown := &statusCommand{reporter: newReporter(&globals{})}, printed{}
	e := &fleet.Entry{Status: status.Status{Names: status.Names{Name: "c-7k2mq"}}}
	for _, change := range []func(){
		func() { e.Message = "first" },
		func() { e.Rolls, e.Since = []api.Roll{{Pool: "np1"}}, time.Now().Add(-time.Hour) },
		func() { e.Message = "second" },
	} {
		change()
		if err := s.printChanges(newPrinter(&out), []*fleet.Entry{e}, shown); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Count(out.String(), "first") != 1 || strings.Count(out.String(), "second") != 1 {
		t.Errorf("the watch has printed:\n%s", &out)
	}
}
