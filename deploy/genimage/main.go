// Command genimage builds aksflow's container image without a Docker daemon, and can push it.
// Run it from the root of a clone. The same source and Go release give the same bytes.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func main() {
	version := flag.String("version", "devel", "aksflow's version, and the image's tag")
	architectures := flag.String("arch", "amd64,arm64", "the architectures; docker load takes the first")
	folder := flag.String("out", "dist", "the folder for the archive and the bill of materials")
	repository := flag.String("push", "", "also push the image to this repository, with Docker's saved login")
	flag.Parse()
	if err := run(context.Background(), *version, strings.Split(*architectures, ","), *folder, *repository); err != nil {
		fmt.Fprintln(os.Stderr, "genimage:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, version string, architectures []string, folder, repository string) error {
	tag, err := name.NewTag(cmp.Or(repository, "aksflow") + ":" + version)
	if err != nil {
		return err
	}
	licence, err := os.ReadFile("LICENSE")
	if err := errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return err
	}
	var images []v1.Image
	for _, architecture := range architectures {
		p := program{version: version, architecture: architecture, licence: licence}
		if err := p.build(ctx); err != nil {
			return err
		}
		image, err := p.image()
		if err := errors.Join(err,
			os.WriteFile(filepath.Join(folder, "aksflow-image-"+architecture+".cdx.json"), p.materials, 0o644)); err != nil {
			return err
		}
		images = append(images, image)
	}
	index := indexOf(images, architectures)
	archive, err := archiveOf(index, images[0], version)
	if err := cmp.Or(err, os.WriteFile(filepath.Join(folder, "aksflow-image.tar"), archive, 0o644)); err != nil ||
		repository == "" {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx),
		remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := index.Digest()
	fmt.Printf("Pushed %s@%s\n", tag, digest)
	return err
}
