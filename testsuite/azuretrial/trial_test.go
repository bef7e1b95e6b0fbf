package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, 3) }

// against returns a trial that has been told yes, on an emulator whose switches all go one way.
func against(t *testing.T, on bool) (*trial, *emulator.Subscription) {
	t.Helper()
	server, err := emulator.Start()
	rig.Must(t, err)
	t.Cleanup(server.Close)
	var settings emulator.Settings
	for _, name := range switchNames {
		reflect.ValueOf(&settings).Elem().FieldByName(name).SetBool(on)
	}
	sub := server.AddSubscription(settings)
	// The probes look at operations that run, so each runs until it is asked about.
	options := azure.Options{
		Endpoint: server.URL(),
		HTTP:     &http.Client{Transport: &patient{server: server.Client().Transport, sub: sub}},
		Tick:     50 * time.Millisecond, Unlimited: true,
	}
	return &trial{
		subscription: sub.ID, tenant: sub.TenantID, client: sub.ClientID, secret: sub.ClientSecret, region: "eastus",
		size: "Standard_DS2_v2", otherSize: "Standard_D4s_v3",
		reportFile: filepath.Join(t.TempDir(), "report.md"), azure: options, in: strings.NewReader("yes\n"),
		out: io.Discard,
	}, sub
}

// patient holds each operation of the probes until its status is first read.
type patient struct {
	server http.RoundTripper
	sub    *emulator.Subscription
	hold   atomic.Pointer[emulator.Injection]
}

func (p *patient) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.Contains(r.URL.Path, "/operations/") && r.URL.Query().Has("s") {
		if hold := p.hold.Swap(nil); hold != nil {
			hold.Remove()
		}
	} else if strings.HasSuffix(r.URL.Path, probePool) && r.Method != http.MethodGet && p.hold.Load() == nil {
		p.hold.Store(p.sub.Inject(emulator.Fault{Effect: emulator.HoldOperation, Pool: "probe"}))
	}
	return p.server.RoundTrip(r)
}

func expectCleanedUp(t *testing.T, tr *trial) (report string) {
	t.Helper()
	if left, err := tr.arm.send(t.Context(), http.MethodGet, tr.groupPath(), nil); left.status != http.StatusNotFound {
		t.Errorf("the resource group is left: %s (%v)", left, err)
	}
	data, err := os.ReadFile(tr.reportFile)
	rig.Must(t, err)
	for _, secret := range []string{tr.secret, tr.subscription, tr.tenant, tr.client} {
		if bytes.Contains(data, []byte(secret)) {
			t.Errorf("the report has %s", secret)
		}
	}
	return string(data)
}

func TestTheTrialFindsWhichWayEachSwitchGoes(t *testing.T) {
	rig.NeedServers(t)
	t.Parallel()
	for way, on := range map[string]bool{"off": false, "on": true} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			tr, _ := against(t, on)
			if err := tr.run(t.Context(), false); err != nil {
				t.Error(err)
			}
			report := expectCleanedUp(t, tr)
			rig.ExpectText(t, report, "| A stale If-Match | ` Azure answered ",
				"| A cluster without its pools | ` Azure answered 200",
				"| An add-on that is off, with its config | ` Azure answered 200", "| An empty subnet ID | ` Azure answered ",
				"| A start date that has passed | ` Azure answered 400", "| An identity's own IDs | ` Azure answered 400")
			for _, name := range switchNames {
				if name != "RefuseUnsupportedControlPlaneAlone" && !strings.Contains(report, "| "+name+" | "+way+" |") {
					t.Errorf("%s is %+v", name, tr.report.switches[name])
				}
			}
		})
	}
}

func TestATrialThatFailsStillCleansUp(t *testing.T) {
	rig.NeedServers(t)
	t.Parallel()
	tr, sub := against(t, false)
	sub.Inject(emulator.Fault{
		Effect: emulator.Refuse, Kind: emulator.PatchTags, Status: http.StatusBadRequest,
		Code: "BadRequest", Message: "not in " + sub.ID,
	})
	rig.ExpectText(t, fmt.Sprint(tr.run(t.Context(), false)), "could not update tags")
	rig.ExpectText(t, expectCleanedUp(t, tr), "failed: ", "not in REMOVED", "| OmitETags | unknown |")
	if _, left := sub.Cluster(tr.group, "trial"); left {
		t.Error("the cluster is left")
	}
}

func TestNothingIsAskedOfAzureWithoutAYesOrInCI(t *testing.T) {
	t.Parallel()
	tr, sub := against(t, false)
	rig.ExpectText(t, fmt.Sprint(tr.run(t.Context(), true)), "never runs where the variable CI is set")
	var asked strings.Builder
	tr.in, tr.out = strings.NewReader("y\n"), &asked
	rig.ExpectText(t, fmt.Sprint(tr.run(t.Context(), false), asked.String()), "nothing was created",
		"US dollars", tr.group)
	if len(sub.Journal()) > 0 {
		t.Errorf("Azure got %v", sub.Journal())
	}
}

func TestTheReportHasEverySwitchOfTheEmulator(t *testing.T) {
	t.Parallel()
	var all []string
	for field := range reflect.TypeFor[emulator.Settings]().Fields() {
		if all != nil || field.Name == switchNames[0] {
			all = append(all, field.Name)
		}
	}
	if !slices.Equal(all, switchNames) {
		t.Errorf("the emulator has the switches %q", all)
	}
}
