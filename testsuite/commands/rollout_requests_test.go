package commands

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// A request to a rollout is about what its author saw, and does nothing to something later.

// rolloutForm is a question of the fleet's page that somebody has left open.
type rolloutForm struct {
	t             *testing.T
	address, text string
	fields        url.Values
}

var hiddenRolloutField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)

// openForm serves the page, and opens the question of an action on the rollout.
func (s *staged) openForm(action string) *rolloutForm {
	s.t.Helper()
	ui := rig.Spawn(s.t, s.environ, "ui")
	ui.WaitOutput("Ctrl-C")
	root := regexp.MustCompile(`http://\S+`).FindString(ui.Output())
	f := &rolloutForm{t: s.t, address: root + "rollouts/" + rig.Namespace + "/" + s.name + "/" + action}
	rig.Eventually(s.t, func() error {
		f.text = f.send(http.MethodGet)
		return rig.Unless(hiddenRolloutField.MatchString(f.text), "the page has no form: %s", f.text)
	})
	f.fields = url.Values{}
	for _, field := range hiddenRolloutField.FindAllStringSubmatch(f.text, -1) {
		f.fields.Set(field[1], field[2])
	}
	return f
}

func (f *rolloutForm) send(method string) string {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.address, strings.NewReader(f.fields.Encode()))
	rig.Must(f.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	answer, err := http.DefaultClient.Do(request)
	rig.Must(f.t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	rig.Must(f.t, err)
	return html.UnescapeString(string(body))
}

// expectRefusal confirms the form, and checks that the annotation stays unset.
func (s *staged) expectRefusal(f *rolloutForm, annotation string) {
	s.t.Helper()
	answer := f.send(http.MethodPost)
	if value := s.Rollout(s.t, s.name).Annotations[annotation]; value != "" {
		s.t.Fatalf("the form that was left open has set %s to %q", annotation, value)
	}
	rig.ExpectText(s.t, answer, "Nothing was changed")
}

func failDrain(c *rig.Cluster, message string) {
	c.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.PutPool, Pool: "np2", Times: 1,
		Code: "UpgradeFailed", Message: message,
	})
}

// haltedInADrain returns a rollout whose one member could not upgrade a pool. It soaks once that is cured.
func haltedInADrain(t *testing.T) (*staged, *rig.Cluster) {
	t.Helper()
	s := newStaged(t, rig.Plain, 1)
	failDrain(s.clusters[0], "The first failure.")
	s.rollout(0, "start", "--kubernetes", "1.30", "--stage", "env=prod", "--soak", "24h", "--yes")
	s.reaches(v1alpha1.Halted, "The first failure")
	return s, s.clusters[0]
}

// failAnew has a colleague retry the member, in vain.
func (s *staged) failAnew(c *rig.Cluster) {
	s.t.Helper()
	failDrain(c, "A later failure.")
	c.Annotate(api.AnnotationRetry, "a colleague's")
	s.reaches(v1alpha1.Halted, "A later failure")
	c.Forget()
}

func TestASkipLeftOpenDoesNotSkipAMemberThatIsDoneByThen(t *testing.T) {
	s, c := haltedInADrain(t)
	skip := s.openForm("skip?target=" + c.Name)
	c.Annotate(api.AnnotationRetry, "a colleague's")
	s.reaches(v1alpha1.Waiting, "must stay healthy")
	s.expectRefusal(skip, v1alpha1.AnnotationSkip)
}

func TestARolloutsRetryOnThePageShowsWhatWouldDrainAndIsAboutThatFailure(t *testing.T) {
	s, c := haltedInADrain(t)
	retry := s.openForm("retry")
	rig.ExpectText(t, strings.ToLower(retry.text), "drain and upgrade node pool [np2] again")
	s.failAnew(c)
	s.expectRefusal(retry, v1alpha1.AnnotationRetry)

	s.openForm("retry").send(http.MethodPost)
	s.reaches(v1alpha1.Waiting, "must stay healthy")
	c.ExpectWrites("PutPool np2")
}

func TestARolloutsRetryOnATerminalAsksBeforeItDrainsAndIsAboutThatFailure(t *testing.T) {
	s, c := haltedInADrain(t)
	tty := s.onTerminal("rollout", "retry", s.name, "-n", rig.Namespace)
	tty.await("drain and upgrade node pool [np2] again")
	tty.await("[y/N]")
	s.failAnew(c)
	tty.press("y\n")
	tty.await("has changed since it was shown")
	tty.expectExit(exitError)
	c.ExpectWrites()

	// A script is told, and not asked.
	s.rollout(0, "retry").has("drain and upgrade node pool [np2] again", "tries again")
	s.reaches(v1alpha1.Waiting, "must stay healthy")
}

