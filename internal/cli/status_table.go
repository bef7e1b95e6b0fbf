package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// statusCells has what each column of the fleet's table shows.
var statusCells = map[string]func(*status.Status) painted{
	"NAMESPACE": func(s *status.Status) painted { return unpainted(s.Namespace) },
	"NAME":      func(s *status.Status) painted { return unpainted(s.Name) },
	"CLUSTER":   func(s *status.Status) painted { return orDash(s.ClusterName) },
	"PHASE":     func(s *status.Status) painted { return unpainted(s.PhaseName()) },
	"STATE":     paintState,
	"VERSION":   func(s *status.Status) painted { return orDash(s.KubernetesVersion) },
	"NODES":     func(s *status.Status) painted { return orDash(s.Nodes()) },
	"POWER":     func(s *status.Status) painted { return orDash(string(s.Power)) },
	"FOR": func(s *status.Status) painted {
		if s.Since.IsZero() {
			return orDash("")
		}
		return unpainted(text.Elapsed(s.Since, time.Time{}))
	},
	"DRIFT": func(s *status.Status) painted {
		if len(s.Drift) == 0 {
			return orDash("")
		}
		return unpainted("yes")
	},
	"FOREIGN-POOLS": func(s *status.Status) painted { return orDash(strings.Join(s.ForeignPools, ",")) },
	"MESSAGE": func(s *status.Status) painted {
		if s.Failure == "" && s.Progress.Cause != "" {
			return unpainted(s.Progress.Action + ": " + s.Progress.Cause)
		}
		return unpainted(cmp.Or(s.Failure, s.Reason()))
	},
	"REASON": func(s *status.Status) painted { return unpainted(s.Reason()) },
}

const (
	// pipedColumns are released, since scripts cut them by position.
	pipedColumns    = "NAMESPACE NAME CLUSTER PHASE STATE FOR DRIFT FOREIGN-POOLS MESSAGE"
	terminalColumns = "NAMESPACE NAME CLUSTER PHASE STATE FOR VERSION NODES POWER DRIFT FOREIGN-POOLS REASON"
	// spareColumns make way for the reason on a narrow terminal, in this order.
	spareColumns = "FOREIGN-POOLS POWER PHASE DRIFT NODES VERSION FOR NAME NAMESPACE"
	// reasonRoom is how much of a reason is worth more than a spare column.
	reasonRoom = 60
)

func orDash(s string) painted { return unpainted(cmp.Or(s, "-")) }

// fleet prints a row for each cluster.
func (p *printer) fleet(all []*fleet.Entry, namespaces, header bool) {
	columns := strings.Fields(pipedColumns)
	if p.terminal != nil {
		columns = strings.Fields(terminalColumns)
	}
	if !namespaces {
		columns = columns[1:]
	}
	if p.terminal != nil {
		width, _ := p.size()
		columns = fitColumns(all, columns, width)
	}
	rows := statusRows(all, columns)
	if !header {
		rows = rows[1:]
	}
	p.table(rows)
}

// fitColumns drops spare columns until the reasons have room.
func fitColumns(all []*fleet.Entry, columns []string, width int) []string {
	widths := columnWidths(statusRows(all, columns))
	last := len(widths) - 1
	need := min(widths[last], reasonRoom)
	for _, w := range widths[:last] {
		need += w
	}
	kept := slices.Clone(columns)
	for spare := range strings.FieldsSeq(spareColumns) {
		if i := slices.Index(columns, spare); i >= 0 && need > width {
			kept = slices.DeleteFunc(kept, func(name string) bool { return name == spare })
			need -= widths[i]
		}
	}
	return kept
}

// statusRows returns the header, and a row for each cluster.
func statusRows(all []*fleet.Entry, columns []string) [][]painted {
	rows := [][]painted{cells(bold, columns...)}
	for _, e := range all {
		rows = append(rows, collect.Map(columns, func(name string) painted { return statusCells[name](&e.Status) }))
	}
	return rows
}

// timelessRow returns what a pipe is shown of a cluster, without the one cell that changes by itself.
func timelessRow(s *status.Status) []string {
	columns := slices.DeleteFunc(strings.Fields(pipedColumns), func(name string) bool { return name == "FOR" })
	return collect.Map(columns, func(name string) string { return statusCells[name](s).text })
}
