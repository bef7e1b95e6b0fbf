package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

func (d *doctor) checkCredential(ctx context.Context, name string, users []*api.AKSClusterConfig) Finding {
	check := strings.TrimSpace("Credential " + name)
	ctx, cancel := context.WithTimeout(ctx, edit.AzureTimeout)
	defer cancel()
	az, rights, err := d.tryCredential(ctx, users[0])
	if err == nil {
		return judgeRights(check, rights, users[0],
			fmt.Sprintf("logs in to subscription %s, for %s", az.Subscription(), text.Count(len(users), "cluster")))
	}
	titles := collect.Map(users, status.TitleOf)
	fix := "Check that this machine reaches Azure, with HTTPS_PROXY and SSL_CERT_FILE if it needs them"
	if failure.Of(err) != nil {
		fix = "Correct the Secret or its role in Azure. Blocked runs start again by themselves"
	}
	return problem(check, fmt.Sprintf("%s (used by %s)", strings.TrimSuffix(err.Error(), "."), text.List(titles, 3)), fix)
}

// judgeRights makes a problem of what every update needs, and a note of what only some commands do.
func judgeRights(check string, rights aks.Rights, user *api.AKSClusterConfig, works string) Finding {
	const fix = "Add those actions to the principal's role in Azure"
	lacking := rights.Lacks(plan.ActionsOf(plan.Kinds...)...)
	if len(lacking) == 0 {
		return passed(check, "%s", works)
	}
	detail := fmt.Sprintf("%s, but on %s it lacks %s", works, status.TitleOf(user), text.List(lacking, len(lacking)))
	if len(rights.Lacks(plan.ActionsOf(plan.UpgradeControlPlane, plan.UpdatePool)...)) > 0 {
		return problem(check, detail, fix)
	}
	return note(check, detail, fix+", if you need the steps that take them")
}

// tryCredential logs in, and reads one cluster and its rights on that, since a token says nothing of roles.
func (d *doctor) tryCredential(ctx context.Context, user *api.AKSClusterConfig) (*azure.Client, aks.Rights, error) {
	published, err := d.fleet.Configs.Published(ctx, user.Namespace)
	if err != nil {
		return nil, nil, err
	}
	// Without the record, which is checked by itself.
	az, _, err := d.fleet.Connect(ctx, &configs.Config{AKSClusterConfig: user, Published: published})
	if err != nil {
		return nil, nil, err
	}
	if err := az.CheckLogin(ctx); err != nil || plan.CheckReference(user.Name, user.Spec) != nil {
		return az, nil, err
	}
	id := aks.ID{Subscription: az.Subscription(), Group: user.Spec.ResourceGroup, Name: user.Spec.ClusterName}
	live, err := d.fleet.Observe(ctx, az, id)
	if err != nil {
		return nil, nil, err
	}
	rights, _ := az.Rights(ctx, id, live != nil) // Rights that cannot be read are unknown.
	return az, rights, nil
}
