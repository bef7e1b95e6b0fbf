package aks_test

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/aks"
)

func catalog() aks.Catalog {
	var region aks.Region
	for version := range strings.FieldsSeq("1.31.8 1.31.13 1.32.7 1.32.9 1.33.2 1.33.5 1.34.0") {
		region.Releases = append(region.Releases,
			aks.Release{Version: version, Standard: true, Preview: version == "1.34.0"})
	}
	return aks.CatalogOf(region, nil, false)
}

func TestWhatAChannelOrALowestVersionStandsFor(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, asked, running, tried, want string }{
		{"the newest patch", "patch", "1.31.8", "", "1.31.13"},
		{"the minor version before the newest", "stable", "1.31.8", "", "1.32.9"},
		{"no preview", "latest", "1.31.8", "", "1.33.5"},
		{"nothing lower", "stable", "1.33.2", "", "1.33.2"},
		{"a preview stays", "patch", "1.34.0", "", "1.34.0"},
		{"no patch after support", "patch", "1.29.0", "", "its support has ended"},
		{"a tried patch first", "patch", "1.32.0", "1.32.7 1.33.5", "1.32.7"},
		{"a tried minor version first", "latest", "1.31.8", "1.32.9", "1.32.9"},
		{"nothing untried over a tried one", "latest", "1.33.2", "1.32.9", "1.33.2"},
		{"any patch meets a minor version", "1.32", "1.32.7", "", "1.32.7"},
		{"the lowest that is allowed", "1.32.7", "1.31.8", "", "1.32.7"},
		{"a later patch for one that is withdrawn", "1.32.8", "1.32.7", "1.32.7", "1.32.9"},
		{"no later minor version for one that is missing", "1.32.11", "1.32.7", "", "does not offer 1.32.11"},
	} {
		got, err := catalog().Aim(c.asked, c.running, strings.Fields(c.tried))
		if err == nil && got != c.want || err != nil && !strings.HasSuffix(err.Error(), c.want) {
			t.Errorf("%s: got %s and %v, want %s", c.name, got, err, c.want)
		}
	}
}

func TestAPoolFollowsItsOwnMinorVersionUpToItsControlPlane(t *testing.T) {
	t.Parallel()
	if got := catalog().AimPool("patch", "1.31.8", "1.33.5", nil); got != "1.31.13" {
		t.Errorf("a pool that is kept behind gets %s", got)
	}
	if got := catalog().AimPool("1.32", "1.31.8", "1.32.7", nil); got != "1.32.7" {
		t.Errorf("a pool gets %s under a control plane at 1.32.7", got)
	}
}

func TestAnImageIsBehindOnlyALaterOne(t *testing.T) {
	t.Parallel()
	const kind = "AKSUbuntu-2204gen2containerd-"
	for image, want := range map[string]bool{
		"202510.29.0": true, "202511.07.0": true, "202511.07.1": false,
		"202512.06.0": false,
	} {
		if aks.ImageIsBehind(kind+image, kind+"202511.07.1") != want {
			t.Errorf("%s: want %t", image, want)
		}
	}
}
