//go:build image

package shipping

import (
	"crypto/x509"
	"errors"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestTheImageIsReproducibleAndRunsTheChartsCommands(t *testing.T) {
	rig.NeedServers(t)
	server := httptest.NewServer(registry.New(registry.Logger(slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo))))
	t.Cleanup(server.Close)
	repository := server.Listener.Addr().String() + "/aksflow"
	first, second := buildImage(t, "-push="+repository), buildImage(t)
	if read(t, first) != read(t, second) {
		t.Error("two builds of the same source differ")
	}

	tag, err := name.NewTag(repository + ":0.1.0")
	rig.Must(t, err)
	pulled, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	rig.Must(t, err)
	loaded, err := tarball.ImageFromPath(first, nil)
	rig.Must(t, errors.Join(err, validate.Image(pulled)))
	pulledID, pulledErr := pulled.ConfigName()
	if loadedID, err := loaded.ConfigName(); errors.Join(err, pulledErr) != nil || loadedID != pulledID {
		t.Errorf("the archive has %s (%v), and the registry %s (%v)", loadedID, err, pulledID, pulledErr)
	}
	files := unpack(t, pulled)
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(read(t, files+"/etc/ssl/certs/ca-certificates.crt"))) {
		t.Error("the image has no CA certificates")
	}
	rig.ExpectText(t, read(t, files+"/sbom.cdx.json"), "pkg:golang/go.temporal.io/sdk@v1.",
		"pkg:golang/github.com/aksflow/aksflow@0.1.0")

	if out, err := exec.CommandContext(t.Context(), "bwrap", "--unshare-user", "--ro-bind", "/", "/",
		"true").CombinedOutput(); err != nil {
		t.Skipf("the image was built, pushed and pulled, but not run, since bubblewrap does not work here: %v %s", err, out)
	}
	s := newSite(t, rig.Rancher215, "aksflow")
	s.contain = func(cmd *exec.Cmd, kubeconfig string) *exec.Cmd { return asPod(t, pulled, cmd, kubeconfig) }
	s.install("--set=policies.freeze=2001-01-01 in Europe/Berlin") // A worker without time zones would not start.
	s.createUpdateAndDelete(func(*rig.Cluster, string) {})
}

func buildImage(t *testing.T, args ...string) (archive string) {
	t.Helper()
	folder := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{
		"run", "./deploy/genimage", "-version=0.1.0", "-arch=" + runtime.GOARCH, "-out=" + folder,
	}, args...)...)
	cmd.Dir, cmd.Env = root, append(os.Environ(), "DOCKER_CONFIG="+folder)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(folder, "aksflow-image.tar")
}

func unpack(t *testing.T, image v1.Image) string {
	t.Helper()
	folder, content := t.TempDir(), mutate.Extract(image)
	defer content.Close()
	cmd := exec.CommandContext(t.Context(), "tar", "-x", "-C", folder)
	cmd.Stdin = content
	rig.Must(t, cmd.Run())
	return folder
}

// asPod runs a command in the image's file system, read-only and as its user, with a pod's service account.
func asPod(t *testing.T, image v1.Image, cmd *exec.Cmd, kubeconfig string) *exec.Cmd {
	t.Helper()
	config, configErr := image.ConfigFile()
	access, accessErr := clientcmd.BuildConfigFromFlags("", kubeconfig)
	rig.Must(t, errors.Join(configErr, accessErr))
	server, err := url.Parse(access.Host)
	files := unpack(t, image)
	account := files + "/var/run/secrets/kubernetes.io/serviceaccount/"
	rig.Must(t, errors.Join(err, os.Mkdir(files+"/proc", 0o755), os.MkdirAll(account, 0o755),
		os.WriteFile(account+"token", []byte(access.BearerToken), 0o644),
		os.WriteFile(account+"ca.crt", access.CAData, 0o644), os.WriteFile(account+"namespace", []byte("aksflow"), 0o644)))

	environ := slices.Concat(config.Config.Env, []string{
		"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port(),
	})
	for _, variable := range cmd.Env {
		if name, value, _ := strings.Cut(variable, "="); name == "AKSFLOW_AZURE_CA_FILE" {
			rig.Must(t, os.WriteFile(files+"/emulator.pem", []byte(read(t, value)), 0o644))
			environ = append(environ, name+"=/emulator.pem")
		} else if slices.Contains([]string{"AKSFLOW_AZURE_ENDPOINT", "TEMPORAL_ADDRESS", "TEMPORAL_NAMESPACE"}, name) {
			environ = append(environ, variable)
		}
	}
	uid, gid, _ := strings.Cut(config.Config.User, ":")
	rig.ExpectText(t, render(t).text, "runAsUser: "+uid)
	pod := exec.CommandContext(t.Context(), "bwrap", slices.Concat(
		[]string{
			"--unshare-user", "--uid", uid, "--gid", gid, "--cap-drop", "ALL", "--die-with-parent",
			"--ro-bind", files, "/", "--proc", "/proc",
		}, config.Config.Entrypoint, cmd.Args[1:])...)
	pod.Env = environ
	return pod
}
