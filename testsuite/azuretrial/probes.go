package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

// probePool is one that the spec does not list, so aksflow leaves it to the probes.
const probePool = "/agentPools/probe"

// path is that of the cluster, or of something below it.
func (l *life) path(below string) string {
	return "/subscriptions/" + l.subscription + "/resourceGroups/" + l.group +
		"/providers/Microsoft.ContainerService/managedClusters/" + l.config.Spec.ClusterName + below + aksVersion
}

func (l *life) probe(ctx context.Context) error {
	l.report.unknown("RefuseUnsupportedControlPlaneAlone", "Azure creates no cluster at a version that is out of support")
	for _, probe := range []struct {
		name string
		do   func(context.Context) error
	}{
		{"the cluster at rest", l.probeCluster},
		{"a new pool", l.probeNewPool},
		{"what a pool's write may have", l.probePoolRequests},
		{"a pool from a snapshot", l.probeSnapshot},
		{"a pool's upgrade", l.probeUpgrade},
		{"edits of a pool", l.probeEdits},
		{"a stopped pool", l.probeStoppedPool},
		{"a pool's deletion", l.probeDeletion},
		{"an upgrade beside a Spot pool", l.probeSpot},
		{"what a cluster's write may have", l.probeClusterRequests},
		{"a maintenance configuration", l.probeMaintenance},
		{"a user-assigned identity", l.probeIdentity},
	} {
		if err := l.step(ctx, "Probe "+probe.name, probe.do); err != nil {
			return err
		}
		l.report.found("StrayPollError", l.arm.strayError, "judged by every operation that the probes have followed")
	}
	return nil
}

// try notes whether Azure has refused a request, and waits for the operation if not.
func (l *life) try(ctx context.Context, name string, a answer, err error) error {
	if err != nil {
		return err
	}
	l.report.refusal(name, a)
	_, err = l.arm.await(ctx, a)
	return err
}

func (l *life) probeStopped(ctx context.Context) error {
	a, err := l.arm.get(ctx, l.path("/agentPools/system"))
	if err == nil {
		l.report.found("StoppedClusterShowsNoNodes", a.Properties.Count == 0,
			fmt.Sprint("a pool of one node shows the count ", a.Properties.Count))
	}
	return err
}

func (l *life) probeCluster(ctx context.Context) error {
	cluster, clusterErr := l.arm.get(ctx, l.path(""))
	regions, regionsErr := l.arm.get(ctx, "/subscriptions/"+l.subscription+"/locations?api-version=2022-12-01")
	abort, abortErr := l.arm.send(ctx, http.MethodPost, l.path("/abort"), nil)
	tags, tagsErr := l.arm.send(ctx, http.MethodPatch, l.path(""),
		[]byte(`{"tags":{"purpose":"aksflow trial","probe":"tags"}}`))
	if err := errors.Join(clusterErr, regionsErr, abortErr, tagsErr); err != nil {
		return err
	}
	l.report.found("OmitETags", cluster.ETag == "", "the cluster as Azure returns it")
	l.report.found("OmitZoneMappings", !bytes.Contains(regions.body, []byte("availabilityZoneMappings")),
		"the subscription's list of regions")
	l.report.found("AcceptIdleAbort", abort.ok(), abort.String())
	if tags.ok() {
		l.report.found("AsyncTags", tags.operation != "", "the headers of the answer to a PATCH")
	}
	return l.arm.complete(ctx, tags, nil)
}

func (l *life) probeNewPool(ctx context.Context) error {
	added, err := l.arm.send(ctx, http.MethodPut, l.path(probePool),
		fmt.Appendf(nil, `{"properties":{"count":1,"mode":"User","vmSize":%q,"orchestratorVersion":%q}}`, l.size, l.first))
	meanwhile, readErr := l.arm.get(ctx, l.path(""))
	unsigned, _, _ := strings.Cut(added.operation, "?")
	rebuilt, rebuiltErr := l.arm.send(ctx, http.MethodGet, unsigned+"?api-version=2016-03-30", nil)
	if err := l.arm.complete(ctx, added, errors.Join(err, readErr, rebuiltErr)); err != nil {
		return err
	}
	l.report.found("OnlySignedOperationURLs", !rebuilt.ok(), "asked without the signature, "+rebuilt.String())
	l.report.found("ClusterUpdatesWithPools", meanwhile.Properties.State != "Succeeded",
		"while a pool was added, the cluster was "+meanwhile.Properties.State)
	later, err := l.arm.send(ctx, http.MethodGet, added.operation, nil)
	if err != nil {
		return err
	}
	l.report.found("ForgetOperations", later.status == http.StatusNotFound,
		"asked again just after its end, "+later.String())

	image, err := l.arm.send(ctx, http.MethodPost, l.path(probePool+"/upgradeNodeImageVersion"), nil)
	if err != nil {
		return err
	}
	l.report.found("AcceptNeedlessImageUpgrade", image.ok(), image.String())
	if _, err := l.arm.await(ctx, image); err != nil {
		return err
	}
	echo, err := l.arm.edit(ctx, settings.Pools, l.path(probePool), `{}`)
	return l.try(ctx, "RefuseEchoedNodeImage", echo, err)
}

// editPool leaves the node image out, as aksflow does.
func (l *life) editPool(ctx context.Context, properties string) (answer, error) {
	return l.arm.edit(ctx, settings.Pools, l.path(probePool), `{"properties":{"nodeImageVersion":null,`+properties+`}}`)
}

func (l *life) changePool(ctx context.Context, properties string) error {
	a, err := l.editPool(ctx, properties)
	return l.arm.complete(ctx, a, err)
}

