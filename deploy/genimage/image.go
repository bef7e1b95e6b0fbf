package main

import (
	"bytes"
	"context"
	"encoding/pem"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is the one that the chart runs aksflow as.
const user = "1007:1007"

func compile(ctx context.Context, version, architecture string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "aksflow-image-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path := filepath.Join(folder, "aksflow")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", path,
		"-ldflags=-s -w -X github.com/aksflow/aksflow/internal/cli.version="+version, "./cmd/aksflow")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// buildImage also leaves the bill of materials in folder. The image has no zone files, since the binary has them.
func buildImage(ctx context.Context, version, architecture, folder string) (v1.Image, error) {
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	binary, err := compile(ctx, version, architecture)
	if err != nil {
		return nil, err
	}
	materials, err := billOfMaterials(binary, version)
	if err != nil {
		return nil, err
	}
	err = os.WriteFile(filepath.Join(folder, "aksflow-image-"+architecture+".cdx.json"), materials, 0o644)
	if err != nil {
		return nil, err
	}
	return imageOf(version, architecture, map[string][]byte{
		"usr/local/bin/aksflow":             binary,
		"etc/ssl/certs/ca-certificates.crt": authorities(),
		"LICENSE":                           licence,
		"sbom.cdx.json":                     materials,
		// A library of the sandbox makes this folder when the program starts, and panics if it cannot.
		"tmp/kubebuilder-envtest/": nil,
	})
}

func imageOf(version, architecture string, files map[string][]byte) (v1.Image, error) {
	content, err := tarOf(files)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: architecture,
		RootFS:  v1.RootFS{Type: "layers"},
		Created: v1.Time{Time: time.Unix(0, 0).UTC()},
		Config: v1.Config{
			User:       user,
			Entrypoint: []string{"/usr/local/bin/aksflow"},
			Env:        []string{"PATH=/usr/local/bin"},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "aksflow",
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// authorities returns Mozilla's, from a pinned module and not from this machine. A PEM file
// cannot say that one is trusted only for older certificates, so those are left out.
func authorities() (file []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			file = append(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return file
}
