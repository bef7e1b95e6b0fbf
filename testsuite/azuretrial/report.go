package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aksflow/aksflow/internal/text"
)

// stepTimeout is far above what Azure takes for a small cluster.
const stepTimeout = time.Hour

type report struct {
	steps []result
	// switches has how Azure goes, by the name of the emulator's setting.
	switches map[string]verdict
	// answers has what Azure said to each request that no public recording settles.
	answers [][2]string
}

type result struct {
	name string
	took time.Duration
	err  error
}

type verdict struct {
	// way is on, off or unknown.
	way, evidence string
}

// switchNames lists the emulator's.
var switchNames = strings.Fields(`OmitETags ClusterUpdatesWithPools AsyncTags IgnoreAutoscaledCount
	RefusePoolEditsInCluster VersionSwitchesAtEnd
	RefusePoolVersionJumps ForgetOperations RefuseEchoedNodeImage RefuseStoppedPoolEdits
	StoppedClusterShowsNoNodes OmitZoneMappings RefuseFullUpgradeBesideSpot
	RefuseUnsupportedControlPlaneAlone RollbackNeedsFinishedUpgrade AcceptIdleAbort RefuseAbortOfDelete
	AcceptNeedlessImageUpgrade AcceptStaleSnapshot OnlySignedOperationURLs RefuseEchoes StrayPollError`)

// step does one thing, and says how it went.
func (t *trial) step(ctx context.Context, name string, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	fmt.Fprintf(t.out, "%s %s\n", time.Now().Format(time.TimeOnly), name)
	began := time.Now()
	err := do(ctx)
	t.report.steps = append(t.report.steps, result{name, time.Since(began), err})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (r *report) found(name string, on bool, evidence string) {
	r.note(name, verdict{map[bool]string{false: "off", true: "on"}[on], evidence})
}

func (r *report) unknown(name, why string) { r.note(name, verdict{"unknown", why}) }

func (r *report) note(name string, v verdict) {
	if r.switches == nil {
		r.switches = map[string]verdict{}
	}
	r.switches[name] = v
}

// refusal notes a switch that is on if Azure refuses a request. Any other failure says nothing about it.
func (r *report) refusal(name string, a answer) {
	if a.ok() || a.status == http.StatusBadRequest || a.status == http.StatusConflict {
		r.found(name, !a.ok(), a.String())
	} else {
		r.unknown(name, a.String())
	}
}

func (r *report) markdown(region string) string {
	cell := func(s string) string { return strings.ReplaceAll(text.Markdown(s), "|", `\|`) }
	var b strings.Builder
	fmt.Fprintf(&b, "# aksflow on Azure, in %s on %s\n\n| Step | Time | Result |\n|---|---|---|\n",
		cell(region), time.Now().Format(time.DateOnly))
	for _, s := range r.steps {
		outcome := "passed"
		if s.err != nil {
			outcome = "failed: " + cell(s.err.Error())
		}
		fmt.Fprintf(&b, "| %s | %s | %s |\n", s.name, s.took.Round(time.Second), outcome)
	}
	b.WriteString("\n## The emulator's switches\n\nA refusal may have another cause than the one that was tried, " +
		"so read its text.\n\n| Switch | Azure | Evidence |\n|---|---|---|\n")
	for _, name := range switchNames {
		v := cmp.Or(r.switches[name], verdict{"unknown", "the trial did not get that far"})
		fmt.Fprintf(&b, "| %s | %s | %s |\n", name, v.way, cell(v.evidence))
	}
	b.WriteString("\n## Requests that no recording settles\n\n| Request | Result |\n|---|---|\n")
	for _, a := range r.answers {
		fmt.Fprintf(&b, "| %s | %s |\n", a[0], cell(a[1]))
	}
	return b.String()
}
