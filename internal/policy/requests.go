package policy

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/aksflow/aksflow/api"
)

// inRancher parts a request on the config from the same request on Rancher's cluster.
const inRancher = "\nRancher: "

func (p *Policy) addFieldRequests(value string) error {
	var requests []api.Request
	if value != "" && json.Unmarshal([]byte(value), &requests) != nil {
		return errors.New("only aksflow's commands can write it. Remove it, and run the command again")
	}
	p.Requests = append(p.Requests, requests...)
	return nil
}

const poolsPrefix = "pools="

// ImageRequest returns the node-image annotation for those pools, or for all without any. The mark makes it a new one.
func ImageRequest(pools []string, mark string) string {
	if len(pools) == 0 {
		return mark
	}
	return poolsPrefix + strings.Join(pools, ",") + " " + mark
}

const triedMark = " tried="

// WithTried returns a request for node images under which any image but those waits for an approval.
func WithTried(request string, images []string) string {
	if len(images) == 0 {
		return request
	}
	return request + triedMark + strings.Join(images, ",")
}

// TriedImages returns the images that the new requests in [Policy.NodeImage] are limited to, or nil for any.
func TriedImages(now, last string) (images []string) {
	for _, request := range renewed(now, last) {
		_, names, limited := strings.Cut(request, triedMark)
		if !limited {
			return nil
		}
		images = append(images, strings.Split(names, ",")...)
	}
	return images
}

// ImagePools returns the pools that the new requests in [Policy.NodeImage] are for, or nil for all.
func ImagePools(now, last string) (pools []string) {
	for _, request := range renewed(now, last) {
		names, some := strings.CutPrefix(request, poolsPrefix)
		if !some {
			return nil
		}
		names, _, _ = strings.Cut(names, " ")
		pools = append(pools, strings.Split(strings.ToLower(names), ",")...)
	}
	return pools
}

// Renewed reports whether a request, such as [Policy.Retry], has a value that it
// lacked last time, on the config or in Rancher. Removing one asks for nothing.
func Renewed(now, last string) bool { return renewed(now, last) != nil }

func renewed(now, last string) (values []string) {
	own, inherited, _ := strings.Cut(now, inRancher)
	lastOwn, lastInherited, _ := strings.Cut(last, inRancher)
	if own != "" && own != lastOwn {
		values = append(values, own)
	}
	if inherited != "" && inherited != lastInherited {
		values = append(values, inherited)
	}
	return values
}
