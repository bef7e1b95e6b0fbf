package emulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Control returns a handler through which a person with curl steers the
// subscription. It asks for no credential, so serve it on loopback only.
// Bodies are JSON, and durations are strings such as "20s".
//
//	GET    /settings     the settings
//	POST   /settings     change those that the body names
//	GET    /faults       the faults in force, with their IDs and hits
//	POST   /faults       add a fault
//	DELETE /faults       remove all faults
//	DELETE /faults/{id}  remove one
//	GET    /journal      every request
//	GET    /writes       the writes
//	*      /portal/...   change a cluster: see [Subscription.portal]
func (sub *Subscription) Control() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /settings", sub.showSettings)
	mux.HandleFunc("POST /settings", sub.changeSettings)
	mux.HandleFunc("GET /faults", sub.showFaults)
	mux.HandleFunc("POST /faults", sub.addFault)
	mux.HandleFunc("DELETE /faults", sub.removeFaults)
	mux.HandleFunc("DELETE /faults/{id}", sub.removeFaults)
	mux.HandleFunc("GET /journal", func(w http.ResponseWriter, _ *http.Request) {
		show(w, append([]Entry{}, sub.Journal()...))
	})
	mux.HandleFunc("GET /writes", func(w http.ResponseWriter, _ *http.Request) {
		show(w, append([]Entry{}, sub.Writes()...))
	})
	mux.HandleFunc("/portal/{path...}", sub.portal)
	// Loopback alone does not keep out a page in the user's browser.
	return http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxRequestBytes))
}

// duration is a [time.Duration] that JSON spells as "20s".
type duration time.Duration

func (d duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

func (d *duration) UnmarshalJSON(data []byte) error {
	parsed, err := time.ParseDuration(string(bytes.Trim(data, `"`)))
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%s is not a duration such as "20s"`, data)
	}
	*d = duration(parsed)
	return nil
}

type settingsJSON struct {
	OperationTime  duration `json:"operationTime"`
	ClusterViewLag duration `json:"clusterViewLag"`
	Settings
}

func (s Settings) asJSON() settingsJSON {
	return settingsJSON{Settings: s, OperationTime: duration(s.OperationTime), ClusterViewLag: duration(s.ClusterViewLag)}
}

type faultJSON struct {
	Fault
	RetryAfter duration `json:"retryAfter,omitempty"`
}

type injectionJSON struct {
	ID   int `json:"id"`
	Hits int `json:"hits"`
	faultJSON
}

func (in *Injection) asJSON() injectionJSON {
	return injectionJSON{
		ID: in.id, Hits: in.Hits(), faultJSON: faultJSON{Fault: in.fault, RetryAfter: duration(in.fault.RetryAfter)},
	}
}

func (sub *Subscription) showSettings(w http.ResponseWriter, _ *http.Request) {
	sub.mu.Lock()
	settings := sub.settings.clone()
	sub.mu.Unlock()
	show(w, settings.asJSON())
}

func (sub *Subscription) changeSettings(w http.ResponseWriter, r *http.Request) {
	var changes object
	err := readStrictly(r.Body, &changes)
	if err == nil {
		sub.Configure(func(s *Settings) { err = s.change(changes) })
	}
	if err != nil {
		http.Error(w, "settings: "+err.Error(), http.StatusBadRequest)
		return
	}
	sub.showSettings(w, r)
}

// change replaces each setting that is named, or none if one is wrong.
func (s *Settings) change(changes object) error {
	fields, err := parseObject(encode(s.asJSON()))
	if err != nil {
		return err
	}
	for name, value := range changes {
		if _, known := fields[name]; !known {
			return fmt.Errorf("unknown field %q: want one of %v", name, slices.Sorted(maps.Keys(fields)))
		}
		fields[name] = value
	}
	var next settingsJSON
	if err := readStrictly(bytes.NewReader(encode(fields)), &next); err != nil {
		return err
	}
	if next.NodeQuota < 0 {
		return errors.New("nodeQuota is negative")
	}
	for _, v := range next.Versions {
		if err := v.validate(); err != nil {
			return fmt.Errorf("versions: %w", err)
		}
	}
	*s = next.Settings
	s.OperationTime, s.ClusterViewLag = time.Duration(next.OperationTime), time.Duration(next.ClusterViewLag)
	return nil
}

func (sub *Subscription) injections() []*Injection {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	return slices.Clone(sub.faults)
}

func (sub *Subscription) showFaults(w http.ResponseWriter, _ *http.Request) {
	faults := []injectionJSON{}
	for _, in := range sub.injections() {
		faults = append(faults, in.asJSON())
	}
	show(w, faults)
}

func (sub *Subscription) addFault(w http.ResponseWriter, r *http.Request) {
	var sent faultJSON
	err := readStrictly(r.Body, &sent)
	if err == nil {
		err = sent.validate()
	}
	if err != nil {
		http.Error(w, "fault: "+err.Error(), http.StatusBadRequest)
		return
	}
	sent.Fault.RetryAfter = time.Duration(sent.RetryAfter)
	show(w, sub.Inject(sent.Fault).asJSON())
}

func (sub *Subscription) removeFaults(w http.ResponseWriter, r *http.Request) {
	chosen := sub.injections()
	if id := r.PathValue("id"); id != "" {
		chosen = slices.DeleteFunc(chosen, func(in *Injection) bool { return strconv.Itoa(in.id) != id })
		if len(chosen) == 0 {
			http.Error(w, fmt.Sprintf("there is no fault with the ID %q", id), http.StatusNotFound)
			return
		}
	}
	for _, in := range chosen {
		in.Remove()
	}
	sub.showFaults(w, r)
}

func readStrictly[T any](body io.Reader, into *T) error {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("read the JSON body: %w", err)
	}
	if decoder.More() {
		return errors.New("the body holds more than one JSON value")
	}
	return nil
}

func show[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // The client may be gone.
}
