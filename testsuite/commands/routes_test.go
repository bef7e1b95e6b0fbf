package commands

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestDoctorNamesARouteThatIsDead(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Plain.Options())
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/s3cr3t/chat" {
			http.Error(w, "invalid_payload", http.StatusBadRequest)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer receiver.Close()
	routes := filepath.Join(t.TempDir(), "routes.yaml")
	rig.Must(t, os.WriteFile(routes, fmt.Appendf(nil, `routes:
  - {name: chat, type: slack, url: "%[1]s/s3cr3t/chat"}
  - {name: audit, type: webhook, url: "%[1]s/s3cr3t/audit"}
`, receiver.URL), 0o600))
	e.Operate(t, rig.Operator{Notifications: routes})
	e.ActiveCluster(t, rig.Created)
	rig.Eventually(t, func() error {
		output, _ := rig.Command(t, e.Environ(), "doctor").Output() // It fails once it has found a problem.
		said := string(output)
		return rig.Unless(strings.Contains(said, "route chat: the receiver answered 400 Bad Request (invalid_payload)") &&
			strings.Contains(said, "route audit: the receiver answered 404") && !strings.Contains(said, "s3cr3t"),
			"doctor says:\n%s", said)
	})
}
