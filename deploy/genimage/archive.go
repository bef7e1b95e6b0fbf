package main

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"k8s.io/apimachinery/pkg/util/sets"
)

// archiveOf returns an OCI image layout as a tar file. Its manifest.json is for a Docker that reads only that.
func archiveOf(index v1.ImageIndex, first v1.Image, version string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "aksflow-layout-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	root, err := layout.Write(folder, empty.Index)
	if err == nil {
		err = root.AppendIndex(index, layout.WithAnnotations(map[string]string{
			"org.opencontainers.image.ref.name": version, "io.containerd.image.name": "docker.io/library/aksflow:" + version,
		}))
	}
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(folder, name))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	manifest, err := first.Manifest()
	if err != nil {
		return nil, err
	}
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	files["manifest.json"], err = json.Marshal(tarball.Manifest{{
		Config:   blob(manifest.Config),
		RepoTags: []string{"aksflow:" + version},
		Layers:   []string{blob(manifest.Layers[0])},
	}})
	if err != nil {
		return nil, err
	}
	return tarOf(files)
}

// tarOf depends on no time, owner or umask. Everything belongs to root, and anybody may read it.
func tarOf(files map[string][]byte) ([]byte, error) {
	folders := sets.New[string]()
	for name := range files {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			folders.Insert(folder + "/")
		}
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range sets.List(folders.Union(sets.KeySet(files))) {
		header := &tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o644, ModTime: time.Unix(0, 0)}
		if folders.Has(name) || path.Base(path.Dir(name)) == "bin" {
			header.Mode = 0o755
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}
