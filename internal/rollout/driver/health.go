package driver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

const queryTimeout = 30 * time.Second

// ErrNoAnswer begins the error of a query that tells nothing of the clusters, since Prometheus could not run it.
var ErrNoAnswer = errors.New("its health query got no answer")

// Healthy returns nil if a Prometheus query has values, and none is zero or not a number.
func Healthy(ctx context.Context, address, query string) error {
	if address == "" {
		return errors.New("it has a health query, but the worker was started without --prometheus")
	}
	client, err := promapi.NewClient(promapi.Config{Address: address})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, _, err := promv1.NewAPI(client).Query(ctx, query, time.Time{})
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // Without the address, which is not for the rollout's readers.
	}
	if refused, ok := errors.AsType[*promv1.Error](err); ok && refused.Type == promv1.ErrBadData {
		return fmt.Errorf("its health query is wrong: %w", err)
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	samples, _ := answer.(model.Vector)
	if scalar, ok := answer.(*model.Scalar); ok {
		samples = model.Vector{{Value: scalar.Value}}
	}
	for _, sample := range samples {
		if sample.Value == 0 || math.IsNaN(float64(sample.Value)) {
			return fmt.Errorf("its health query gives %s for %s", sample.Value, sample.Metric)
		}
	}
	if len(samples) == 0 {
		return errors.New("its health query gives no value")
	}
	return nil
}
