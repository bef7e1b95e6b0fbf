package driver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/aksflow/aksflow/internal/collect"
)

const queryTimeout = 30 * time.Second

// ErrNoAnswer begins the error of a query that tells nothing of the clusters, since Prometheus could not run it.
var ErrNoAnswer = errors.New("its health query got no answer")

// Prometheus answers health queries.
type Prometheus struct {
	// Address is empty if there is none.
	Address string
	// Token, if set, returns the bearer token for a query.
	Token func(context.Context) (string, error)
}

// Healthy returns nil if a query has values, and none is zero or not a number. A comparison must hold for each series.
func (p Prometheus) Healthy(ctx context.Context, written string) error {
	query, err := readQuery(written)
	if err != nil {
		return err
	}
	samples, gaps, err := p.ask(ctx, query.text)
	if err != nil {
		return err
	}
	for _, sample := range samples {
		switch {
		case sample.Value == 0 && query.compares:
			return fmt.Errorf("its health query does not hold for %s", sample.Metric)
		case sample.Value == 0, math.IsNaN(float64(sample.Value)):
			return fmt.Errorf("its health query gives %s for %s", sample.Value, sample.Metric)
		}
	}
	switch {
	case len(gaps) > 0:
		return fmt.Errorf("%w for all series: %s", ErrNoAnswer, gaps[0])
	case len(samples) == 0:
		return errors.New("its health query gives no value")
	}
	return nil
}

// Try returns nil if Prometheus can run a query, whatever the result. That may well change with the rollout.
func (p Prometheus) Try(ctx context.Context, written string) error {
	query, err := readQuery(written)
	if err == nil {
		_, _, err = p.ask(ctx, query.text)
	}
	return err
}

// ask also returns the warnings that say that the answer may lack series, as Thanos's do if a store is unreachable.
func (p Prometheus) ask(ctx context.Context, query string) (_ model.Vector, gaps []string, _ error) {
	if p.Address == "" {
		return nil, nil, errors.New("it has a health query, but the worker was started without --prometheus")
	}
	client, err := promapi.NewClient(promapi.Config{Address: p.Address})
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, warnings, err := promv1.NewAPI(authorized{client, p.Token}).Query(ctx, query, time.Time{})
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // Without the address, which is not for the rollout's readers.
	}
	if refused, ok := errors.AsType[*promv1.Error](err); ok && refused.Type == promv1.ErrBadData {
		return nil, nil, fmt.Errorf("its health query is wrong: %w", err)
	} else if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	samples, _ := answer.(model.Vector)
	if scalar, ok := answer.(*model.Scalar); ok {
		samples = model.Vector{{Value: scalar.Value}}
	}
	aboutData := func(warning string) bool { return !strings.HasPrefix(warning, "PromQL ") }
	return samples, collect.Filter(warnings, aboutData), nil
}

// authorized puts the token on the request itself, from which Go takes it if a redirect leads to another host.
type authorized struct {
	promapi.Client
	token func(context.Context) (string, error)
}

func (a authorized) Do(ctx context.Context, req *http.Request) (*http.Response, []byte, error) {
	if a.token != nil {
		token, err := a.token(ctx)
		if err != nil {
			return nil, nil, fmt.Errorf("there is no token for Prometheus: %w", err)
		}
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return a.Client.Do(ctx, req)
}
