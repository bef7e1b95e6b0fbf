package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/text"
)

// DescribeSize says how big a plan is, or is empty if it touches no node.
func DescribeSize(size api.Size) string {
	var parts []string
	if size.Rolled > 0 {
		basis := "the least that surge and soak allow"
		if size.Estimate.Measured {
			basis = "going by the last roll"
		}
		parts = append(parts, fmt.Sprintf("%s to roll, up to %d at once, in %s (%s)",
			text.Count(int(size.Rolled), "node"), size.AtOnce, plan.DescribeEstimate(size.Estimate), basis))
	}
	if changes := slices.Concat(moreOrFewer(size.Nodes, "node"), moreOrFewer(size.VCPUs, "vCPU")); changes != nil {
		parts = append(parts, strings.Join(changes, " and "))
	}
	return strings.Join(parts, "; ")
}

func moreOrFewer(n int64, noun string) []string {
	switch {
	case n > 0:
		return []string{text.Count(int(n), "more "+noun)}
	case n < 0:
		return []string{text.Count(int(-n), "fewer "+noun)}
	}
	return nil
}

// DescribeRoll says how far a roll has come by now. Without a count of nodes, it compares the time with the estimate.
func DescribeRoll(roll api.Roll) string {
	pool := aks.ResourceName(roll.Pool)
	switch {
	case roll.Done == nil:
		return fmt.Sprintf("%s: %s, for %s of %s", pool, text.Count(int(roll.Nodes), "node"),
			text.Elapsed(roll.Began, time.Time{}), plan.DescribeEstimate(roll.Estimate))
	case roll.Moved.IsZero():
		return fmt.Sprintf("%s: %s, after %s", pool, doneOf(roll), text.Elapsed(roll.Began, time.Time{}))
	}
	return fmt.Sprintf("%s: %s, the last %s ago", pool, doneOf(roll), text.Elapsed(roll.Moved, time.Time{}))
}

func doneOf(roll api.Roll) string {
	return fmt.Sprintf("%d of %s", *roll.Done, text.Count(int(roll.Nodes), "node"))
}

// withNodes adds the counted rolls to a step's progress. It gives a time of day, which stays true where it is stored.
func withNodes(progress api.Progress, rolls []api.Roll) api.Progress {
	var parts []string
	for _, roll := range rolls {
		if roll.Done == nil {
			continue
		}
		part := doneOf(roll)
		if len(rolls) > 1 {
			part += " in [" + roll.Pool + "]"
		}
		if !roll.Moved.IsZero() {
			part += ", the last at " + roll.Moved.UTC().Format("15:04 MST")
		}
		parts = append(parts, part)
	}
	progress.Cause = strings.TrimSuffix(strings.Join(append(parts, progress.Cause), "; "), "; ")
	return progress
}
