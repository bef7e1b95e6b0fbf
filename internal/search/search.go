// Package search looks after the search attributes by which Temporal's web UI lists runs.
package search

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/text"
)

// Names lists the attributes.
var Names = []string{run.SearchCluster, run.SearchTrigger, run.SearchOutcome}

// Missing returns those that the client's namespace lacks. It asks by using them,
// which needs no more than the right to list runs.
func Missing(ctx context.Context, temporal client.Client) ([]string, error) {
	var missing []string
	for _, name := range Names {
		_, err := temporal.ListWorkflow(ctx,
			&workflowservice.ListWorkflowExecutionsRequest{Query: name + " = 'none'", PageSize: 1})
		if _, unknown := errors.AsType[*serviceerror.InvalidArgument](err); unknown {
			missing = append(missing, name)
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
}

// Register adds them, which takes an administrator's rights in Temporal.
func Register(ctx context.Context, temporal client.Client, namespace string, names []string) error {
	request := &operatorservice.AddSearchAttributesRequest{
		Namespace: namespace, SearchAttributes: map[string]enums.IndexedValueType{},
	}
	for _, name := range names {
		request.SearchAttributes[name] = enums.INDEXED_VALUE_TYPE_KEYWORD
	}
	_, err := temporal.OperatorService().AddSearchAttributes(ctx, request)
	return err
}

// Command returns what an administrator runs in place of [Register]. Temporal Cloud has a command of its own.
func Command(address, namespace string, names []string) string {
	command, each := "temporal operator search-attribute create", " --name %s --type Keyword"
	if strings.Contains(address, ".tmprl.cloud") || strings.Contains(address, ".api.temporal.io") {
		command, each = "tcld namespace search-attributes add", " --search-attribute %s=Keyword"
	}
	return command + " --namespace " + text.Shell(namespace) +
		strings.Join(collect.Map(names, func(name string) string { return fmt.Sprintf(each, name) }), "")
}
