package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"go.temporal.io/sdk/temporal"

	"github.com/aksflow/aksflow/internal/record"
)

const hostile = "<!channel> <http://evil.test|bank> *bold* [link](http://evil.test) =cmd() &amp;"

func routesFile(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "routes.yaml")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestRoutesChooseByLabelsAndKind(t *testing.T) {
	t.Parallel()
	s := &Sender{File: routesFile(t, "\ufeff"+strings.ReplaceAll(`routes:
- {name: usual, type: Slack, url: "https://h.test/1"}
- {name: prod, type: teams, url: "https://h.test/2", selector: env=prod, events: [failed, finished]}
- {name: audit, type: webhook, url: "https://h.test/3", events: [all]}
`, "\n", "\r\n"))}
	for _, c := range []struct {
		kind      Kind
		env, want string
	}{
		{record.Failed, "prod", "usual prod audit"},
		{record.Failed, "dev", "usual audit"},
		{record.Recovered, "prod", "usual prod audit"},
		{Rollout, "prod", "usual audit"},
		{record.Routine, "prod", "audit"},
	} {
		if got, err := s.chooseRoutes(Event{Kind: c.kind, Labels: map[string]string{"env": c.env}}); strings.Join(got,
			" ") != c.want || err != nil {
			t.Errorf("%s in %s goes to %q (%v), want %s", c.kind, c.env, got, err, c.want)
		}
	}
}

