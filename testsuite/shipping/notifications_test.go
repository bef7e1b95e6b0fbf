package shipping

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"go.temporal.io/api/enums/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// secretPath is the part of a receiver's address that lets anybody post to it.
const secretPath = "/T0/s3cr3t"

// routeNotifications fills the file that the chart's Secret becomes.
func (s *site) routeNotifications() *rig.Receiver {
	s.t.Helper()
	receiver, folder := rig.NewReceiver(s.t), filepath.Join(s.files, "notifications")
	rig.Must(s.t, os.Mkdir(folder, 0o700))
	rig.Must(s.t, os.WriteFile(filepath.Join(folder, "routes.yaml"), fmt.Appendf(nil, `routes:
  - {name: chat, type: slack, url: "%[1]s/chat", events: [failed]}
  - {name: prod, type: webhook, url: "%[1]s/prod", selector: env=prod}
  - {name: audit, type: webhook, url: "%[1]s/audit", events: [all]}
`, receiver.URL+secretPath), 0o600))
	return receiver
}

// expectNotifications takes a cluster through each kind of event, at first with the receiver down.
func (s *site) expectNotifications(receiver *rig.Receiver) {
	t, c := s.t, s.env.ActiveCluster(s.t, rig.Created)
	const prod, audit = secretPath + "/prod", secretPath + "/audit"
	receiver.Wait(t, audit, `"io.aksflow.finished"`, c.Spec.ClusterName)
	c.Label("env", "prod")
	receiver.Down.Store(true)

	quota := c.Sub.Inject(emulator.Fault{
		Effect: emulator.Refuse, Kind: emulator.PutPool, Status: http.StatusBadRequest,
		Code: "QuotaExceeded", Message: "<!channel> *no* room",
	})
	c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").Count = new(int64(3)) })
	rig.Eventually(t, func() error { return rig.Unless(c.Attempt().Blocks > 1, "there has been no automatic try") })
	quota.Remove()
	c.Annotate(api.AnnotationRetry, "1")
	c.WaitSettled()
	if receiver.Refused() == 0 {
		t.Fatal("nothing was sent while the receiver was down")
	}
	receiver.Down.Store(false)

	failed := receiver.Wait(t, prod, `"io.aksflow.failed"`, `"cluster":"`+c.Spec.ClusterName, "QuotaExceeded",
		`"next":"aksflow status `)
	recovered := receiver.Wait(t, prod, `"io.aksflow.recovered"`, `"field":"count","from":"2","to":"3"`, `"requestIds":["`)
	receiver.Wait(t, audit, `"io.aksflow.run"`, "QuotaExceeded")
	if chat := receiver.Wait(t, secretPath+"/chat", c.Spec.ClusterName, "QuotaExceeded"); strings.Contains(chat,
		`\u003c!channel`) {
		t.Errorf("Azure's error can call a whole channel: %s", chat)
	}
	if all := receiver.Got(prod); len(all) != 2 {
		t.Errorf("a blocked cluster that recovered sent %q", all)
	}
	for _, body := range []string{failed, recovered} {
		var event struct{ ID string }
		rig.Must(t, json.Unmarshal([]byte(body), &event))
		s.expectNoAddress(receiver, "notify."+event.ID)
	}
	s.expectNoAddress(receiver, "notify.chat.chat")

	s.env.StartRollout(t, "tags", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{Tags: map[string]*string{"team": new("shop")}},
		Stages: []v1alpha1.Stage{{Name: "prod", Selector: rig.Selecting("env", "prod")}},
	})
	receiver.Wait(t, prod, `"io.aksflow.rollout"`, "Stage prod has begun")
	receiver.Wait(t, prod, `"io.aksflow.finished"`, `"rollout":"tags"`)
	receiver.Wait(t, audit, `"io.aksflow.rollout"`, "Completed with 1 of 1")

	c.Reread()
	c.Annotate(api.AnnotationApproval, "required")
	hold := c.Hold(emulator.DeletePool, "np2")
	c.Edit(func(spec *api.Spec) { rig.DropPool(spec, "np2") })
	receiver.Wait(t, prod, `"io.aksflow.needs-approval"`, `"next":"aksflow approve `)
	s.env.Paste(t, "aksflow approve --yes --reason CHG-7 "+c.Name)
	c.WaitHit(hold)
	rig.Must(t, s.env.Temporal.Client.TerminateWorkflow(t.Context(), c.WorkflowID(), "", "by a test"))
	receiver.Wait(t, prod, `"io.aksflow.failed"`, "terminated",
		`"approver":{"name":"admin","verified":false},"reason":"CHG-7"`)
	hold.Remove()
	c.Delete()
	receiver.Wait(t, audit, `"io.aksflow.needs-approval"`, "to be deleted")
	c.Annotate(api.AnnotationWindow, "0 0 29 2 * for 1m in UTC")
	c.WaitMessage("to be deleted")
	s.env.Paste(t, "aksflow approve --yes "+c.Name)
	receiver.Wait(t, audit, `"io.aksflow.deletion-held"`, "the maintenance window opens")
	s.env.Paste(t, "aksflow approve --yes --now "+c.Name)
	receiver.Wait(t, audit, "The cluster has been deleted", c.Spec.ClusterName)
}

func (s *site) expectNoAddress(receiver *rig.Receiver, workflowID string) {
	s.t.Helper()
	all := s.worker.Output()
	for events := s.env.Temporal.Client.GetWorkflowHistory(s.t.Context(), workflowID, "", false,
		enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		rig.Must(s.t, err)
		all += event.String()
	}
	rig.ExpectText(s.t, all, "the receiver answered 503")
	if strings.Contains(all, secretPath) || strings.Contains(all, receiver.Listener.Addr().String()) {
		s.t.Errorf("the receiver's address is in the log or in the history of %s", workflowID)
	}
}
