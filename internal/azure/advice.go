package azure

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

var routingMention = regexp.MustCompile(`(?i)application.?routing`)

// advise adds the way out to a refusal, where the step tells more than Azure's answer does.
func advise(err error, step *plan.Step) error {
	e, ok := errors.AsType[*Error](err)
	switch {
	case !ok || e.outcome != api.OutcomeRefused:
	case value(step.Cluster.AddOnRouting) && routingMention.MatchString(e.Message):
		e.advice = fmt.Sprintf("Azure has retired that add-on. To get its successor, set the annotation %s to app-routing on the cluster in Rancher or on the config", api.AnnotationRouting)
	case hasCode(e, "SpotPoolUpgradeNotAllowedDuringClusterUpgradeAll"):
		e.advice = "Azure upgrades this cluster only as a whole, and not while it has a Spot pool. Turn off its auto-upgrade channel or delete the Spot pool, then retry"
	case step.Unsupported && e.Status == http.StatusBadRequest:
		e.advice = "The cluster's version is out of support, and Azure may upgrade it only as a whole. List every node pool with the new orchestratorVersion"
	}
	return err
}
