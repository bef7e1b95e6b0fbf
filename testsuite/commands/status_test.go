package commands

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// withoutTimes cuts the column FOR, whose width varies, out of a table.
func (r result) withoutTimes() result {
	r.t.Helper()
	start, end := strings.Index(r.stdout, "FOR "), strings.Index(r.stdout, "DRIFT")
	cell := regexp.MustCompile(`^(FOR|-|(\d+[ms])+) +$`)
	var table strings.Builder
	for row := range strings.Lines(r.stdout) {
		if !cell.MatchString(row[start:end]) {
			r.t.Errorf("the row has no time in its column: %s", row)
		}
		table.WriteString(row[:start] + row[end:])
	}
	r.stdout = table.String()
	return r
}

func TestStatusShowsTheFleet(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh := shellIn(t, e).withoutTemporal()
	calm, busy, failed, damaged := e.ActiveCluster(t), e.ActiveCluster(t), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, calm, busy, failed, damaged)

	calm.AddForeignPool("gpu")
	calm.Annotate(api.AnnotationRetry, "1")
	busy.Hold(emulator.PutPool, "np2")
	busy.Edit(scale("np2", 3))
	damaged.Annotate(api.AnnotationRecord, "{")
	failScaling(failed, "No capacity.")
	calm.WaitSettled()
	busy.WaitMessage("update node pool [np2]")
	rig.Eventually(t, func() error {
		return rig.Unless(damaged.Config().Status.FailureMessage != "", "the damage is not reported")
	})

	sh.run(0, "status", "-l", selector).withoutTimes().golden("status-fleet")
	sh.run(0, "status", "-l", selector, "--failed", "-n", "elsewhere", "-A").withoutTimes().golden("status-failed")
	sh.run(0, "status", "-l", selector, "-n", "elsewhere").golden("status-none")
	sh.run(0, "status", "-l", selector, "-n", "elsewhere", "-o", "json").has(`"items": []`)
	sh.run(0, "status", "-l", selector, "-o", "json").golden("status-fleet-json")
	sh.run(0, "status", "-l", selector, "-o", "yaml").has("  name: "+busy.Name+"\n", "  state: running\n")
	sh.run(exitError, "retry", damaged.Name).has("is damaged")
	sh.run(exitError, "doctor", "-l", selector).has("✗ Record of " + damaged.Spec.ClusterName)
}

func TestStatusShowsOneClustersStepsAsPlainText(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	hold := c.Hold(emulator.PutCluster, "")
	c.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.DeletePool, Code: "DrainFailed", Message: markup,
	})
	c.Edit(threeSteps)
	c.WaitMessage("step 2 of 3")

	sh.run(0, "status", strings.ToUpper(c.Spec.ClusterName)).golden("status-running")
	sh.withoutTemporal().run(0, "status", c.Name).golden("status-without-temporal")
	type report struct {
		Run struct {
			Steps []struct{ Changes []struct{ To string } }
		}
	}
	if got := decode[report](sh.run(0, "status", c.Name, "-o", "json")).Run.Steps[0].Changes[0].To; !strings.Contains(got,
		"<b>x</b>") {
		t.Errorf("the tag's new value is %q in JSON", got)
	}

	hold.Remove()
	c.WaitFailure(api.OutcomeRefused)
	sh.run(0, "status", rig.Namespace+"/"+c.Name).golden("status-refused")
	tty := sh.onTerminal("status", c.Name)
	tty.expectExit(0)
	if shown := tty.Output(); !strings.Contains(shown, "\x1b[31mrefused") || strings.Contains(shown, "\x1b[31mred") ||
		strings.ContainsAny(shown, "\a\u009b") {
		t.Errorf("a terminal must get aksflow's colours and no others: %q", shown)
	}
	tty = sh.with("NO_COLOR=1").onTerminal("status", c.Name)
	if tty.expectExit(0); strings.Contains(tty.Output(), "\x1b") {
		t.Errorf("there is colour despite NO_COLOR: %q", tty.Output())
	}
}

func TestWatchFollowsAnUpdateToItsEnd(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	upgrade, deletion := c.Hold(emulator.PutCluster, ""), c.Hold(emulator.DeletePool, "np2")
	c.Edit(threeSteps)
	c.WaitMessage("step 2 of 3")

	piped, tty := rig.Spawn(t, e.Environ(), "status", c.Name, "--watch"), sh.onTerminal("status", c.Name, "--watch")
	stream := rig.Spawn(t, e.Environ(), "status", c.Name, "--watch", "-o", "json")
	fleet, liveFleet := rig.Spawn(t, e.Environ(), "status", "-w", "-l", label(t, c)),
		sh.onTerminal("status", "-w", "-l", label(t, c))
	piped.WaitOutput("step 2 of 3")
	stream.WaitOutput(`"state": "running"`)
	fleet.WaitOutput("step 2 of 3")
	tty.await("░\x1b[0m 1 of 3 steps")
	liveFleet.await("0 of 1 cluster")
	upgrade.Remove()
	piped.WaitOutput("step 3 of 3")
	tty.await("░\x1b[0m 2 of 3 steps")
	deletion.Remove()

	expectExit(t, piped, 0).golden("status-watch")
	expectExit(t, stream, 0).has(`"state": "settled"`)
	if tty.expectExit(0); !regexp.MustCompile(`\x1b\[\d+A\x1b\[J`).MatchString(tty.Output()) {
		t.Errorf("the page was not redrawn: %q", tty.Output())
	}
	fleet.WaitOutput("settled")
	liveFleet.await("1 of 1 cluster")
	if code := fleet.Stop(syscall.SIGINT); code != 130 || strings.Count(fleet.Output(), "step 2 of 3") != 1 {
		t.Errorf("the fleet's watch must print each change once and end with 130; it ended with %d", code)
	}
}

func TestAClusterIsFoundByEitherName(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, first := shellIn(t, e), e.ActiveCluster(t)
	sh.run(0, "__complete", "pause", first.Spec.ClusterName).has(first.Spec.ClusterName + "\t" + first.Name + "\n:4")
	sh.run(0, "__complete", "wait", first.Name).has(first.Name + "\t" + first.Spec.ClusterName + "\n:4")

	second := e.NewCluster(t, emulator.Settings{})
	second.Spec.ClusterName = first.Spec.ClusterName
	second.Create()
	sh.run(exitError, "pause", first.Spec.ClusterName).has("ambiguous", rig.Namespace+"/"+first.Name,
		rig.Namespace+"/"+second.Name)
	sh.run(0, "status", second.Name, "--context", currentContext(t, e)).has(rig.Namespace + "/" + second.Name)
	sh.run(exitError, "status", second.Name, "--context", "absent").has(`context "absent" does not exist`)
	sh.run(exitError, "status", second.Name, "-n", "elsewhere").has("no config or Azure cluster is named",
		"in namespace elsewhere")
}

func currentContext(t *testing.T, e *rig.Env) string {
	t.Helper()
	config, err := clientcmd.LoadFromFile(e.Kubernetes.Kubeconfig)
	rig.Must(t, err)
	return config.CurrentContext
}
