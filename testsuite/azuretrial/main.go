// Command azuretrial takes one cluster through its life on real Azure, and finds out which way Azure
// goes on each point where the emulator has a switch. It costs money, so it asks first.
package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/internal/azure"
)

const question = `This creates the resource group %s in %s, in subscription %s.
In it, it creates an AKS cluster of the Free tier, with up to 8 nodes of %s and %s
and a Spot pool with no node. It then edits, upgrades, stops, starts and deletes that cluster.

That takes two to three hours and 16 vCPUs of quota, and at list prices costs roughly 3 US dollars.
The resource group is deleted at the end, also after a failure or Ctrl-C.

Type yes to go ahead: `

// trial is one run.
type trial struct {
	subscription, tenant, client, secret string
	region, size, otherSize              string
	reportFile                           string
	// azure is empty for the real one.
	azure azure.Options
	in    io.Reader
	out   io.Writer

	group  string
	arm    *manager
	report report
}

func main() {
	t := &trial{
		subscription: os.Getenv("AZURE_SUBSCRIPTION_ID"), tenant: os.Getenv("AZURE_TENANT_ID"),
		client: os.Getenv("AZURE_CLIENT_ID"), secret: os.Getenv("AZURE_CLIENT_SECRET"),
		in: os.Stdin, out: os.Stdout,
	}
	flag.StringVar(&t.region, "region", "eastus", "a region that has availability zones")
	flag.StringVar(&t.size, "size", "Standard_D2s_v5", "the nodes' VM size")
	flag.StringVar(&t.otherSize, "other-size", "Standard_D2ds_v5", "the VM size that a pool is rotated to")
	flag.StringVar(&t.reportFile, "report", "azure-report.md", "where to write the report")
	flag.Parse()
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := t.run(context.Background(), os.Getenv("CI") != ""); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", t.redact(err.Error()))
		os.Exit(1)
	}
}

func (t *trial) run(ctx context.Context, inCI bool) (err error) {
	if inCI {
		return errors.New("this costs money, so it never runs where the variable CI is set")
	} else if slices.Contains([]string{t.subscription, t.tenant, t.client, t.secret}, "") {
		return errors.New("set AZURE_SUBSCRIPTION_ID, AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET to those " +
			"of a Contributor of the subscription")
	}
	t.group = "aksflow-trial-" + strings.ToLower(rand.Text()[:10])
	fmt.Fprintf(t.out, question, t.group, t.region, t.subscription, t.size, t.otherSize)
	if answer, _ := bufio.NewReader(t.in).ReadString('\n'); !strings.EqualFold(strings.TrimSpace(answer), "yes") {
		return errors.New("nothing was created")
	}
	t.arm, err = t.connect()
	if err != nil {
		return err
	}
	// From here on a signal must not end the process before it has cleaned up.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if found, err := t.arm.send(ctx, http.MethodGet, t.groupPath(), nil); err != nil ||
		found.status != http.StatusNotFound {
		return cmp.Or(err, fmt.Errorf("the resource group must not exist yet, but %w", found.unexpected()))
	}
	err = t.live(ctx)
	err = errors.Join(err, t.step(context.WithoutCancel(ctx), "Delete the resource group", t.cleanUp))
	fmt.Fprintf(t.out, "\nThe report is in %s\n", t.reportFile)
	return errors.Join(err, os.WriteFile(t.reportFile, []byte(t.redact(t.report.markdown(t.region))), 0o644))
}

func (t *trial) groupPath() string {
	return "/subscriptions/" + t.subscription + "/resourceGroups/" + t.group + "?api-version=2021-04-01"
}

func (t *trial) cleanUp(ctx context.Context) error {
	var deleting bool
	var last error
	err := wait.PollUntilContextTimeout(ctx, t.arm.interval, stepTimeout, true, func(ctx context.Context) (bool, error) {
		method := http.MethodDelete
		if deleting {
			method = http.MethodGet
		}
		var a answer
		a, last = t.arm.send(ctx, method, t.groupPath(), nil)
		if last == nil && !a.ok() {
			last = a.unexpected()
		}
		deleting = deleting || a.ok()
		return a.status == http.StatusNotFound, nil
	})
	if err != nil {
		return fmt.Errorf("it may still exist and cost money, so run az group delete --name %s: %w",
			t.group, cmp.Or(last, err))
	}
	return nil
}

func (t *trial) redact(s string) string {
	for _, secret := range []string{t.secret, t.subscription, t.tenant, t.client} {
		if secret != "" {
			s = regexp.MustCompile("(?i)"+regexp.QuoteMeta(secret)).ReplaceAllString(s, "REMOVED")
		}
	}
	return s
}