func TestARetryThatWaitsForAResumeIsNotSpentOnALaterFailure(t *testing.T) {
	s, c := haltedInADrain(t)
	s.rollout(0, "pause")
	s.rollout(0, "retry")
	s.failAnew(c)
	s.rollout(0, "resume")
	rig.Eventually(t, func() error {
		r := s.Rollout(t, s.name)
		return rig.Unless(rollout.NeedsPerson(r) || r.Status.Done > 0, "the rollout is at: %s", r.Status.Message)
	})
	c.ExpectWrites()
}

func TestAnUndoNamesEachSafeguardThatItLoosens(t *testing.T) {
	s := newStaged(t, rig.Rancher215, 1)
	s.rollout(0, "start", "--tag", "quarter=1", "--policy", "deletion=protect", "--policy", "approval=required",
		"--stage", "env=prod", "--yes")
	s.reaches(v1alpha1.Completed, "1 of 1")
	s.rollout(0, "undo", "--dry-run").has("update tags",
		"loosens the safeguard deletion, from protect to delete", "loosens the safeguard approval, from required to none")
}

func TestAnUndoLeftAtItsQuestionShowsTheMembersThatWereEditedMeanwhile(t *testing.T) {
	s := newStaged(t, rig.Plain, 2)
	prod := s.clusters[1]
	s.rollout(0, "start", "--policy", "deletion=protect", "--stage", "env=dev", "--stage", "env=prod", "--approval",
		"--soak", "24h", "--yes")
	s.reaches(v1alpha1.Waiting, "Stage prod needs approval")
	tty := s.onTerminal("rollout", "undo", s.name, "-n", rig.Namespace)
	tty.await("[y/N]")
	s.rollout(0, "approve")
	s.reaches(v1alpha1.Waiting, "Stage prod must stay healthy")

	tty.press("y\n")
	tty.await(prod.Spec.ClusterName)
	tty.press("n\n")
	tty.await("nothing was started")
	tty.expectExit(exitError)
	s.run(exitError, "rollout", "status", s.name+"-undo", "-n", rig.Namespace).has("there is no rollout")
}

func TestAStartLeftAtItsQuestionShowsAClusterThatHasJoinedMeanwhile(t *testing.T) {
	s := newStaged(t, rig.Plain, 2)
	late := s.clusters[0]
	tty := s.onTerminal("rollout", "start", s.name, "-n", rig.Namespace, "-l", s.selector, "--tag", "quarter=1",
		"--stage", "env=prod", "--approval")
	tty.await("[y/N]")
	late.Label("env", "prod")

	tty.press("y\n")
	tty.await(late.Spec.ClusterName)
	tty.press("y\n")
	tty.expectExit(0)
	if r := s.reaches(v1alpha1.Waiting, "needs approval"); r.Status.Total != 2 {
		t.Errorf("the rollout has %d members", r.Status.Total)
	}
}

// The rollout waits for another, so its status cannot take note of the first approval before the second comes.
func TestStagesThatAreApprovedAheadKeepTheirOwnApprovers(t *testing.T) {
	s := newStaged(t, rig.Plain, 2)
	start := []string{"--tag", "quarter=1", "--approval", "--stage", "env=dev", "--stage", "env=prod", "--yes"}
	earlier := *s
	earlier.name += "-earlier"
	earlier.rollout(0, "start", start...)
	earlier.reaches(v1alpha1.Waiting, "needs approval")
	s.rollout(0, "start", start...)
	s.reaches(v1alpha1.Waiting, "starts later")

	var want []v1alpha1.StageApproval
	for _, stage := range []string{"dev", "prod"} {
		account := s.name + "-" + stage
		s.Paste(t, "kubectl create serviceaccount "+account+" && kubectl create clusterrolebinding "+account+
			" --clusterrole=cluster-admin --serviceaccount=default:"+account)
		kubeconfig, err := s.Kubernetes.ServiceAccountKubeconfig(t.Context(), "default", account)
		rig.Must(t, err)
		s.with("KUBECONFIG="+kubeconfig).run(0, "rollout", "approve", s.name, stage, "--reason", "CHG-"+stage)
		want = append(want, v1alpha1.StageApproval{By: "system:serviceaccount:default:" + account, Reason: "CHG-" + stage})
	}
	earlier.rollout(0, "abort")
	s.reaches(v1alpha1.Completed, "2 of 2")

	var got []v1alpha1.StageApproval
	for _, stage := range decode[v1alpha1.Rollout](s.rollout(0, "status", "-o", "json")).Status.Stages {
		got = append(got, *stage.Approval)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the approvals are %+v, want %+v", got, want)
	}
}
