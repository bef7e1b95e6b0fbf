package devserver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// These tests change the environment, so they cannot run in parallel.

// fakeMicromamba journals its arguments and installs a helm, leaving it unfinished
// if a file named "broken" lies beside it.
const fakeMicromamba = `#!/bin/sh
here=$(dirname "$0")
echo "$@" >>"$here/calls"
mkdir -p "$5/bin" && echo '#!/bin/sh' >"$5/bin/helm" && chmod +x "$5/bin/helm"
if [ -e "$here/broken" ]; then echo 'disk full'; exit 1; fi
`

// bareMachine leaves only a few shell tools on PATH, and an empty cache.
// It returns the one folder on PATH.
func bareMachine(t *testing.T) string {
	t.Helper()
	bin := t.TempDir()
	for _, tool := range []string{"chmod", "dirname", "mkdir", "mv", "readlink", "rm", "sleep"} {
		must(t, os.Symlink(lookPath(t, tool), filepath.Join(bin, tool)))
	}
	t.Setenv("PATH", bin)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("KUBEBUILDER_ASSETS", "")
	return bin
}

func writeProgram(t *testing.T, dir, name, script string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(script), 0o700))
	return path
}

func TestFindPrefersKubebuilderAssetsThenPath(t *testing.T) {
	bin, assets := bareMachine(t), t.TempDir()
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	writeProgram(t, bin, "etcd", "")
	for name, want := range map[string]string{
		"etcd":     writeProgram(t, assets, "etcd", ""),
		"temporal": writeProgram(t, bin, "temporal", ""),
	} {
		if got, err := Find(t.Context(), name, nil); got != want {
			t.Errorf("Find(%s) = %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestFindInstallsOnceForManyCallers(t *testing.T) {
	bin := bareMachine(t)
	writeProgram(t, bin, "micromamba", fakeMicromamba)

	var callers sync.WaitGroup
	said := make([]bytes.Buffer, 8)
	for i := range said {
		callers.Go(func() {
			if path, err := Find(t.Context(), "helm", &said[i]); err != nil || !isProgram(path) {
				t.Errorf("Find = %q, %v; want a program", path, err)
			}
		})
	}
	callers.Wait()

	calls, err := os.ReadFile(filepath.Join(bin, "calls"))
	must(t, err)
	if bytes.Count(calls, []byte("\n")) != 1 ||
		!bytes.HasSuffix(calls, []byte("--override-channels --channel conda-forge kubernetes-helm\n")) {
		t.Errorf("micromamba's calls:\n%s\nwant one, for kubernetes-helm from conda-forge only", calls)
	}
	var all string
	for i := range said {
		all += said[i].String()
	}
	if strings.Count(all, "Installing helm from conda-forge") != 1 {
		t.Errorf("progress = %q, want the installation announced once", all)
	}
}

func TestFindDoesNotTrustAFailedInstallation(t *testing.T) {
	bin := bareMachine(t)
	writeProgram(t, bin, "micromamba", fakeMicromamba)
	broken := writeProgram(t, bin, "broken", "")
	for range 2 {
		_, err := Find(t.Context(), "helm", nil)
		wantError(t, err, "disk full")
	}
	must(t, os.Remove(broken))
	_, err := Find(t.Context(), "helm", nil)
	must(t, err)
}

func TestFindSaysWhatIsMissing(t *testing.T) {
	bareMachine(t)
	_, err := Find(t.Context(), "helm", nil)
	wantError(t, err, `helm is not on PATH and could not be installed: exec: "micromamba"`)
	_, err = Find(t.Context(), "vi", nil)
	wantError(t, err, `no program named "vi"`)
}

// releases answers the download requests in memory.
type releases struct {
	archive []byte // nil when offline
	// altered has the checksum of Temporal's archive be another's.
	altered   bool
	downloads int
}

func (r *releases) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	switch {
	case r.archive == nil:
		return nil, errors.New("offline")
	case strings.HasSuffix(req.URL.Path, ".tar.gz"):
		r.downloads++
		w.Body.Write(r.archive)
	case strings.HasSuffix(req.URL.Path, "/v1.7.3/checksums.txt"):
		fmt.Fprintf(w, "%x  temporal_cli_1.7.3_%s_%s.tar.gz\n",
			sha256.Sum256(r.archive[map[bool]int{true: 1}[r.altered]:]), runtime.GOOS, runtime.GOARCH)
	case strings.HasSuffix(req.URL.Path, ".yaml"):
		fmt.Fprintf(w, `releases: {v%[1]s.0: {envtest-v%[1]s.0-%s-%s.tar.gz: {hash: "%x", selfLink: "http://127.0.0.1/a.tar.gz"}}}`,
			kubernetesVersion, runtime.GOOS, runtime.GOARCH, sha512.Sum512(r.archive))
	}
	return w.Result(), nil
}

func TestFindDownloadsWithoutMicromamba(t *testing.T) {
	bareMachine(t)
	names := []string{"temporal", "etcd", "kube-apiserver", "kubectl"}
	server, original := &releases{}, http.DefaultTransport
	http.DefaultTransport = server
	t.Cleanup(func() { http.DefaultTransport = original })

	for _, name := range names {
		_, err := Find(t.Context(), name, nil)
		wantError(t, err, "offline")
	}

	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, name := range names {
		script := "#!/bin/sh\n# " + name
		must(t, files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(script))}))
		_, err := files.Write([]byte(script))
		must(t, err)
	}
	must(t, errors.Join(files.Close(), zipped.Close()))
	server.archive, server.altered = archive.Bytes(), true
	_, err := Find(t.Context(), "temporal", nil)
	wantError(t, err, "checksum")
	server.altered, server.downloads = false, 0

	for _, name := range names {
		path, err := Find(t.Context(), name, nil)
		must(t, err)
		if content, _ := os.ReadFile(path); !bytes.HasSuffix(content, []byte(name)) {
			t.Errorf("Find(%s) gave a file that holds %q", name, content)
		}
	}
	if server.downloads != 2 {
		t.Errorf("two archives took %d downloads", server.downloads)
	}
}
