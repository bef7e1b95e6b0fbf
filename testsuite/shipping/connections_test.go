package shipping

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.temporal.io/sdk/contrib/envconfig"
	"golang.org/x/net/http/httpproxy"
	corev1 "k8s.io/api/core/v1"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// mounted returns what is at a path in the pod: "secret/key", a token's audience, or "".
func mounted(pod corev1.PodTemplateSpec, file string) string {
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes,
			func(v corev1.Volume) bool { return v.Name == mount.Name })]
		for _, source := range volume.Projected.Sources {
			if token := source.ServiceAccountToken; token != nil && path.Join(mount.MountPath, token.Path) == file {
				return token.Audience
			}
			if source.Secret == nil {
				continue
			}
			for _, item := range source.Secret.Items {
				if path.Join(mount.MountPath, item.Path) == file {
					return source.Secret.Name + "/" + item.Key
				}
			}
		}
	}
	return ""
}

func TestTheSDKUnderstandsTheChartsTemporalSettings(t *testing.T) {
	t.Parallel()
	for variant, want := range map[string]envconfig.ClientConfigProfile{
		"defaults": {Address: "aksflow-temporal.aksflow.svc:7233", Namespace: "default"},
		"cloud": {
			Address: "temporal.example:7233", Namespace: "fleet.a1b2c", APIKey: "temporal-key/apiKey",
			TLS: &envconfig.ClientConfigTLS{},
		},
		"mutual TLS": {Address: "temporal.example:7233", Namespace: "default", TLS: &envconfig.ClientConfigTLS{
			ServerName: "frontend.example", ServerCACertPath: "temporal-ca/ca.crt",
			ClientCertPath: "temporal-client/tls.crt", ClientKeyPath: "temporal-client/tls.key",
		}},
	} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			m := render(t, variants[variant]...)
			for _, component := range []string{"starter", "worker"} {
				pod := m.pod(component)
				var got envconfig.ClientConfigProfile
				rig.Must(t, got.ApplyEnvVars(environment(pod)))
				if tls := got.TLS; tls != nil {
					for _, file := range []*string{&tls.ServerCACertPath, &tls.ClientCertPath, &tls.ClientKeyPath} {
						*file = mounted(pod, *file)
					}
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("the %s's settings differ (-want +got):\n%s", component, diff)
				}
			}
			if embedded := strings.Contains(m.text, "kind: StatefulSet"); embedded != (variant == "defaults") {
				t.Errorf("embedded Temporal: %t", embedded)
			}
		})
	}
}

func TestTheProxyIsNotUsedForTheAPIServerOrTemporal(t *testing.T) {
	t.Parallel()
	const apiServer = "10.43.0.1"
	for variant, proxied := range map[string]map[string]bool{
		"rancher": {
			"azure.example": true, apiServer: false, "aksflow-temporal.aksflow.svc:7233": false, "internal.example": false,
		},
		"mutual TLS": {"azure.example": true, apiServer: false, "temporal.example:7233": false},
		"cloud":      {"azure.example": true, apiServer: false, "temporal.example:7233": true},
	} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			env := environment(render(t, variants[variant]...).pod("worker"))
			settings := httpproxy.Config{
				HTTPSProxy: env["HTTPS_PROXY"],
				NoProxy:    strings.ReplaceAll(env["NO_PROXY"], "$(KUBERNETES_SERVICE_HOST)", apiServer),
			}
			for host, want := range proxied {
				proxy, err := settings.ProxyFunc()(&url.URL{Scheme: "https", Host: host})
				rig.Must(t, err)
				if (proxy != nil) != want {
					t.Errorf("the proxy for %s is %v", host, proxy)
				}
			}
		})
	}
}

func TestTheExtraCAIsWhereGoLooks(t *testing.T) {
	t.Parallel()
	pod := render(t, variants["rancher"]...).pod("worker")
	if got := mounted(pod,
		environment(pod)["SSL_CERT_DIR"]+"/ca-additional.pem"); got != "tls-ca-additional/ca-additional.pem" {
		t.Errorf("SSL_CERT_DIR holds %q", got)
	}
}

func TestOnlyWorkersGetATokenForAzure(t *testing.T) {
	t.Parallel()
	m := render(t, variants["cloud"]...)
	file := environment(m.pod("worker"))["AZURE_FEDERATED_TOKEN_FILE"]
	for component, want := range map[string]string{"worker": "api://AzureADTokenExchange", "starter": ""} {
		if got := mounted(m.pod(component), file); got != want {
			t.Errorf("the %s has a token for %q, want %q", component, got, want)
		}
	}
}

func TestPrometheusInTheClusterIsReachedDirectlyAndWithItsToken(t *testing.T) {
	t.Parallel()
	pod := render(t, "--set=httpProxy=http://proxy.example", "--set=worker.prometheus=http://prometheus.monitoring:9090",
		"--set=worker.prometheusTokenSecret=reader").pod("worker")
	if direct := environment(pod)["NO_PROXY"]; !strings.Contains(direct, ",prometheus.monitoring:9090") {
		t.Errorf("NO_PROXY is %s", direct)
	}
	const file = "/etc/aksflow/prometheus/token"
	if args := pod.Spec.Containers[0].Args; mounted(pod, file) != "reader/token" ||
		!slices.Contains(args, "--prometheus-token-file="+file) {
		t.Errorf("the worker has %q, and %s holds %q", args, file, mounted(pod, file))
	}
}
