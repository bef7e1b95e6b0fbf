package faults_test

import (
	"net/url"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// sandboxes limits how many private ones are alive, since each has servers of its own.
var sandboxes = make(chan struct{}, 3)

// waitForRoom marks the test as parallel, and returns once it may start a sandbox.
func waitForRoom(t *testing.T) {
	t.Helper()
	rig.NeedServers(t)
	t.Parallel()
	sandboxes <- struct{}{}
	t.Cleanup(func() { <-sandboxes })
}

// site is a private sandbox for real processes. They reach Kubernetes and
// Temporal through relays, so that the test can take either away from them alone.
type site struct {
	*rig.Env
	toKubernetes, toTemporal *relay

	t       *testing.T
	environ []string
	// database is Temporal's file, if it has one.
	database string
}

func newSite(t *testing.T, profile rig.Profile) *site {
	t.Helper()
	waitForRoom(t)
	return connect(t, rig.Private(t, busy(profile)))
}

// newFragileSite is newSite with a Temporal that the test may kill.
// With a database, that can also be restarted, and is slower.
func newFragileSite(t *testing.T, profile rig.Profile, database string) *site {
	t.Helper()
	waitForRoom(t)
	options := busy(profile)
	options.Temporal.DatabaseFile = database
	s := connect(t, rig.Isolated(t, options))
	s.database = database
	return s
}

// busy returns a profile's sandbox for dozens of clusters that are busy at once.
func busy(profile rig.Profile) sandbox.Options {
	options := profile.Options()
	if options.Rancher != nil {
		options.Rancher.Relook = 2 * time.Second
	}
	return options
}

// connect puts the relays in front of a sandbox.
func connect(t *testing.T, env *rig.Env) *site {
	t.Helper()
	s := &site{Env: env, t: t}
	kubeconfig, err := clientcmd.LoadFromFile(s.Kubernetes.Kubeconfig)
	rig.Must(t, err)
	cluster := kubeconfig.Clusters[kubeconfig.Contexts[kubeconfig.CurrentContext].Cluster]
	server, err := url.Parse(cluster.Server)
	rig.Must(t, err)
	s.toKubernetes, s.toTemporal = newRelay(t, server.Host), newRelay(t, s.Temporal.Address)
	cluster.Server = "https://" + s.toKubernetes.address()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	rig.Must(t, clientcmd.WriteToFile(*kubeconfig, path))
	s.environ = append(s.Environ(), "KUBECONFIG="+path, "TEMPORAL_ADDRESS="+s.toTemporal.address())
	return s
}

func newDatabase(t *testing.T) string {
	t.Helper()
	return filepath.Join(t.TempDir(), "temporal.db")
}

func (s *site) starter(flags ...string) *rig.Process {
	s.t.Helper()
	return s.spawn("starter", "Starter started", flags)
}

func (s *site) worker(flags ...string) *rig.Process {
	s.t.Helper()
	return s.spawn("worker", "Worker started", flags)
}

func (s *site) spawn(command, ready string, flags []string) *rig.Process {
	s.t.Helper()
	process := rig.Spawn(s.t, s.environ, append([]string{command}, flags...)...)
	process.WaitOutput(ready)
	return process
}

// shutDown checks that the processes are still alive, and that they end cleanly when asked.
func (s *site) shutDown(processes ...*rig.Process) {
	s.t.Helper()
	for _, process := range processes {
		rig.Must(s.t, process.Cmd.Process.Signal(syscall.SIGTERM))
	}
	for _, process := range processes {
		if code := process.Wait(); code != 0 {
			s.t.Errorf("aksflow %s exited with %d after SIGTERM, want 0", process.Cmd.Args[1], code)
		}
	}
}

func (s *site) killTemporal() {
	s.t.Helper()
	s.toTemporal.cut()
	rig.Must(s.t, s.Temporal.Stop())
}

// restartTemporal starts a server on the database of the one that was killed.
func (s *site) restartTemporal() {
	s.t.Helper()
	server, err := devserver.StartTemporal(s.t.Context(), devserver.TemporalOptions{DatabaseFile: s.database})
	rig.Must(s.t, err)
	// Registered after the database's folder, so that it runs before that is removed.
	s.t.Cleanup(func() { rig.Must(s.t, server.Stop()) })
	s.Temporal = server
	s.toTemporal.redirect(server.Address)
	s.toTemporal.mend()
}

// replaceTemporal starts a server that knows nothing of the one that was killed.
func (s *site) replaceTemporal() {
	s.t.Helper()
	s.database = newDatabase(s.t)
	s.restartTemporal()
}
