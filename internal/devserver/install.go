package devserver

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// kubernetesVersion is the minor version that envtest downloads.
const kubernetesVersion = "1.34"

// temporalVersion is that of the chart's image.
const temporalVersion = "1.7.3"

// condaInstall makes prefix a new conda environment that holds one package.
func condaInstall(ctx context.Context, micromamba, condaPackage, prefix string) (err error) {
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	// An orphaned micromamba would write to the prefix without holding the lock.
	keeper, err := startKeeper()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, keeper.stop()) }()
	launcher, err := keeper.launcher("micromamba", micromamba)
	if err != nil {
		return err
	}

	cmd := exec.CommandContext(ctx, launcher, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", condaPackage)
	cmd.Stdout, cmd.Stderr = keeper.log, keeper.log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Run(); err != nil {
		return keeper.explain(fmt.Errorf("micromamba create %s: %w", condaPackage, err))
	}
	return nil
}

// downloadTemporal fetches the pinned release, and checks it against the checksums that were published with it.
func downloadTemporal(ctx context.Context, dir, name string) (string, error) {
	const release = "https://github.com/temporalio/cli/releases/download/v" + temporalVersion + "/"
	file := fmt.Sprintf("temporal_cli_%s_%s_%s.tar.gz", temporalVersion, runtime.GOOS, runtime.GOARCH)
	checksums, err := fetch(ctx, release+"checksums.txt")
	if err != nil {
		return "", err
	}
	archive, err := fetch(ctx, release+file)
	if err != nil {
		return "", err
	}
	if !bytes.Contains(checksums, fmt.Appendf(nil, "%x  %s", sha256.Sum256(archive), file)) {
		return "", fmt.Errorf("%s does not have the checksum that Temporal has published", file)
	}
	path := filepath.Join(dir, name)
	return path, unpack(archive, path)
}

func fetch(ctx context.Context, address string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", address, resp.Status)
	}
	return io.ReadAll(resp.Body)
}

// unpack writes the archive's program of that name to the path.
func unpack(archive []byte, path string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return fmt.Errorf("look for %s in its archive: %w", filepath.Base(path), err)
		}
		if header.Name == filepath.Base(path) {
			program, err := io.ReadAll(files)
			return cmp.Or(err, os.WriteFile(path, program, 0o750))
		}
	}
}

// downloadKubernetes fetches envtest's archive, unless the folder has it. envtest checks it against its index.
func downloadKubernetes(ctx context.Context, dir, name string) (string, error) {
	env := envtest.Environment{
		UseExistingCluster:          new(false),
		DownloadBinaryAssets:        true,
		DownloadBinaryAssetsVersion: kubernetesVersion,
		BinaryAssetsDirectory:       dir,
		ControlPlane:                envtest.ControlPlane{Etcd: &envtest.Etcd{DataDir: dir}},
	}
	// envtest downloads only as the first step of starting its servers, which would then run without a keeper.
	// So it is given a start that cannot succeed, and its error counts only if the programs did not arrive.
	env.ControlPlane.Etcd.Configure().Enable("version")
	ended := make(chan error, 1)
	go func() { // It takes no context.
		_, err := env.Start()
		ended <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-ended:
		if env.ControlPlane.KubectlPath == "" { // It is set only after the whole archive is unpacked.
			return "", err
		}
		return exec.LookPath(filepath.Join(filepath.Dir(env.ControlPlane.KubectlPath), name))
	}
}
