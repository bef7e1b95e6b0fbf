// Package doctor checks all that aksflow depends on, and says how to fix it. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/parallel"
)

// Health is how a check came out. Only a problem makes doctor fail.
type Health string

// The results of a check.
const (
	Healthy Health = "ok"
	Notable Health = "note"
	Broken  Health = "problem"
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Status Health `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func passed(check, format string, args ...any) Finding {
	return Finding{Check: check, Status: Healthy, Detail: fmt.Sprintf(format, args...)}
}

func note(check, detail, fix string) Finding {
	return Finding{Check: check, Status: Notable, Detail: detail, Fix: fix}
}

func problem(check, detail, fix string) Finding {
	return Finding{Check: check, Status: Broken, Detail: detail, Fix: fix}
}

// Options say what to check. The connections are functions, since a failure to make one is a finding.
type Options struct {
	KubeConfig func() (*rest.Config, error)
	Connect    func() (*fleet.Fleet, error)
	Temporal   history.Temporal
	Selection  fleet.Selection
	// As and Process say whose permissions to check, and for which command.
	As, Process string
}

type doctor struct {
	Options
	// fleet is nil unless Kubernetes has answered.
	fleet *fleet.Fleet
}

// Check makes every check.
func Check(ctx context.Context, o Options) ([]Finding, error) {
	if !slices.Contains([]string{processRun, processStarter, processWorker}, o.Process) {
		return nil, fmt.Errorf("--process %q is not run, starter or worker", o.Process)
	}
	d := &doctor{Options: o}
	checks := []func(context.Context) []Finding{d.checkKubernetes, d.checkTemporal}
	findings := slices.Concat(parallel.Map(checks,
		func(check func(context.Context) []Finding) []Finding { return check(ctx) })...)
	return append(findings, d.checkStarter(ctx)...), ctx.Err()
}
