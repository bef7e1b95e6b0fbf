package emulator

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// SeedCluster makes a cluster exist at once, from the JSON body of a PUT. It
// fills in what a creation would, but applies none of its rules, so the cluster
// may be one that could not be created today. The location is eastus and the
// identity system-assigned unless the body says otherwise. The resource group
// and a monitoring workspace come into being with it. Nothing is journaled.
func (sub *Subscription) SeedCluster(group, name, body string) error {
	return sub.seed(group, name, body, func(sent object) (*cluster, error) {
		sent = with(sent, "location", cmp.Or(text(sent, "location"), "eastus"))
		if sent["identity"] == nil && lookup(sent, "properties.servicePrincipalProfile") == nil {
			sent = with(sent, "identity.type", "SystemAssigned")
		}
		draft, refused := sub.draftCluster(nil, group, name, sent)
		if refused != nil {
			return nil, fmt.Errorf("%s: %s", refused.code, refused.message)
		}
		cl := sub.addCluster(group, name, draft.clusterConfig)
		cl.reconcile(draft, true)(succeeded)
		return cl, nil
	})
}

// SeedClusterVerbatim is like [Subscription.SeedCluster], but takes the body
// of a GET and adds nothing to it. The cluster gets its own ID, name and eTags,
// and is running and Succeeded.
func (sub *Subscription) SeedClusterVerbatim(group, name, body string) error {
	return sub.seed(group, name, body, func(doc object) (*cluster, error) {
		draft, err := sub.readVerbatim(doc)
		if err != nil {
			return nil, err
		}
		cl := sub.addCluster(group, name, draft.clusterConfig)
		cl.state = succeeded
		for _, p := range draft.pools {
			cl.applyPool(p).finish(succeeded)
		}
		return cl, nil
	})
}

func (sub *Subscription) readVerbatim(doc object) (draft clusterDraft, err error) {
	draft.doc = without(doc, clusterOwnPaths...)
	if draft.spec, err = decode[clusterSpec](doc); err != nil {
		return draft, err
	}
	if draft.version, err = sub.readVersion(child(doc, "properties"), "currentKubernetesVersion",
		"kubernetesVersion"); err != nil {
		return draft, err
	}
	profiles, err := listedPools(doc)
	if err != nil {
		return draft, err
	}
	for _, profile := range profiles {
		// Answers of early API versions name no version and no mode for a pool.
		// It had the cluster's version, and counts as a User pool.
		profile["orchestratorVersion"], profile["mode"] = cmp.Or(text(profile, "orchestratorVersion"),
			draft.version.String()), cmp.Or(text(profile, "mode"), "User")
		p := poolDraft{name: text(profile, "name")}
		p.properties = without(profile, poolOwnPaths...)
		if p.spec, err = decode[poolSpec](profile); err != nil {
			return draft, err
		}
		if p.version, err = sub.readVersion(profile, "currentOrchestratorVersion", "orchestratorVersion"); err != nil {
			return draft, err
		}
		draft.pools = append(draft.pools, p)
	}
	return draft, nil
}

func (sub *Subscription) readVersion(properties object, current, wanted string) (release, error) {
	spelled := cmp.Or(text(properties, current), text(properties, wanted))
	version, ok := sub.catalogue().resolve(spelled)
	if !ok {
		return version, fmt.Errorf("%s %q is not a known version", wanted, spelled)
	}
	return version, nil
}

func (sub *Subscription) seed(group, name, body string, add func(object) (*cluster, error)) error {
	doc, err := parseObject([]byte(body))
	if err != nil {
		return fmt.Errorf("seed cluster %s: %w", name, err)
	}
	sub.mu.Lock()
	defer sub.mu.Unlock()
	if sub.findCluster(group, name, time.Now()) != nil {
		return fmt.Errorf("seed cluster %s: it exists already in resource group %s", name, group)
	}
	cl, err := add(doc)
	if err != nil {
		return fmt.Errorf("seed cluster %s: %w", name, err)
	}
	if key := strings.ToLower(group); sub.groups[key] == nil {
		sub.groups[key] = sub.newGroup(group, cl.spec.Location)
	}
	if id, monitored := cl.spec.workspaceID(); monitored && sub.server.resources.get(id) == nil {
		sub.server.resources.put(id, newWorkspace(id, cl.spec.Location))
	}
	return nil
}
