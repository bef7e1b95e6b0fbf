package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/status"
)

// Period says which of a cluster's runs to list.
type Period struct {
	// Since is the earliest start, or zero for any.
	Since time.Time
	// Limit is the most runs of each cluster, or zero for all.
	Limit int
}

// listing is a run as Temporal's list has it.
type listing struct {
	status.Names
	runID string
}

// History returns the runs of the given clusters, the newest first.
func (r *Runs) History(ctx context.Context, clusters []status.Names, period Period) ([]*Run, error) {
	var all []listing
	for _, names := range clusters {
		runs, err := r.list(ctx, "WorkflowId = '"+run.WorkflowID(names.Namespace, names.Name)+"'", period.Since,
			period.Limit)
		if err != nil {
			return nil, err
		}
		for _, listed := range runs {
			listed.ClusterName = cmp.Or(listed.ClusterName, names.ClusterName)
			all = append(all, listed)
		}
	}
	return r.readAll(ctx, all)
}

// Search is [Runs.History] for the clusters that match, whether or not they still have a config.
func (r *Runs) Search(ctx context.Context, matches func(status.Names) bool, period Period) ([]*Run, error) {
	all, err := r.list(ctx, fmt.Sprintf("WorkflowType IN ('%s', '%s')", run.TypeUpdate, run.TypeDelete),
		period.Since, 0)
	if err != nil {
		return nil, err
	}
	counts := map[status.Names]int{}
	return r.readAll(ctx, slices.DeleteFunc(all, func(listed listing) bool {
		config := status.Names{Namespace: listed.Namespace, Name: listed.Name}
		counts[config]++
		return !matches(listed.Names) || period.Limit > 0 && counts[config] > period.Limit
	}))
}

// Retention returns how long Temporal keeps a run after its end.
func (r *Runs) Retention(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, AnswerTimeout)
	defer cancel()
	described, err := r.WorkflowService().DescribeNamespace(ctx,
		&workflowservice.DescribeNamespaceRequest{Namespace: r.Namespace})
	return described.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration(), err
}

// list returns the newest first.
func (r *Runs) list(ctx context.Context, query string, since time.Time, limit int) (runs []listing, _ error) {
	if !since.IsZero() {
		query += " AND StartTime >= '" + since.UTC().Format(time.RFC3339) + "'"
	}
	const largestPage = 1000
	request := &workflowservice.ListWorkflowExecutionsRequest{
		Query: query, PageSize: int32(min(cmp.Or(limit, largestPage), largestPage)),
	}
	for {
		asking, cancel := context.WithTimeout(ctx, ListTimeout)
		page, err := r.ListWorkflow(asking, request)
		if cancel(); err != nil {
			return nil, err
		}
		for _, info := range page.GetExecutions() {
			runs = append(runs, listingOf(info))
		}
		if limit > 0 && len(runs) >= limit {
			return runs[:limit], nil
		} else if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return runs, nil
		}
	}
}

func listingOf(info *workflowpb.WorkflowExecutionInfo) listing {
	listed := listing{runID: info.GetExecution().GetRunId()}
	// A namespace has no dot in its name.
	_, config, _ := strings.Cut(info.GetExecution().GetWorkflowId(), ".")
	listed.Namespace, listed.Name, _ = strings.Cut(config, ".")
	// Earlier releases kept the name only as a search attribute, and a run that was started by hand has neither.
	name := cmp.Or(info.GetMemo().GetFields()[run.MemoCluster],
		info.GetSearchAttributes().GetIndexedFields()[run.SearchCluster])
	_ = converter.GetDefaultDataConverter().FromPayload(name, &listed.ClusterName)
	return listed
}

func (r *Runs) readAll(ctx context.Context, listed []listing) (runs []*Run, _ error) {
	type result struct {
		run *Run
		err error
	}
	for i, result := range InParallel(listed, func(l listing) (out result) {
		out.run, out.err = r.read(ctx, run.WorkflowID(l.Namespace, l.Name), l.runID)
		return out
	}) {
		if result.err == nil {
			result.run.Cluster, runs = &listed[i].Names, append(runs, result.run)
		} else if !isForgotten(result.err) { // It expired after it was listed.
			return nil, result.err
		}
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return b.Started.Compare(a.Started) })
	return runs, nil
}

// HistoryOf returns the runs of the cluster that has the name, or had it before it was deleted.
func (f *Fleet) HistoryOf(ctx context.Context, runs *Runs, scope, name string, period Period) ([]*Run, error) {
	config, err := f.Find(ctx, scope, name)
	if err == nil {
		return runs.History(ctx, []status.Names{status.NamesOf(config)}, period)
	} else if !errors.Is(err, ErrNoSuchCluster) {
		return nil, err
	}
	// Only valid names go on, since the ID becomes part of a query.
	if namespace, config, _ := strings.Cut(name, "/"); content.IsDNS1123Label(namespace) == nil &&
		content.IsDNS1123Subdomain(config) == nil {
		return runs.History(ctx, []status.Names{{Namespace: namespace, Name: config}}, period)
	}
	found, searchErr := runs.Search(ctx, func(n status.Names) bool {
		return (scope == "" || n.Namespace == scope) && name != "" &&
			(n.Name == name || strings.EqualFold(n.ClusterName, name))
	}, period)
	if len(found) == 0 && searchErr == nil {
		return nil, fmt.Errorf("%w. Temporal has no runs of a deleted one of that name either", err)
	}
	return found, searchErr
}
