package rig

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/status"
)

// expectTruth compares what status, the page and rollouts say of the cluster with the answers that Azure has given.
// Every scenario ends with it. It reads those answers for itself, and shares no code with what it judges.
func (c *Cluster) expectTruth() {
	if c.t.Failed() || c.t.Skipped() {
		return
	}
	// The test's own context has ended by now.
	eventually(context.Background(), c.t, func(ctx context.Context) error {
		config := c.Config()
		if config == nil {
			return nil
		}
		said := configs.StatusOf(config)
		if err := c.checkStatus(&said); err != nil || c.Env.inProcess {
			return err
		}
		return errors.Join(c.checkPage(ctx, &said), c.checkRollouts(ctx))
	})
}

// answeredPool and answeredCluster are the parts of Azure's answers that people are told of.
type (
	answeredPool struct {
		Name, ProvisioningState, VMSize                 string
		OrchestratorVersion, CurrentOrchestratorVersion string
		PowerState                                      struct{ Code string }
	}
	answeredCluster struct {
		Tags       map[string]string
		Properties struct {
			CurrentKubernetesVersion string
			PowerState               struct{ Code string }
			AgentPoolProfiles        []answeredPool
		}
	}
)

func (p answeredPool) version() string {
	return cmp.Or(p.CurrentOrchestratorVersion, p.OrchestratorVersion)
}

func (p answeredPool) failed() bool {
	return p.ProvisioningState == "Failed" || p.ProvisioningState == "Canceled"
}

// readings returns each view of the cluster that those requests have given. A pool that
// is read by itself is newer than the cluster's view of it, so that makes another.
func readings(requests []emulator.Entry) (all []answeredCluster) {
	for _, request := range requests {
		var cluster answeredCluster
		var pool struct{ Properties answeredPool }
		garbled := errors.Join(json.Unmarshal(request.Answer, &cluster), json.Unmarshal(request.Answer, &pool)) != nil
		switch {
		case request.Outside || request.Status != http.StatusOK || garbled:
		case request.Kind == emulator.GetCluster:
			all = append(all, cluster)
		case request.Kind == emulator.GetPool && all != nil:
			pool.Properties.Name = request.Pool
			newer := all[len(all)-1]
			others := slices.DeleteFunc(slices.Clone(newer.Properties.AgentPoolProfiles), func(p answeredPool) bool {
				return p.Name == request.Pool
			})
			newer.Properties.AgentPoolProfiles = slices.Concat(others, []answeredPool{pool.Properties})
			all = append(all, newer)
		}
	}
	return all
}

// checkStatus wants a reading from after aksflow's last write, unless a run is still at work or was cut short.
// Previews read Azure too, so the very last reading need not be the status's.
func (c *Cluster) checkStatus(said *status.Status) error {
	if said.KubernetesVersion == "" {
		return nil
	}
	requests := c.Sub.Journal()
	working := []api.Outcome{status.Queued, api.OutcomeRunning, api.OutcomeStopped}
	if !slices.Contains(working, said.State) && !said.Deleting {
		for i, request := range slices.Backward(requests) {
			if request.Accepted && !request.Outside && request.Kind.IsWrite() && request.Cluster != "" {
				requests = requests[i:]
				break
			}
		}
	}
	told := facts(said.KubernetesVersion, string(said.Power), said.NodeVersions, said.StoppedPools, said.FailedPools)
	var read []string
	for _, cluster := range readings(requests) {
		read = append(read, cluster.facts())
	}
	if !slices.Contains(read, told) {
		return fmt.Errorf("%s is %s with %s, which is none of what Azure has answered: %q",
			c.Name, said.State, told, slices.Compact(read))
	}
	hidden := said.FailedPools != nil && said.Group() == status.GroupSettled
	return Unless(!hidden, "%s is listed as settled, with the failed pools %q", c.Name, said.FailedPools)
}

func (a answeredCluster) facts() string {
	var versions, stopped, failed []string
	power := strings.ToLower(a.Properties.PowerState.Code)
	for _, pool := range a.Properties.AgentPoolProfiles {
		versions = append(versions, pool.version())
		if pool.PowerState.Code == "Stopped" && power != "stopped" {
			stopped = append(stopped, pool.Name)
		}
		if pool.failed() {
			failed = append(failed, pool.Name)
		}
	}
	return facts(a.Properties.CurrentKubernetesVersion, power, versions, stopped, failed)
}

func facts(version, power string, nodeVersions, stopped, failed []string) string {
	set := func(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
	return fmt.Sprintf("%s, %s, nodes %v, stopped pools %v, failed pools %v",
		version, power, set(nodeVersions), set(stopped), set(failed))
}

// checkPage wants the versions of the status in the cluster's row of the fleet's table.
func (c *Cluster) checkPage(ctx context.Context, said *status.Status) error {
	row, err := c.Env.fleetRow(ctx, c.Name)
	for _, fact := range []string{said.KubernetesVersion, said.Nodes()} {
		if err == nil && !strings.Contains(row, fact) {
			return fmt.Errorf("the page's row lacks %q: %s", fact, row)
		}
	}
	return err
}

// checkRollouts wants a reading with the change of each rollout that counts the cluster as done.
func (c *Cluster) checkRollouts(ctx context.Context) error {
	var rollouts v1alpha1.RolloutList
	if err := c.Env.Kube.List(ctx, &rollouts, client.InNamespace(Namespace)); err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	for _, r := range rollouts.Items {
		isDone := func(s v1alpha1.StageStatus) bool { return slices.Contains(s.Done, c.Name) }
		hasChange := func(a answeredCluster) bool { return a.has(r.Spec.Change) }
		if r.Spec.Change != nil && slices.ContainsFunc(r.Status.Stages, isDone) &&
			!slices.ContainsFunc(readings(c.Sub.Journal()), hasChange) {
			return fmt.Errorf("rollout %s counts %s as done, and Azure has never shown its change", r.Name, c.Name)
		}
	}
	return nil
}

// has judges a change's version and tags.
func (a answeredCluster) has(change *v1alpha1.Change) bool {
	for name, value := range change.Tags {
		if value != nil && a.Tags[name] != *value {
			return false
		}
	}
	wanted, err := version.ParseGeneric(change.KubernetesVersion)
	if err != nil { // It has none, or a word such as patch.
		return true
	}
	meets := func(running string) bool {
		order, err := wanted.Compare(running)
		return err == nil && order <= 0
	}
	behind := func(pool answeredPool) bool { return !meets(pool.version()) }
	return meets(a.Properties.CurrentKubernetesVersion) &&
		(change.ControlPlaneOnly || !slices.ContainsFunc(a.Properties.AgentPoolProfiles, behind))
}
