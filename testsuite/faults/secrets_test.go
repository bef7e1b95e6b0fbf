package faults_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.temporal.io/api/enums/v1"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// echo begins each error in which Azure repeats a secret. Finding it shows that
// the search reaches the places where the secret would be.
const echo = "The request carried"

func TestNoSecretIsStoredOrLogged(t *testing.T) {
	s := newSite(t, rig.Rancher215)
	starter, worker := s.starter("--debug"), s.worker("--debug")
	e := &evidence{found: map[string][]string{}, runs: map[string]string{}}

	var parts []part
	watched := func(name string, play func(*testing.T, *rig.Cluster)) {
		parts = append(parts, part{name, func(t *testing.T, _ func()) {
			c := s.NewCluster(t, emulator.Settings{})
			e.follow(t, c)
			play(t, c)
			e.plant(c.Sub.Secrets()...)
		}})
	}
	watched("a cluster's whole life", func(t *testing.T, c *rig.Cluster) {
		for _, j := range []job{creation, longEdit, deletion} {
			j.ask(c)
			j.expectDone(t, c)
			c.Forget()
		}
	})
	watched("a login with the wrong secret", func(_ *testing.T, c *rig.Cluster) {
		c.Sub.RotateSecret(c.Sub.ClientID)
		c.Create()
		c.WaitFailure(api.OutcomeBlocked, "AADSTS7000215")
	})
	watched("a login that gets no answer", func(_ *testing.T, c *rig.Cluster) {
		silence := c.Sub.Inject(emulator.Fault{Effect: emulator.Drop, Kind: emulator.Token})
		c.Create()
		c.WaitMessage("Azure does not answer")
		silence.Remove()
		c.WaitSettled()
	})
	watched("a login error that repeats the secret", func(t *testing.T, c *rig.Cluster) {
		// Entra names the application that it cannot find.
		credential := sandbox.Credential(c.Secret, c.Sub)
		credential.Data["azurecredentialConfig-clientId"] = []byte(c.Sub.ClientSecret)
		rig.Must(t, s.Kube.Update(t.Context(), credential))
		c.Create()
		c.WaitFailure(api.OutcomeBlocked, "AADSTS700016")
	})
	for _, effect := range []emulator.Effect{emulator.Refuse, emulator.FailOperation} {
		watched(fmt.Sprintf("an error that repeats the secret and the token (%s)", effect),
			func(_ *testing.T, c *rig.Cluster) {
				// Before the cluster exists, the subscription has handed out nothing else.
				login := c.Sub.Inject(emulator.Fault{Effect: emulator.BlockRequest, Kind: emulator.GetCluster})
				c.Create()
				c.WaitHit(login)
				c.Sub.Inject(emulator.Fault{
					Effect: effect, Kind: emulator.PutCluster, Status: http.StatusBadRequest, Code: "BadRequest",
					Message: echo + " " + strings.Join(c.Sub.Secrets(), " and "),
				})
				login.Remove()
				c.WaitFailure(api.OutcomeRefused, echo)
			})
	}
	watched("a transient error that repeats the secret", func(_ *testing.T, c *rig.Cluster) {
		fault := c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PutCluster, Code: c.Sub.ClientSecret, Message: c.Sub.ClientSecret,
		})
		c.Create()
		c.WaitMessage("retrying after Azure answered")
		fault.Remove()
		c.WaitSettled()
	})
	sideBySide(t, parts)

	// Rancher and the Events follow the status.
	rig.Eventually(t, func() error {
		e.collectObjects(t, s.Env)
		return rig.Unless(e.has("an Event", echo) && e.has("a Rancher object", echo),
			"Azure's error is not yet in an Event and in Rancher")
	})
	s.shutDown(starter, worker)
	e.add("the log", starter.Output()+worker.Output())
	e.collectHistories(t, s.Env)
	for _, place := range []string{"a config", "a history", "the log"} {
		if !e.has(place, echo) {
			t.Errorf("Azure's error was not found in %s, so a leak there would not be either", place)
		}
	}
	for place := range e.found {
		for _, secret := range e.secrets {
			if slices.ContainsFunc(disguises(secret), func(form string) bool { return e.has(place, form) }) {
				t.Errorf("the secret %q is in %s", secret, place)
			}
		}
	}
}

// disguises returns a secret as it is, as in a URL, and as it would be anywhere inside base64.
func disguises(secret string) []string {
	forms := []string{secret, url.QueryEscape(secret)}
	for skip := range 3 {
		// Only whole groups of three bytes encode the same whatever surrounds them.
		groups := []byte(secret[skip : len(secret)-(len(secret)-skip)%3])
		forms = append(forms, base64.StdEncoding.EncodeToString(groups), base64.URLEncoding.EncodeToString(groups))
	}
	return forms
}

// evidence is all that aksflow has written anywhere, and what must not be in it.
type evidence struct {
	mu      sync.Mutex
	secrets []string
	// found has the texts from each kind of place.
	found map[string][]string
	// runs maps run IDs to workflow IDs.
	runs map[string]string
}

func (e *evidence) plant(secrets ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.secrets = append(e.secrets, secrets...)
}

func (e *evidence) add(place, text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.found[place] = append(e.found[place], text)
}

func (e *evidence) addJSON(place string, object any) {
	data, err := json.Marshal(object)
	if err != nil {
		panic(err) // It was decoded from JSON.
	}
	e.add(place, string(data))
}

func (e *evidence) has(place, fragment string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(e.found[place], func(text string) bool { return strings.Contains(text, fragment) })
}

// follow keeps every version of a cluster's config and of its conditions in
// Rancher, since a message is soon overwritten, and notes its runs.
func (e *evidence) follow(t *testing.T, c *rig.Cluster) {
	t.Helper()
	workflow := c.WorkflowID()
	c.Observe(func(object *api.AKSClusterConfig) {
		e.addJSON("a config", object)
		if config, err := configs.Open(object); err == nil && config.Record.Attempt.RunID != "" {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.runs[config.Record.Attempt.RunID] = workflow
		}
	})
	stop, err := c.Env.Rancher.WatchManagement(c.Name, func(view standin.ManagementView) {
		e.addJSON("a Rancher object", view)
	})
	rig.Must(t, err)
	t.Cleanup(stop)
}

func (e *evidence) collectObjects(t *testing.T, env *rig.Env) {
	t.Helper()
	for kind, place := range map[schema.GroupVersionKind]string{
		{Version: "v1", Kind: "EventList"}:                                    "an Event",
		{Group: "management.cattle.io", Version: "v3", Kind: "ClusterList"}:   "a Rancher object",
		{Group: "provisioning.cattle.io", Version: "v1", Kind: "ClusterList"}: "a Rancher object",
	} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		rig.Must(t, env.Kube.List(t.Context(), &list))
		e.addJSON(place, &list)
	}
	var secrets corev1.SecretList
	rig.Must(t, env.Kube.List(t.Context(), &secrets, client.InNamespace(rig.Namespace)))
	for _, secret := range secrets.Items {
		if secret.Data["ca"] != nil {
			e.add("a CA Secret", fmt.Sprintf("%s", secret.Data))
		}
	}
}

// collectHistories takes events in protobuf's binary form, which holds each payload's JSON as it is.
func (e *evidence) collectHistories(t *testing.T, env *rig.Env) {
	t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	for run, workflow := range e.runs {
		for events := env.Temporal.Client.GetWorkflowHistory(t.Context(), workflow, run, false,
			enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			rig.Must(t, err)
			data, err := proto.Marshal(event)
			rig.Must(t, err)
			e.found["a history"] = append(e.found["a history"], string(data))
		}
	}
}
