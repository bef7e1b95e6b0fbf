package cli

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"

	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	temporallog "go.temporal.io/sdk/log"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/policy"
)

// globals are the flags that say where Kubernetes, Temporal and Azure are.
type globals struct {
	kubeconfig, context, namespace string
	temporalUI                     string
	azure                          azure.Options
	azureCAFile                    string
	debug, looksInside             bool
	credentialNamespaces           []string

	// libraryLog takes what Temporal's SDK has to say.
	libraryLog *slog.Logger
}

func (g *globals) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&g.kubeconfig, "kubeconfig", "",
		"kubeconfig file; by default KUBECONFIG, ~/.kube/config or the pod's service account")
	flags.StringVar(&g.context, "context", "", "kubeconfig context to use")
	flags.StringVarP(&g.namespace, "namespace", "n", "", "only configs in this namespace; by default all")

	settings := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.BoolVar(&g.debug, "debug", false, "log in more detail")
	settings.StringVar(&g.temporalUI, "temporal-ui", "http://localhost:8233", "address of Temporal's web UI, for links")
	settings.StringVar(&g.azure.Endpoint, "azure-endpoint", "",
		"URL that replaces Azure's Resource Manager and login hosts, as in the sandbox")
	settings.StringVar(&g.azureCAFile, "azure-ca-file", "", "PEM file with the only CAs to trust for Azure")
	settings.StringSliceVar(&g.azure.WorkloadIdentity, "workload-identity", nil,
		"credentials, as `namespace:name`, that log in with this pod's workload identity")
	settings.StringSliceVar(&g.azure.ManagedIdentity, "managed-identity", nil,
		"credentials, as `namespace:name`, that log in with this machine's managed identity")
	settings.StringSliceVar(&g.credentialNamespaces, "credential-namespaces", nil,
		"`namespaces` whose credentials the configs of other namespaces may use; by default none")
	flags.AddFlagSet(allowEnvironment(settings))
}

func (g *globals) loadingRules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = g.kubeconfig
	return rules
}

func (g *globals) kubeConfig() (*rest.Config, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(g.loadingRules(),
		&clientcmd.ConfigOverrides{CurrentContext: g.context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil,
			errors.New("no kubeconfig was found: pass --kubeconfig, set KUBECONFIG, or try aksflow sandbox, which needs none")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return config, nil
}

// reader connects to Kubernetes and Azure. With nil defaults it plans with
// the published ones.
func (g *globals) reader(defaults policy.Defaults) (*inputs.Reader, error) {
	config, err := g.kubeConfig()
	if err != nil {
		return nil, err
	}
	options := g.azure
	if endpoint, err := url.Parse(options.Endpoint); options.Endpoint != "" &&
		(err != nil || endpoint.Scheme != "https") {
		return nil, fmt.Errorf("--azure-endpoint %q is not an https URL", options.Endpoint)
	}
	if g.azureCAFile != "" {
		options.HTTP, err = clientTrusting(g.azureCAFile)
		if err != nil {
			return nil, fmt.Errorf("--azure-ca-file: %w", err)
		}
	}
	reader, err := inputs.New(config, options, defaults)
	if err != nil {
		return nil, err
	}
	reader.CredentialNamespaces = g.credentialNamespaces
	if g.looksInside {
		reader.OwnAccess = g.ownAccess
	}
	return reader, nil
}

// fleet connects as the person who runs the command. It makes no request.
func (g *globals) fleet() (*fleet.Fleet, error) {
	reader, err := g.reader(nil)
	if err != nil {
		return nil, err
	}
	f := &fleet.Fleet{Editor: edit.New(reader), Temporal: g.temporal()}
	f.UseOwnLogin()
	return f, nil
}

func (g *globals) temporal() history.Temporal {
	return history.Temporal{Options: g.temporalOptions, WebUI: g.temporalUI}
}

func clientTrusting(file string) (*http.Client, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	transport := azure.NewTransport()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return &http.Client{Transport: transport}, nil
}

// temporalOptions reads the standard TEMPORAL_* variables and profiles.
func (g *globals) temporalOptions() (client.Options, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return options, fmt.Errorf("reading the Temporal settings: %w", err)
	}
	options.Logger = temporallog.NewStructuredLogger(g.libraryLog)
	return options, nil
}
