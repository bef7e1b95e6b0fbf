// Command genimage builds aksflow's container image without a Docker daemon, and can push it.
// Run it from the root of a clone. The same source and Go release give the same bytes.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func main() {
	version := flag.String("version", "devel", "aksflow's version, and the image's tag")
	architectures := flag.String("arch", "amd64,arm64", "the architectures; docker load takes the first")
	folder := flag.String("out", "dist", "the folder for the archive and the bill of materials")
	repository := flag.String("push", "", "also push the image to this repository, with Docker's saved login")
	flag.Parse()
	if err := run(context.Background(), *version, strings.Split(*architectures, ","), *folder, *repository); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, version string, architectures []string, folder, repository string) error {
	tag, err := name.NewTag(cmp.Or(repository, "aksflow") + ":" + version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	var images []v1.Image
	for _, architecture := range architectures {
		image, err := buildImage(ctx, version, architecture, folder)
		if err != nil {
			return fmt.Errorf("building aksflow for %s: %w", architecture, err)
		}
		images = append(images, image)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}},
		})
	}
	archive, err := archiveOf(index, images[0], version)
	if err != nil {
		return err
	}
	err = os.WriteFile(filepath.Join(folder, "aksflow-image.tar"), archive, 0o644)
	if err != nil || repository == "" {
		return err
	}
	err = remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return err
	}
	digest, err := index.Digest()
	fmt.Printf("Pushed %s@%s\n", tag, digest)
	return err
}
