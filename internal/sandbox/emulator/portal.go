package emulator

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// portal makes an outside request for CLUSTER or what is under it, such as CLUSTER/agentPools/POOL or CLUSTER/stop.
// A POST with a body does what a form in the portal does: it lays the body over what Azure has, and saves that.
func (sub *Subscription) portal(w http.ResponseWriter, r *http.Request) {
	name, under, _ := strings.Cut(r.PathValue("path"), "/")
	id := sub.idOfCluster(name)
	if id == "" {
		http.Error(w, "there is no cluster named "+name, http.StatusNotFound)
		return
	}
	method, path := r.Method, strings.TrimSuffix(id+"/"+under, "/")
	body, err := io.ReadAll(r.Body)
	if err == nil && method == http.MethodPost && len(body) > 0 {
		method = http.MethodPut
		if current, absent := sub.Outside(http.MethodGet, path, ""); absent == nil {
			body, err = jsonpatch.MergePatch(current, body)
		}
	}
	if err == nil {
		body, err = sub.Outside(method, path, string(body))
	}
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case method == http.MethodGet:
		show(w, json.RawMessage(body))
	default:
		show(w, "Azure has accepted it")
	}
}

func (sub *Subscription) idOfCluster(name string) string {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	for _, cl := range sub.clusters {
		if strings.EqualFold(cl.name, name) {
			return cl.id
		}
	}
	return ""
}
