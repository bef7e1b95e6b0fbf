package testsuite

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestTheDemoEndsEqualToItsSpec(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	demo := rig.Spawn(t, []string{"TMPDIR=" + scratch}, "demo")
	if code := demo.Wait(); code != 0 || !strings.Contains(demo.Output(), "That equals the spec") {
		t.Fatalf("exit code %d", code)
	}
	if !regexp.MustCompile(`Rancher +updating +Waiting for cluster \[c-7k2mq\] to `).MatchString(demo.Output()) {
		t.Error("the demo shows no step as Rancher would")
	}
	if strings.Contains(demo.Output(), "Waiting for API") {
		t.Error("the demo shows a message of Rancher's own as a step")
	}
	expectEmpty(t, scratch)
}

func TestTheFleetDemoHaltsAndGoesOn(t *testing.T) {
	t.Parallel()
	demo := rig.Spawn(t, nil, "demo", "--fleet")
	demo.WaitOutput("So far Azure has had writes only for dev-1.")
	demo.WaitOutput("Stage prod has")
	if code := demo.Wait(); code != 0 || !strings.Contains(demo.Output(), "All 6 clusters run 1.33") {
		t.Errorf("exit code %d", code)
	}
}

// The test does what the sandbox's own text tells a person to do.
func TestTheSandboxTakesAnEditAFaultAndARetryAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	box := rig.Spawn(t, []string{"TMPDIR=" + scratch}, "sandbox", "--operation-time", "0s")
	box.WaitOutput("Ctrl-C stops everything")
	blocks := regexp.MustCompile(`(?m)(^  .*\n)+`).FindAllString(box.Output(), -1)
	exports := blocks[slices.IndexFunc(blocks, func(b string) bool { return strings.Contains(b, "export") })]
	// One home for all commands, so that kubectl keeps what it has discovered.
	environ := rig.Command(t, []string{"HOME=" + t.TempDir(), "NO_PROXY=127.0.0.1"}).Env
	shell := func(script string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", exports+script)
		cmd.Env = environ
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s\n%v: %s", script, err, out)
		}
		return string(out)
	}
	waitFor := func(field, want string) {
		rig.Eventually(t, func() error {
			got := shell(fmt.Sprintf("kubectl get akscc -A -o jsonpath='{.items[0]%s}'", field))
			return rig.Unless(strings.Contains(got, want), "%s is %q", field, got)
		})
	}

	commands := regexp.MustCompile(`(?m)^  (curl|kubectl|aksflow retry) .*\n(    .*\n)*`).FindAllString(box.Output(), -1)
	if len(commands) != 6 {
		t.Fatalf("the sandbox suggests %q", commands)
	}
	edit, injectFault, failingEdit, retry := commands[0], commands[1], commands[2], commands[3]
	inPortal, slowDown := commands[4], commands[5]
	shell(edit)
	waitFor(".metadata.annotations", `\"serial\":2`)
	shell(injectFault + failingEdit)
	waitFor(".status.failureMessage", "A pod disruption budget blocked the drain")
	shell(retry)
	waitFor(".status.phase", "active")
	shell(inPortal)
	rig.Eventually(t, func() error {
		shown := shell("aksflow status shop-eu")
		return rig.Unless(strings.Contains(shown, `is "9" in Azure`), "the watch has not noticed: %s", shown)
	})
	if out := shell(slowDown); !strings.Contains(out, `"1m0s"`) {
		t.Errorf("setting the operation time answered %s", out)
	}

	addressOf := func(label string) string {
		return regexp.MustCompile(label + `: (\S+)`).FindStringSubmatch(box.Output())[1]
	}
	for _, label := range []string{"web UI", "page"} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, addressOf(label), http.NoBody)
		rig.Must(t, err)
		resp, err := http.DefaultClient.Do(req)
		rig.Must(t, err)
		if rig.Must(t, resp.Body.Close()); resp.StatusCode != http.StatusOK {
			t.Errorf("the %s answers %s", label, resp.Status)
		}
	}

	if code := box.Stop(syscall.SIGINT); code != 0 {
		t.Errorf("exit code %d", code)
	}
	expectEmpty(t, scratch)
	address, err := url.Parse(addressOf("web UI"))
	rig.Must(t, err)
	if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.Host); err == nil {
		t.Error("Temporal is still listening", conn.Close())
	}
}

func expectEmpty(t *testing.T, folder string) {
	t.Helper()
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v (%v)", left, err)
	}
}
