// Package history reads clusters' runs from Temporal, for as long as that keeps them.
package history

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

const (
	// answerTimeout is short, because a status can be shown without its run.
	answerTimeout = 5 * time.Second
	// listTimeout is for one page of a list.
	listTimeout = 30 * time.Second
)

// Temporal says where Temporal is.
type Temporal struct {
	// Options is called only when Temporal is needed, so that a mistake in its settings stops nothing else.
	Options func() (client.Options, error)
	// WebUI is the address for links.
	WebUI string
}

// Client reads runs.
type Client struct {
	client.Client
	Address, Namespace string
	webUI              string
}

// Through reads runs through a connection that the caller has.
func (t Temporal) Through(connection client.Client, namespace string) *Client {
	return &Client{
		Client:    connection,
		Namespace: cmp.Or(namespace, client.DefaultNamespace),
		webUI:     strings.TrimSuffix(t.WebUI, "/"),
	}
}

// Dial gives up at once if nothing listens, where a lazy client would keep trying.
func (t Temporal) Dial(ctx context.Context) (*Client, error) {
	options, err := t.Options()
	if err != nil {
		return nil, err
	}
	c := t.Through(nil, options.Namespace)
	c.Address = cmp.Or(options.HostPort, client.DefaultHostPort)
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	c.Client, err = client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("no answer from Temporal at %s: %w", c.Address, err)
	}
	return c, nil
}

// Retention returns how long Temporal keeps a run after its end.
func (c *Client) Retention(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	request := &workflowservice.DescribeNamespaceRequest{Namespace: c.Namespace}
	described, err := c.WorkflowService().DescribeNamespace(ctx, request)
	return described.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration(), err
}