func (l *life) probeUpgrade(ctx context.Context) error {
	started, err := l.editPool(ctx, `"orchestratorVersion":"`+l.last+`"`)
	if err != nil {
		return err
	}
	l.report.refusal("RefusePoolVersionJumps", started)
	if !started.ok() {
		next := version.MustParseGeneric(l.first).AddMinor(1)
		started, err = l.editPool(ctx, `"orchestratorVersion":"`+next.String()+`"`)
	}
	pool, poolErr := l.arm.get(ctx, l.path(probePool))
	profile, profileErr := l.arm.get(ctx, l.path(probePool+"/upgradeProfiles/default"))
	if err := l.arm.complete(ctx, started, errors.Join(err, poolErr, profileErr)); err != nil {
		return err
	}
	l.report.found("VersionSwitchesAtEnd", strings.HasPrefix(pool.Properties.Running, l.first+"."),
		"during its upgrade from "+l.first+", the pool showed "+pool.Properties.Running)
	l.report.found("RollbackNeedsFinishedUpgrade", len(profile.Properties.Earlier) == 0,
		"during that upgrade, Azure offered "+text.Count(len(profile.Properties.Earlier), "earlier version"))
	return nil
}

// editCluster sends the cluster back with the JSON patch operations that change gives for each pool's path.
func (l *life) editCluster(
	ctx context.Context, operations []string, change func(pool, path string) string,
) (answer, error) {
	now, err := l.arm.get(ctx, l.path(""))
	if err != nil {
		return now, err
	}
	for i, pool := range now.Properties.Pools {
		path := fmt.Sprint("/properties/agentPoolProfiles/", i)
		for _, unsent := range []string{"nodeImageVersion", "provisioningState", "currentOrchestratorVersion", "eTag"} {
			operations = append(operations, fmt.Sprintf(`{"op":"add","path":"%s/%s","value":null}`, path, unsent))
		}
		operations = append(operations, change(pool.Name, path))
	}
	patch, err := jsonpatch.DecodePatch([]byte("[" +
		strings.Join(slices.DeleteFunc(operations, func(op string) bool { return op == "" }), ",") + "]"))
	if err != nil {
		return now, err
	}
	body, err := patch.Apply(settings.Cluster.Sendable(now.body))
	if err != nil {
		return now, err
	}
	return l.arm.send(ctx, http.MethodPut, l.path(""), body)
}

func (l *life) probeEdits(ctx context.Context) error {
	viaCluster, err := l.editCluster(ctx, nil, func(pool, path string) string {
		return map[string]string{"probe": `{"op":"add","path":"` + path + `/nodeLabels","value":{"via":"cluster"}}`}[pool]
	})
	if err := l.try(ctx, "RefusePoolEditsInCluster", viaCluster, err); err != nil {
		return err
	} else if err := l.changePool(ctx, `"enableAutoScaling":true,"minCount":1,"maxCount":2`); err != nil {
		return err
	}
	if err := l.changePool(ctx, `"count":2`); err != nil {
		l.report.unknown("IgnoreAutoscaledCount", err.Error())
	} else if pool, err := l.arm.get(ctx, l.path(probePool)); err == nil {
		l.report.found("IgnoreAutoscaledCount", pool.Properties.Count != 2,
			fmt.Sprint("asked for 2 nodes, the pool had ", pool.Properties.Count))
	}
	return l.changePool(ctx, `"enableAutoScaling":false,"minCount":null,"maxCount":null`)
}

func (l *life) probeStoppedPool(ctx context.Context) error {
	if err := l.changePool(ctx, `"powerState":{"code":"Stopped"}`); err != nil {
		return err
	}
	edited, err := l.editPool(ctx, `"nodeLabels":{"while":"stopped"}`)
	return l.try(ctx, "RefuseStoppedPoolEdits", edited, err)
}

func (l *life) probeDeletion(ctx context.Context) error {
	deleting, err := l.arm.send(ctx, http.MethodDelete, l.path(probePool), nil)
	abort, abortErr := l.arm.send(ctx, http.MethodPost, l.path(probePool+"/abort"), nil)
	if err := l.try(ctx, "RefuseAbortOfDelete", abort, errors.Join(err, abortErr)); err != nil {
		return err
	} else if _, err := l.arm.await(ctx, deleting); err != nil {
		return err
	}
	deleting, err = l.arm.send(ctx, http.MethodDelete, l.path(probePool), nil)
	return l.arm.complete(ctx, deleting, err)
}

func (l *life) probeSpot(ctx context.Context) error {
	const name = "RefuseFullUpgradeBesideSpot"
	if l.newest == l.last {
		l.report.unknown(name, "there is no later patch to upgrade to")
		return nil
	}
	added, err := l.arm.send(ctx, http.MethodPut, l.path("/agentPools/spot"),
		fmt.Appendf(nil, `{"properties":{"count":0,"mode":"User","vmSize":%q,"scaleSetPriority":"Spot"}}`, l.size))
	if err := l.arm.complete(ctx, added, err); err != nil {
		l.report.unknown(name, "no Spot pool could be added: "+err.Error())
		return ctx.Err()
	}
	raise := func(path string) string { return fmt.Sprintf(`{"op":"add","path":%q,"value":%q}`, path, l.newest) }
	upgrade, err := l.editCluster(ctx, []string{raise("/properties/kubernetesVersion")}, func(pool, path string) string {
		if pool == "spot" { // Azure is known to refuse that.
			return ""
		}
		return raise(path + "/orchestratorVersion")
	})
	return l.try(ctx, name, upgrade, err)
}
