package driver

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"
)

// In PromQL, error_ratio < 0.01 is a filter. It drops each series that fails, and keeps a perfect 0 as 0, which is the
// opposite of what its author means by a health query. With bool after the sign, each series gives 1 or 0.

// healthQuery is one as it is sent.
type healthQuery struct {
	text string
	// compares says that a 0 stands for a comparison that does not hold.
	compares bool
}

var (
	comparisonSign    = regexp.MustCompile(`[<>]=?|[=!]=`)
	beforeParenthesis = regexp.MustCompile(`\b[a-zA-Z_]\w* *\(`)
	keywords          = strings.Fields(
		"and or unless atan2 bool by without on ignoring group_left group_right start end with")

	errHiddenFilter = errors.New("its health query has a comparison inside it, which drops the series that fail and " +
		"so hides them. Put the comparison last, as in max(A) < 1, or join several as in (A < bool 1) * (B > bool 2)")
)

// readQuery makes a query's last comparison count for each series, and refuses one that would hide a failure.
func readQuery(written string) (healthQuery, error) {
	parsed, err := parse(written)
	if err != nil {
		return healthQuery{}, fmt.Errorf("its health query is wrong: %w", err)
	}
	if last := comparison(parsed); last == nil || last.Bool {
		if filters(parsed) {
			return healthQuery{}, errHiddenFilter
		}
		return healthQuery{text: written, compares: last != nil}, nil
	}
	// The parser tells no positions, and prints its own dialect. So it is asked which sign is the last comparison's.
	for _, sign := range comparisonSign.FindAllStringIndex(written, -1) {
		text := written[:sign[1]] + " bool " + written[sign[1]:]
		if parsed, _ := parse(text); comparison(parsed) != nil && comparison(parsed).Bool {
			return healthQuery{text: text, compares: true}, nil
		}
	}
	return healthQuery{}, errHiddenFilter
}

// parse takes a function that the parser does not know for one that it does. Prometheus is the judge of those.
func parse(query string) (metricsql.Expr, error) {
	return metricsql.Parse(beforeParenthesis.ReplaceAllStringFunc(query, func(found string) string {
		name := strings.ToLower(strings.TrimRight(found, " ("))
		if metricsql.IsSupportedFunction(name) || slices.Contains(keywords, name) {
			return found
		}
		return "abs("
	}))
}

// comparison returns nil unless the expression is one.
func comparison(e metricsql.Expr) *metricsql.BinaryOpExpr {
	if operation, ok := e.(*metricsql.BinaryOpExpr); ok && metricsql.IsBinaryOpCmp(operation.Op) {
		return operation
	}
	return nil
}

// filters reports whether the expression's values come through a comparison without bool.
// One that only selects, counts or finds no series is meant as a filter.
func filters(e metricsql.Expr) bool {
	switch e := e.(type) {
	case *metricsql.BinaryOpExpr:
		if comparison(e) != nil {
			return !e.Bool
		}
		return filters(e.Left) || e.Op != "and" && e.Op != "unless" && filters(e.Right)
	case *metricsql.AggrFuncExpr:
		return e.Name != "count" && slices.ContainsFunc(e.Args, filters)
	case *metricsql.FuncExpr:
		return e.Name != "absent" && e.Name != "absent_over_time" && slices.ContainsFunc(e.Args, filters)
	case *metricsql.RollupExpr:
		return filters(e.Expr)
	}
	return false
}
