package steps

import (
	"context"
	"errors"
	"net/http"
	"regexp"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
)

func updateCluster(ctx context.Context, j *Job) error {
	return j.advise(j.write(ctx, clusterUpdate{j}))
}

// clusterUpdate sends the whole cluster with the step's edit laid over it.
type clusterUpdate struct{ *Job }

func (clusterUpdate) target() target { return target{verb: put} }

func (u clusterUpdate) met(v *azure.View) bool {
	return v.Cluster != nil && len(u.Step.Cluster.Changes(v.Cluster)) == 0
}

func (u clusterUpdate) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	return u.Azure.UpdateCluster(ctx, u.ID, v, &u.Step.Cluster)
}

var routingMention = regexp.MustCompile(`(?i)application.?routing`)

// advise adds the way out to a refusal, where the step tells more than Azure's answer does.
func (j *Job) advise(err error) error {
	e, ok := errors.AsType[*azure.Error](err)
	switch {
	case !ok || e.Outcome != api.OutcomeRefused:
	case ptr.Deref(j.Step.Cluster.AddOnRouting, false) && routingMention.MatchString(e.Reason):
		return e.Advise("Azure has retired that add-on. To get its successor, set the annotation %s to app-routing "+
			"on the cluster in Rancher or on the config", api.AnnotationRouting)
	case azure.HasCode(e, "SpotPoolUpgradeNotAllowedDuringClusterUpgradeAll"):
		return e.Advise("Azure upgrades this cluster only as a whole, and not while it has a Spot pool. " +
			"Turn off its auto-upgrade channel or delete the Spot pool, then retry")
	case azure.HasCode(e, "UpgradeBlockedOnDeprecatedAPIUsage"):
		return e.Advise("Stop using those APIs, and retry after 12 hours. Or run aksflow upgrade %s --to %s --force",
			j.Config().Name, j.Config().Spec.KubernetesVersion)
	case j.Step.Unsupported && e.Status == http.StatusBadRequest:
		return e.Advise("The cluster's version is out of support, and Azure may upgrade it only as a whole. " +
			"List every node pool with the new orchestratorVersion")
	}
	return err
}
