package main

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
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

// program is what one architecture's image holds.
type program struct {
	version, architecture      string
	binary, licence, materials []byte
}

func (p *program) build(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "aksflow-image-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path := filepath.Join(folder, "aksflow")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", path,
		"-ldflags=-s -w -X github.com/aksflow/aksflow/internal/cli.version="+p.version, "./cmd/aksflow")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+p.architecture), os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("building aksflow for %s: %w", p.architecture, err)
	}
	if p.binary, err = os.ReadFile(path); err == nil {
		p.materials, err = billOfMaterials(p.binary, p.version)
	}
	return err
}

// image has no zone files, since the binary has the time zones in it.
func (p *program) image() (v1.Image, error) {
	content, err := tarOf(map[string][]byte{
		"usr/local/bin/aksflow": p.binary, "etc/ssl/certs/ca-certificates.crt": authorities(), "LICENSE": p.licence,
		"sbom.cdx.json": p.materials,
		// A library of the sandbox makes this folder when the program starts, and panics if it cannot.
		"tmp/kubebuilder-envtest/": nil,
	})
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(content)), nil
	},
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1),
		types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: p.architecture, RootFS: v1.RootFS{Type: "layers"},
		Created: v1.Time{Time: time.Unix(0, 0).UTC()},
		Config: v1.Config{
			User: user, Entrypoint: []string{"/usr/local/bin/aksflow"}, Env: []string{"PATH=/usr/local/bin"},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "aksflow",
				"org.opencontainers.image.version":  p.version,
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

func indexOf(images []v1.Image, architectures []string) v1.ImageIndex {
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for i, image := range images {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architectures[i]}},
		})
	}
	return index
}
