package emulator

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxTags          = 50
	maxTagKey        = 512
	maxTagValue      = 256
	reservedTagRunes = `<>%&\?/`
)

// withPolicyTags rewrites a resource's tags as Azure Policy and then AKS do.
func (sub *Subscription) withPolicyTags(doc object) object {
	tags, seen := object{}, map[string]bool{}
	for key, value := range sub.settings.PolicyTags {
		tags[key], seen[strings.ToLower(key)] = value, true
	}
	sent := child(doc, "tags")
	// Of keys that differ only in case, the first in order wins.
	for _, key := range slices.Sorted(maps.Keys(sent)) {
		if !seen[strings.ToLower(key)] {
			tags[key], seen[strings.ToLower(key)] = sent[key], true
		}
	}
	return withoutEmpty(with(doc, "tags", tags), "tags")
}

// checkTags judges a cluster's tags.
func (sub *Subscription) checkTags(tags map[string]string) *refusal {
	for _, required := range sub.settings.RequiredTags {
		if key, _ := findFold(tags, required); key == "" {
			return gatewayRefusal(http.StatusForbidden, "RequestDisallowedByPolicy",
				"The resource was disallowed by policy: it must have the tag '%s'.", required)
		}
	}
	return checkTagLimits(tags)
}

func checkTagLimits(tags map[string]string) *refusal {
	if len(tags) > maxTags {
		return gatewayRefusal(http.StatusBadRequest, "InvalidTagCount", "The resource has %d tags. At most %d are allowed.",
			len(tags), maxTags)
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		switch {
		case key == "" || strings.ContainsAny(key, reservedTagRunes):
			return gatewayRefusal(http.StatusBadRequest, "InvalidTagNameCharacters",
				"The tag name '%s' is empty or has one of the reserved characters %s.", key, reservedTagRunes)
		case utf8.RuneCountInString(key) > maxTagKey:
			return gatewayRefusal(http.StatusBadRequest, "InvalidTagNameLength",
				"The tag name '%s' is longer than %d characters.", key, maxTagKey)
		case utf8.RuneCountInString(tags[key]) > maxTagValue:
			return gatewayRefusal(http.StatusBadRequest, "InvalidTagValueLength",
				"The value of tag '%s' is longer than %d characters.", key, maxTagValue)
		}
	}
	return nil
}

// patchTags replaces the whole set. It touches no pool, and heals no failure.
func (c *call) patchTags() *reply {
	cl := c.cluster
	sent, err := parseObject(c.body)
	if err == nil {
		_, err = decode[clusterSpec](sent)
	}
	if err != nil {
		return invalidContent(err).reply()
	}
	doc := c.sub.withPolicyTags(merge(cl.doc, object{"tags": sent["tags"]}))
	spec, err := decode[clusterSpec](doc)
	if err != nil {
		return invalidContent(err).reply()
	}
	showsOnCluster := func(op *operation) bool { return op.pool == nil || c.sub.settings.ClusterUpdatesWithPools }
	if c.sub.settings.AsyncTags {
		showsOnCluster = anyOperation
	}
	if refused := cmp.Or(c.sub.checkTags(spec.Tags), c.checkPreconditions(cl.eTag), cl.checkWritable(showsOnCluster),
		c.sub.checkWorkspace(&spec)); refused != nil {
		return refused.reply()
	}
	cl.doc, cl.spec = doc, spec
	if !c.sub.settings.AsyncTags {
		cl.renewETags(nil)
		return jsonReply(http.StatusOK, c.renderCluster(cl, cl.poolProfiles()))
	}
	before := cl.state
	cl.state = updating
	answer := jsonReply(http.StatusOK, c.renderCluster(cl, cl.poolProfiles()))
	return c.announce(c.start(cl, nil, func(outcome string) {
		if cl.state = outcome; outcome == succeeded {
			cl.state = before
		}
	}), answer)
}
