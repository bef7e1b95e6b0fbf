package rig

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/web"
)

// servePage serves the fleet's page until ctx ends, and returns its address.
func (e *Env) servePage(ctx context.Context) (string, error) {
	reader, err := inputs.New(e.Kubernetes.Config, e.azureOptions(), nil)
	if err != nil {
		return "", err
	}
	page, err := web.Listen(ctx, &fleet.Fleet{Editor: edit.New(reader)}, web.Options{ReadOnly: true})
	if err != nil {
		return "", err
	}
	go func() { _ = page.Serve(ctx) }() // If it fails, so does each request.
	return page.URL, nil
}

// fleetRow returns the HTML of a config's row in the fleet's table.
func (e *Env) fleetRow(ctx context.Context, name string) (string, error) {
	address, err := e.page()
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?q="+url.QueryEscape(name), nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	html, err := io.ReadAll(response.Body)
	_, row, found := strings.Cut(string(html), "/clusters/"+Namespace+"/"+name+`"`)
	if err != nil || !found {
		return "", fmt.Errorf("the page has no row for %s (%s): %w", name, response.Status, err)
	}
	row, _, _ = strings.Cut(row, "</tr>")
	return row, nil
}
