package devserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"go.temporal.io/sdk/client"
	sdktestsuite "go.temporal.io/sdk/testsuite"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// kubernetesVersion is the minor version that envtest downloads.
const kubernetesVersion = "1.34"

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

// Both libraries download only as the first step of starting their servers,
// which would then run without a keeper. So each is given a start that cannot
// succeed, and its error counts only if the program did not arrive.

func downloadTemporal(ctx context.Context, dir, _ string) (string, error) {
	_, err := sdktestsuite.StartDevServer(ctx, sdktestsuite.DevServerOptions{
		CachedDownload: sdktestsuite.CachedDownload{DestDir: dir},
		ClientOptions:  &client.Options{HostPort: "not an address", Logger: silent},
	})
	// The SDK leaves the program in dir, under a name of its choosing, or nothing.
	if files, _ := os.ReadDir(dir); len(files) == 1 {
		return exec.LookPath(filepath.Join(dir, files[0].Name()))
	}
	return "", err
}

func downloadKubernetes(_ context.Context, dir, name string) (string, error) {
	env := envtest.Environment{
		UseExistingCluster:          new(false),
		DownloadBinaryAssets:        true,
		DownloadBinaryAssetsVersion: kubernetesVersion,
		BinaryAssetsDirectory:       dir,
		ControlPlane:                envtest.ControlPlane{Etcd: &envtest.Etcd{DataDir: dir}},
	}
	env.ControlPlane.Etcd.Configure().Enable("version")
	_, err := env.Start()
	if env.ControlPlane.KubectlPath == "" { // set only after the whole archive is unpacked
		return "", err
	}
	return exec.LookPath(filepath.Join(filepath.Dir(env.ControlPlane.KubectlPath), name))
}