func TestAMistakeInTheFileIsNamedWithoutTheAddress(t *testing.T) {
	t.Parallel()
	const address = "https://h.test/s3cr3t"
	for content, want := range map[string]string{
		`routes: [{name: a, type: "` + address + `"}]`:                              "its type must be",
		`routes: [{name: "` + address + `"}]`:                                       "it needs a name",
		`routes: [{name: a, type: slack, url: "h.test/s3cr3t"}]`:                    "its url must be",
		`routes: [{name: a, type: slack, "url ` + address + `": x}]`:                "unknown field",
		`routes: [{name: a, type: slack, url: "` + address + `", events: [broke]}]`: `no event "broke"`,
		`routes: [{name: a, type: slack, url: "` + address + `", selector: "=="}]`:  "its selector",
		`routes: [&a {name: a, type: slack, url: "` + address +
			`"}, *a]`: "route 2: an earlier route",
		`routes: [{name: a, type: slack, url: "` + address + `"}]` + strings.Repeat(" ", maxFile): "over 1 MiB",
	} {
		if got := fmt.Sprint(CheckFile(routesFile(t, content))); !strings.Contains(got, want) ||
			strings.Contains(got, "s3cr3t") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// receive has a route of that type send to a handler.
func receive(t *testing.T, kind string, handle http.HandlerFunc) *Sender {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return &Sender{File: routesFile(t, fmt.Sprintf(`routes: [{name: r, type: %s, url: "%s/s3cr3t", authorization: Bearer t0ken}]`, kind, server.URL))}
}

// flood returns what a chat gets for a fleet that does everything at once, with the longest and worst of texts.
func flood(t *testing.T, kind string) []byte {
	t.Helper()
	d := Digest{Route: "r"}
	for i := range 200 * len(kinds) {
		d.Add(Event{
			Kind: kinds[len(kinds)-1-i/200], Config: "c-1", Cluster: strings.Repeat("<", 63),
			Message: hostile + strings.Repeat("<", 900),
			Next:    "aksflow status c-1",
		})
	}
	bodies := make(chan []byte, 1)
	s := receive(t, kind, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	})
	if err := s.postToChat(t.Context(), d); err != nil {
		t.Fatal(err)
	}
	return <-bodies
}

func TestSlackGetsPlainTextWithinItsLimits(t *testing.T) {
	t.Parallel()
	var m slackMessage
	if err := json.Unmarshal(flood(t, slack), &m); err != nil || len(m.Blocks) != maxDescribed+len(kinds) ||
		strings.ContainsAny(m.Text, "<>") {
		t.Fatalf("got %+v (%v)", m, err)
	}
	for i, block := range m.Blocks {
		if text := block.Text.Text; block.Text.Type != "plain_text" || strings.ContainsAny(text, "<>") ||
			utf8.RuneCountInString(text) > 3000 {
			t.Errorf("block %d is %+v", i, block)
		}
	}
	if first, last := m.Blocks[0].Text.Text, m.Blocks[len(m.Blocks)-1].Text.Text; !strings.Contains(first,
		"(c-1): failed\n&lt;!channel&gt;") || !strings.HasPrefix(last, "195 more: failed") {
		t.Errorf("failures do not come first, or are not all counted: %s\n%s", first, last)
	}
}

func TestTeamsGetsNoMarkdownAndAtMost28KB(t *testing.T) {
	t.Parallel()
	var m teamsMessage
	body := flood(t, teams)
	if err := json.Unmarshal(body, &m); err != nil || len(body) > 28_000 || bytes.Contains(body, []byte(`"TextBlock"`)) {
		t.Fatalf("got %d bytes (%v): %s", len(body), err, body)
	}
	if run := m.Attachments[0].Content.Body[1].Inlines[0]; run.Type != "TextRun" ||
		!strings.HasPrefix(run.Text, hostile) {
		t.Errorf("the reason is %+v", run)
	}
}

func TestAWebhookGetsACloudEventWithItsRun(t *testing.T) {
	t.Parallel()
	got := make(chan string, 1)
	s := receive(t, webhook, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- r.Header.Get("Content-Type") + "\n" + r.Header.Get("Authorization") + "\n" + string(body)
	})
	s.ReadRun = func(context.Context, Event) (json.RawMessage, error) { return []byte(`{"outcome":"refused"}`), nil }
	if err := s.deliver(t.Context(), "r", Event{
		ID: "1", Kind: record.Failed, Time: time.Unix(0, 0).UTC(), Namespace: "ns", Config: "c-1",
	}); err != nil {
		t.Fatal(err)
	}
	const want = "application/cloudevents+json; charset=utf-8\nBearer t0ken\n" +
		`{"specversion":"1.0","id":"1","source":"/aksflow/namespaces/ns","type":"io.aksflow.failed","subject":"c-1","time":"1970-01-01T00:00:00Z","datacontenttype":"application/json",` +
		`"data":{"id":"1","kind":"failed","time":"1970-01-01T00:00:00Z","namespace":"ns","config":"c-1","message":"","next":"","run":{"outcome":"refused"}}}`
	if got := <-got; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAFailedRequestIsTriedAgainAndNamesNoAddress(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		handle http.HandlerFunc
		delay  time.Duration
	}{
		"route r: the receiver answered 429 Too Many Requests": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", "90")
			http.Error(w, r.URL.Path, http.StatusTooManyRequests)
		}, 90 * time.Second},
		"route r: the receiver answered 302 Found": {handle: func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/login", http.StatusFound)
		}},
		"route r: the connection to the receiver failed": {
			handle: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		},
	} {
		err := receive(t, slack, c.handle).postToChat(t.Context(), Digest{Route: "r"})
		if got, ok := errors.AsType[*temporal.ApplicationError](err); !ok || got.Message() != want || got.NonRetryable() ||
			got.NextRetryDelay() != c.delay || got.Unwrap() != nil {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAMessageThatIsRefusedIsDroppedWithItsCause(t *testing.T) {
	t.Parallel()
	for cause, status := range map[string]int{"invalid_payload": 400, "action_prohibited": 403} {
		err := receive(t, slack, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, cause, status) }).
			postToChat(t.Context(), Digest{Route: "r"})
		if got, ok := errors.AsType[*temporal.ApplicationError](err); !ok || !got.NonRetryable() ||
			!strings.Contains(got.Message(), cause) {
			t.Errorf("%d %s gives %v", status, cause, err)
		}
	}
}

func TestAReceiverThatAsksForRestGetsNoFurtherRequest(t *testing.T) {
	t.Parallel()
	for status, retryAfter := range map[int]string{
		http.StatusGone: "", http.StatusTooManyRequests: time.Now().Add(time.Hour).UTC().Format(http.TimeFormat),
	} {
		var requests atomic.Int32
		s := receive(t, slack, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(status)
		})
		for range 2 {
			if err := s.postToChat(t.Context(), Digest{Route: "r"}); !strings.Contains(fmt.Sprint(err), fmt.Sprint(status)) {
				t.Errorf("the status %d gives %v", status, err)
			}
		}
		s.File = receive(t, slack, func(http.ResponseWriter, *http.Request) {}).File
		if err := s.postToChat(t.Context(), Digest{Route: "r"}); err != nil || requests.Load() != 1 {
			t.Errorf("after %d there were %d requests, and a new address gives %v", status, requests.Load(), err)
		}
	}
}
