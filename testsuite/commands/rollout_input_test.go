package commands

import (
	"fmt"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func (s *staged) rolloutFile(change string) string {
	return fmt.Sprintf(`apiVersion: aksflow.io/v1alpha1
kind: Rollout
metadata: {name: %s, namespace: %s}
spec:
  selector: {matchLabels: {test: %s}}
  change: %s
  stages:
    - {name: all, soak: 1d, maxParallel: 2, maxFailures: 10%%}
`, s.name, rig.Namespace, s.clusters[0].Name, change)
}

const numbersAsTags = `settings: {pools: {np2: {tags: {code: 0470, release: 1.10}}}}`

func TestARolloutsFileMeansWhatWasTyped(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	s.piping(s.rolloutFile(`{kubernetesVersoin: 1.30}`)).run(exitError, "rollout", "start", "-f", "-").
		has("stdin:6:12", `did you mean "kubernetesVersion"`)

	s.piping(s.rolloutFile(`{kubernetesVersion: 1.30, tags: {code: 007, old: null}, `+numbersAsTags+`}`)).
		run(0, "rollout", "start", "-f", "-", "--yes").has("a soak of 24h")

	s.reaches(v1alpha1.Waiting, "must stay healthy")
	rig.ExpectText(t, inAzure(s.clusters[0]), `"code":"0470"`, `"release":"1.10"`, `"code":"007"`, `"1.30.14"`)
	saved := s.rollout(0, "status", "-o", "yaml").stdout
	s.piping(saved).run(0, "rollout", "start", s.name+"-again", "-f", "-", "--dry-run")
}

func TestARolloutDoesNotStartWithTextThatKubectlHasReadAsANumber(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)

	s.Paste(t, "sed s/1d/24h/ <<EOF | kubectl create -f -\n"+s.rolloutFile("{"+numbersAsTags+"}")+"EOF")

	s.reaches(v1alpha1.Halted, "pools.np2.tags.code")
	s.rollout(exitFailed, "approve", "--steps", "--yes").has("cannot start", "quotes")
	s.clusters[0].ExpectWrites()
}

func TestARolloutMakesAPoolASpotPool(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)

	s.rollout(0, "start", "--pool", "np2", "--spot", "--policy", "rotation=allow", "--soak", "1d", "--stage", "all:",
		"--yes")

	s.reaches(v1alpha1.Waiting, "must stay healthy")
	rig.ExpectText(t, inAzure(s.clusters[0]), `"scaleSetPriority":"Spot"`)
}

func TestApprovingStepsEndsAtAPausedMember(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	c := s.clusters[0]
	c.Annotate(api.AnnotationPaused, "true")
	s.rollout(0, "start", "--kubernetes", "1.30", "--stage", "all:", "--yes")

	approving := rig.Spawn(t, s.environ, "rollout", "approve", s.name, "--steps", "--yes")

	approving.WaitOutput("aksflow resume " + c.Name)
	expectExit(t, approving, exitFailed)
}
