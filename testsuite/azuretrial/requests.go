package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/aksflow/aksflow/internal/settings"
)

// These probes send what no public recording has. aksflow avoids each, or relies on documents alone.

// ask notes Azure's answer to a request, and how the operation ended if there was one.
func (l *life) ask(ctx context.Context, request string, a answer, err error) error {
	if err != nil {
		return err
	}
	end, err := l.arm.await(ctx, a)
	result := a.String()
	if end.Status != "" {
		result = strings.TrimSpace(fmt.Sprint(result, ", and the operation ended as ", end.Status, " ", end.Error.Code))
	}
	l.report.answers = append(l.report.answers, [2]string{request, result})
	return err
}

func (l *life) inGroup(resource string) string {
	return "/subscriptions/" + l.subscription + "/resourceGroups/" + l.group + "/providers/" + resource
}

func (l *life) probePoolRequests(ctx context.Context) error {
	pool, err := l.arm.get(ctx, l.path(probePool))
	if err != nil {
		return err
	}
	whole, err := jsonpatch.MergePatch(pool.body, []byte(`{"properties":{"nodeImageVersion":null}}`))
	if err != nil {
		return err
	}
	stale := policy.WithHTTPHeader(ctx, http.Header{"If-Match": {"00000000-0000-0000-0000-000000000000"}})
	conditional, err := l.arm.send(stale, http.MethodPut, l.path(probePool), settings.Pools.Sendable(whole))
	if err := l.ask(ctx, "A stale If-Match", conditional, err); err != nil {
		return err
	}
	echo, err := l.arm.send(ctx, http.MethodPut, l.path(probePool), whole)
	if err := l.try(ctx, "RefuseEchoes", echo, err); err != nil {
		return err
	}
	message, err := l.editPool(ctx, `"messageOfTheDay":"aGVsbG8="`)
	return l.ask(ctx, "A new messageOfTheDay for a pool", message, err)
}

func (l *life) probeSnapshot(ctx context.Context) error {
	snapshot, pool := l.inGroup("Microsoft.ContainerService/snapshots/probe"), l.path("/agentPools/copy")
	taken, err := l.arm.send(ctx, http.MethodPut, snapshot+aksVersion, fmt.Appendf(nil,
		`{"location":%q,"properties":{"creationData":{"sourceResourceId":%q}}}`,
		l.region, strings.TrimSuffix(l.path(probePool), aksVersion)))
	if err := l.arm.complete(ctx, taken, err); err != nil {
		return err
	}
	added, err := l.arm.send(ctx, http.MethodPut, pool, fmt.Appendf(nil, `{"properties":{"count":0,"mode":"User",
		"vmSize":%q,"orchestratorVersion":%q,"creationData":{"sourceResourceId":%q}}}`, l.size, l.first, snapshot))
	if err := l.arm.complete(ctx, added, err); err != nil {
		return err
	}
	upgrade, err := l.arm.edit(ctx, settings.Pools, pool, fmt.Sprintf(
		`{"properties":{"nodeImageVersion":null,"orchestratorVersion":%q}}`, version.MustParseGeneric(l.first).AddMinor(1)))
	l.report.found("AcceptStaleSnapshot", upgrade.ok(), upgrade.String())
	if err := l.ask(ctx, "An upgrade that names the pool's snapshot", upgrade, err); err != nil {
		return err
	}
	deleting, err := l.arm.send(ctx, http.MethodDelete, pool, nil)
	return l.arm.complete(ctx, deleting, err)
}

// putCluster leaves the pools out, as aksflow does.
func (l *life) putCluster(ctx context.Context, request, fields, properties string) error {
	a, err := l.arm.edit(ctx, settings.Cluster, l.path(""),
		`{`+fields+`"properties":{`+properties+`"agentPoolProfiles":null}}`)
	return l.ask(ctx, request, a, err)
}

func (l *life) probeClusterRequests(ctx context.Context) error {
	const addOn = `"addonProfiles":{"azureKeyvaultSecretsProvider":
		{"enabled":%t,"config":{"enableSecretRotation":"true"}}},`
	return errors.Join(
		l.putCluster(ctx, "A cluster without its pools", "", fmt.Sprintf(addOn, true)),
		l.putCluster(ctx, "An add-on that is off, with its config", "", fmt.Sprintf(addOn, false)),
		l.putCluster(ctx, "An empty subnet ID", "", `"apiServerAccessProfile":{"subnetId":""},`),
	)
}

func (l *life) probeMaintenance(ctx context.Context) error {
	const window = `{"properties":{"maintenanceWindow":{%s"startTime":"01:00","durationHours":4,
		"schedule":{"daily":{"intervalDays":1}}}}}`
	const name = "/maintenanceConfigurations/aksManagedNodeOSUpgradeSchedule"
	past, err := l.arm.send(ctx, http.MethodPut, l.path(name), fmt.Appendf(nil, window, `"startDate":"1999-01-04",`))
	if err := l.ask(ctx, "A start date that has passed", past, err); err != nil {
		return err
	}
	first, firstErr := l.arm.send(ctx, http.MethodPut, l.path(strings.ToLower(name)), fmt.Appendf(nil, window, ""))
	second, secondErr := l.arm.send(ctx, http.MethodPut, l.path(name), fmt.Appendf(nil, window, ""))
	l.report.answers = append(l.report.answers, [2]string{
		"A maintenance configuration in a second spelling",
		fmt.Sprintf("%s. Its name was %q, and is %q", second, first.Name, second.Name),
	})
	return errors.Join(firstErr, secondErr)
}

func (l *life) probeIdentity(ctx context.Context) error {
	id := l.inGroup("Microsoft.ManagedIdentity/userAssignedIdentities/probe")
	made, err := l.arm.send(ctx, http.MethodPut, id+"?api-version=2023-01-31",
		fmt.Appendf(nil, `{"location":%q}`, l.region))
	if err := l.arm.complete(ctx, made, err); err != nil {
		return err
	}
	assign := fmt.Sprintf(`"identity":{"type":"UserAssigned","userAssignedIdentities":{%q:{}}},`, id)
	if err := l.putCluster(ctx, "A user-assigned identity in place of Azure's", assign, ""); err != nil {
		return err
	}
	cluster, err := l.arm.get(ctx, l.path(""))
	if err != nil {
		return err
	}
	return l.putCluster(ctx, "An identity's own IDs", fmt.Sprintf(`"identity":%s,`, cluster.Identity), "")
}
