package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/rollout/driver"
)

// prometheusFlags say where a worker sends health queries.
type prometheusFlags struct{ address, tokenFile, credential string }

func (f *prometheusFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "prometheus", "", "`URL` of the Prometheus that answers the health queries of rollouts")
	flags.StringVar(&f.tokenFile, "prometheus-token-file", "", "`file` with a bearer token for that Prometheus")
	flags.StringVar(&f.credential, "prometheus-credential", "",
		"cloud credential, as `namespace:name`, that logs in to that Prometheus if it is Azure's managed one")
}

func (f *prometheusFlags) check() error {
	switch address, err := url.Parse(f.address); {
	case f.address == "" && f.tokenFile+f.credential == "":
	case err != nil || address.Host == "":
		return errors.New("--prometheus is not a URL such as http://prometheus:9090")
	case f.tokenFile != "" && f.credential != "":
		return errors.New("give either --prometheus-token-file or --prometheus-credential")
	case f.credential != "" && !strings.Contains(f.credential, ":"):
		return fmt.Errorf("--prometheus-credential %q is not of the form namespace:name", f.credential)
	case f.tokenFile != "":
		if _, err := f.readToken(context.Background()); err != nil {
			return fmt.Errorf("--prometheus-token-file: %w", err)
		}
	}
	return nil
}

// readToken reads the file for each query, so that a renewed token needs no restart.
func (f *prometheusFlags) readToken(context.Context) (string, error) {
	token, err := os.ReadFile(f.tokenFile)
	return strings.TrimSpace(string(token)), err
}

func (f *prometheusFlags) prometheus(reader *inputs.Reader) driver.Prometheus {
	p := driver.Prometheus{Address: f.address}
	if f.tokenFile != "" {
		p.Token = f.readToken
	} else if f.credential != "" {
		p.Token = func(ctx context.Context) (string, error) { return reader.PrometheusToken(ctx, f.credential) }
	}
	return p
}
