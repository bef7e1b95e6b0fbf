package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"golang.org/x/sync/errgroup"

	"github.com/aksflow/aksflow/internal/collect"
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

// List returns the runs of the given clusters, the newest first.
func (c *Client) List(ctx context.Context, clusters []status.Names, period Period) ([]*Run, error) {
	var all []listing
	for _, names := range clusters {
		found, err := c.list(ctx, "WorkflowId = '"+run.WorkflowID(names.Namespace, names.Name)+"'", period)
		if err != nil {
			return nil, err
		}
		for _, listed := range found {
			listed.ClusterName = cmp.Or(listed.ClusterName, names.ClusterName)
			all = append(all, listed)
		}
	}
	return c.readAll(ctx, all)
}

// Search is [Client.List] for the clusters that match, whether or not they still have a config.
func (c *Client) Search(ctx context.Context, matches func(status.Names) bool, period Period) ([]*Run, error) {
	query := fmt.Sprintf("WorkflowType IN ('%s', '%s')", run.TypeUpdate, run.TypeDelete)
	all, err := c.list(ctx, query, Period{Since: period.Since})
	if err != nil {
		return nil, err
	}
	counts := map[status.Names]int{}
	return c.readAll(ctx, slices.DeleteFunc(all, func(listed listing) bool {
		config := status.Names{Namespace: listed.Namespace, Name: listed.Name}
		counts[config]++
		return !matches(listed.Names) || period.Limit > 0 && counts[config] > period.Limit
	}))
}

// list returns the newest first.
func (c *Client) list(ctx context.Context, query string, period Period) (all []listing, _ error) {
	if !period.Since.IsZero() {
		query += " AND StartTime >= '" + period.Since.UTC().Format(time.RFC3339) + "'"
	}
	const largestPage = 1000
	request := &workflowservice.ListWorkflowExecutionsRequest{
		Query: query, PageSize: int32(min(cmp.Or(period.Limit, largestPage), largestPage)),
	}
	for {
		asking, cancel := context.WithTimeout(ctx, listTimeout)
		page, err := c.ListWorkflow(asking, request)
		cancel()
		if err != nil {
			return nil, err
		}
		all = append(all, collect.Map(page.GetExecutions(), listingOf)...)
		if period.Limit > 0 && len(all) >= period.Limit {
			return all[:period.Limit], nil
		}
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return all, nil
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

func (c *Client) readAll(ctx context.Context, all []listing) ([]*Run, error) {
	runs := make([]*Run, len(all))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, listed := range all {
		group.Go(func() (err error) {
			runs[i], err = c.read(ctx, run.WorkflowID(listed.Namespace, listed.Name), listed.runID)
			if runs[i] != nil {
				runs[i].Cluster = &listed.Names
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(r *Run) bool { return r == nil }) // It expired after it was listed.
	slices.SortStableFunc(runs, func(a, b *Run) int { return b.Started.Compare(a.Started) })
	return runs, nil
}
