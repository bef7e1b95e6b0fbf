package operator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"
	"sigs.k8s.io/controller-runtime/pkg/log"
	controllermetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/aksflow/aksflow/internal/metrics"
)

// serveMetrics also answers health probes. They ask nothing of Kubernetes or
// Temporal, since a restart would cure an outage of neither.
func serveMetrics(ctx context.Context, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	log.FromContext(ctx).Info("Serving /metrics and /healthz", "listen", listener.Addr().String())
	mux := http.NewServeMux()
	mux.Handle("GET /metrics",
		promhttp.HandlerFor(prometheus.Gatherers{metrics.Registry, controllermetrics.Registry}, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	return Serve(ctx, listener, mux)
}

// temporalMetrics puts those of Temporal's SDK on /metrics. It runs once, since
// a second exporter would report the same names.
var temporalMetrics = sync.OnceValues(func() (client.MetricsHandler, error) {
	exporter, err := otelprometheus.New(otelprometheus.WithRegisterer(metrics.Registry),
		otelprometheus.WithoutScopeInfo(), otelprometheus.WithoutTargetInfo())
	if err != nil {
		return nil, fmt.Errorf("setting up Temporal's metrics: %w", err)
	}
	// The SDK measures in seconds, and OpenTelemetry's own buckets are for milliseconds.
	seconds := sdkmetric.NewView(sdkmetric.Instrument{Kind: sdkmetric.InstrumentKindHistogram},
		sdkmetric.Stream{
			Aggregation: sdkmetric.AggregationExplicitBucketHistogram{
				Boundaries: []float64{0.01, 0.05, 0.25, 1, 5, 30, 300, 3600},
			},
		})
	return opentelemetry.NewMetricsHandler(opentelemetry.MetricsHandlerOptions{
		Meter: sdkmetric.NewMeterProvider(sdkmetric.WithReader(exporter),
			sdkmetric.WithView(seconds)).Meter("temporal"),
		UseMonotonicCounters: true,
		// The default is to panic.
		OnError: func(err error) { log.Log.Error(err, "Could not record one of Temporal's metrics") },
	}), nil
})

// Serve answers on a listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
