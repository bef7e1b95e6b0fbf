// Package devserver runs real servers on this machine: Temporal with its web UI, for --local-temporal and
// the sandbox, and kube-apiserver with etcd. They listen on loopback only and end with the process that
// started them, however it ends. Linux and macOS are supported.
package devserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// pollInterval paces every wait for something that gives no signal.
const pollInterval = 25 * time.Millisecond

// source says where a program comes from when the machine lacks it.
type source struct {
	condaPackage string
	// download fetches the program into dir and returns its path.
	// It is nil for a program that only conda-forge supplies.
	download func(ctx context.Context, dir, name string) (string, error)
	// archive names the download, which may have several programs.
	archive string
}

var sources = map[string]source{
	"temporal":       {"temporalio-cli=1.7", downloadTemporal, "temporal"},
	"kube-apiserver": {"kubernetes-server", downloadKubernetes, "kubernetes"},
	"kubectl":        {"kubernetes-client", downloadKubernetes, "kubernetes"},
	"etcd":           {"etcd", downloadKubernetes, "kubernetes"},
	"initdb":         {condaPackage: "postgresql"},
	"prometheus":     {condaPackage: "prometheus"},
	"helm":           {condaPackage: "kubernetes-helm"},
	"docker-compose": {condaPackage: "docker-compose"},
}

// Find returns the path of temporal, kube-apiserver, etcd, kubectl, initdb, prometheus, helm or
// docker-compose. It looks in KUBEBUILDER_ASSETS, on PATH and in the user's
// cache folder. Failing that it installs the program in the cache folder, with
// micromamba if there is one and else from Temporal's or envtest's
// releases, and says so on progress, which may be nil.
//
// Any number of processes may call it at once.
func Find(ctx context.Context, name string, progress io.Writer) (string, error) {
	if _, known := sources[name]; !known {
		return "", fmt.Errorf("the sandbox knows no program named %q", name)
	}
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		if path, err := exec.LookPath(filepath.Join(assets, name)); err == nil {
			return filepath.Abs(path)
		}
	}
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}

	userCache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder to install %s in: %w", name, err)
	}
	if progress == nil {
		progress = io.Discard
	}
	c := cache{dir: filepath.Join(userCache, "aksflow"), progress: progress}
	path, err := c.get(ctx, name)
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH and could not be installed: %w", name, err)
	}
	return path, nil
}

// cache is the folder of installed programs. A program counts as installed once
// bin/ links to it, so an interrupted installation is never mistaken for one.
type cache struct {
	dir      string
	progress io.Writer
}

func (c cache) get(ctx context.Context, name string) (string, error) {
	link := filepath.Join(c.dir, "bin", name)
	if isProgram(link) {
		return link, nil
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o750); err != nil {
		return "", err
	}
	lock, err := c.lock(ctx)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if isProgram(link) {
		return link, nil
	}

	// The link may dangle, and would come alive halfway through the installation.
	if err := os.RemoveAll(link); err != nil {
		return "", err
	}
	path, err := c.install(ctx, name)
	if err != nil {
		return "", err
	}
	return link, os.Symlink(path, link)
}

// lock waits until no other process is installing. Closing the file unlocks it,
// and so does the death of its holder.
func (c cache) lock(ctx context.Context) (*os.File, error) {
	file, err := os.Create(filepath.Join(c.dir, "install.lock"))
	if err != nil {
		return nil, err
	}
	announce := sync.OnceFunc(func() { fmt.Fprintf(c.progress, "Waiting for another installation in %s\n", c.dir) })
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return true, err
		}
		announce()
		return false, nil
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (c cache) install(ctx context.Context, name string) (string, error) {
	src := sources[name]

	micromamba, condaErr := exec.LookPath("micromamba")
	if condaErr == nil {
		prefix := filepath.Join(c.dir, "conda", strings.Split(src.condaPackage, "=")[0])
		fmt.Fprintf(c.progress, "Installing %s from conda-forge into %s\n", name, prefix)
		condaErr = condaInstall(ctx, micromamba, src.condaPackage, prefix)
		if condaErr == nil {
			return exec.LookPath(filepath.Join(prefix, "bin", name))
		}
	}
	// conda-forge does not build every package for every platform.
	if src.download == nil || ctx.Err() != nil {
		return "", condaErr
	}

	dir := filepath.Join(c.dir, "downloads", src.archive)
	if path, ok := c.besideInstalled(dir, name); ok {
		return path, nil
	}
	fmt.Fprintf(c.progress, "Downloading %s into %s\n", name, dir)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o750)); err != nil {
		return "", err
	}
	path, err := src.download(ctx, dir, name)
	if err != nil {
		return "", errors.Join(err, condaErr)
	}
	return path, nil
}

// besideInstalled finds a program that came in one download with another. The link to that one shows that it was whole.
func (c cache) besideInstalled(download, name string) (string, bool) {
	for other := range sources {
		installed, _ := os.Readlink(filepath.Join(c.dir, "bin", other)) // Without a link, it is not installed.
		path := filepath.Join(filepath.Dir(installed), name)
		if strings.HasPrefix(installed, download+string(filepath.Separator)) && isProgram(path) {
			return path, true
		}
	}
	return "", false
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}
