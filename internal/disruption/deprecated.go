package disruption

import (
	"bytes"
	"context"
	"path"
	"slices"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/aksflow/aksflow/internal/aks"
)

// deprecatedMetric has a series for each deprecated API that the API server has been asked for since it started.
const deprecatedMetric = "apiserver_requested_deprecated_apis"

// Deprecated returns the APIs in use that a later version of Kubernetes removes.
func Deprecated(ctx context.Context, access *rest.Config) (used []aks.DeprecatedAPI, _ error) {
	kube, err := kubernetes.NewForConfig(access)
	if err != nil {
		return nil, err
	}
	page, err := kube.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(page))
	for _, series := range families[deprecatedMetric].GetMetric() {
		labels := map[string]string{}
		for _, label := range series.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		one := aks.DeprecatedAPI{
			Name: labels["resource"] + " in " +
				path.Join(labels["group"], labels["version"]), RemovedIn: labels["removed_release"],
		}
		if aks.IsVersion(one.RemovedIn) && !slices.Contains(used, one) {
			used = append(used, one)
		}
	}
	return used, err
}
