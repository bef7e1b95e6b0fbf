package specfile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/specfile"
)

func readTestFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/terraform/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func terraformEntries(t *testing.T, plan []byte) map[string]specfile.Entry {
	t.Helper()
	entries, err := specfile.Read("plan", bytes.NewReader(plan))
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]specfile.Entry{}
	for _, e := range entries {
		byName[e.Spec.ClusterName] = e
	}
	return byName
}

func TestAPlanOfTheRealProviderGivesTheSpecsThatItSends(t *testing.T) {
	t.Parallel()
	var sent map[string]api.Spec
	if err := json.Unmarshal(readTestFile(t, "sent.json"), &sent); err != nil {
		t.Fatal(err)
	}
	shop := sent["shop"] // Its new pool and its new tag depend on another resource.
	shop.NodePools = shop.NodePools[:2]
	delete(shop.Tags, "build")
	sent["shop"] = shop
	got := terraformEntries(t, readTestFile(t, "plan.json"))
	for _, name := range []string{"shop", "legacy", "fresh"} {
		if diff := cmp.Diff(sent[name], got[name].Spec); diff != "" {
			t.Errorf("%s (-sent +read):\n%s", name, diff)
		}
	}
	said := map[string]string{}
	for name, e := range got {
		said[name] = fmt.Sprint(e.Name, " ", e.Fate, " ", e.Unknown, " ", len(e.Notes), " ", e.RancherAnnotations)
	}
	if diff := cmp.Diff(map[string]string{
		"fresh": " created [] 0 map[]", "legacy": "c-legacy updated [] 1 map[]", "old": "c-old deleted [] 0 map[]",
		"renamed": "c-renamed replaced [] 0 map[]",
		"shop": "c-shop updated [tags vm_size of the new node pool [extra], which is left out] 0 " +
			"map[aksflow.io/deletion:protect]",
	}, said); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestABlockThatIsNotKnownYetIsNoClusterWithoutChanges(t *testing.T) {
	t.Parallel()
	got := terraformEntries(t, []byte(`{"format_version":"1.2","planned_values":{},"resource_changes":[{"mode":"managed",
"type":"rancher2_cluster","change":{"actions":["update"],"before":{"id":"c-a","aks_config_v2":[{"name":"a"}]},
"after":{"id":"c-a"},"after_unknown":{"aks_config_v2":true}}}]}`))
	if !slices.Equal(got["a"].Unknown, []string{"aks_config_v2"}) {
		t.Errorf("got %+v", got)
	}
}

// savedAs has the ways in which editors and PowerShell write a file.
var savedAs = map[string]func([]byte) []byte{
	"with Windows line ends": func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) },
	"with a byte-order mark": func(b []byte) []byte { return append([]byte("\ufeff"), b...) },
	"as UTF-16": func(b []byte) []byte {
		b, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(append(b, "\r\n"...))
		return b
	},
}

func TestAPlanIsTheSameHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	var indented bytes.Buffer
	if err := json.Indent(&indented, readTestFile(t, "plan.json"), "", "  "); err != nil {
		t.Fatal(err)
	}
	want := terraformEntries(t, readTestFile(t, "plan.json"))
	for how, save := range savedAs {
		if diff := cmp.Diff(want, terraformEntries(t, save(indented.Bytes()))); diff != "" {
			t.Errorf("%s:\n%s", how, diff)
		}
	}
}

func TestOtherOutputOfTerraformIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for input, cause := range map[string]string{
		"PK\x03\x04\xff":                                                 "give what terraform show -json prints",
		`{"format_version":"1.0","values":{}}`:                           "is Terraform's state",
		`{"version":4,"terraform_version":"1.9.0"}`:                      "is not what terraform show -json prints",
		"{\"@module\":\"terraform.ui\"}\n{\"@module\":\"terraform.ui\"}": "is not what terraform show -json prints",
		`{"format_version":"1.2","planned_values":{},"errored":true}`:    "could not finish",
		string(readTestFile(t, "plan.json")[:5000]):                      "is not what terraform show -json prints",
	} {
		if _, err := specfile.Read("plan", strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60q gives %v, want %q", input, err, cause)
		}
	}
}

func TestAFolderGivesItsSpecsAndPassesOverTheRest(t *testing.T) {
	t.Parallel()
	const config = "kind: AKSClusterConfig\nmetadata:\n  name: a\nspec:\n  clusterName: a\n"
	read := func(files map[string][]byte) ([]specfile.Entry, error) {
		folder := t.TempDir()
		for name, data := range files {
			path := filepath.Join(folder, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		return specfile.ReadFolder(folder)
	}
	files := map[string][]byte{
		".git/a.yaml": []byte(config), "a.yaml.orig": []byte(config), "empty.yaml": nil, "values.yaml": []byte("a: {{ b }"),
		"dev/kustomization.yaml": []byte("resources: [., ../prod]\n"), "dev/unlisted.yaml": []byte(config),
	}
	for how, save := range savedAs {
		files["prod/"+how+".YML"] = save([]byte(config))
	}
	if entries, err := read(files); err != nil || len(entries) != len(savedAs) {
		t.Errorf("got %+v (%v)", entries, err)
	}
	for cause, file := range map[string][2]string{
		"kustomization.yaml has patches": {"kustomization.yaml", "patches: []"},
		"a.yaml:1:7: unknown kind": {"a.yaml", strings.Replace(config, "Config", "Confg", 1) +
			"  azureCredentialSecret: a:b\n"},
		"save it as UTF-8":          {"a.yaml", string(savedAs["as UTF-16"]([]byte(config))[2:])},
		"holds no AKSClusterConfig": {"README.md", config},
	} {
		if _, err := read(map[string][]byte{file[0]: []byte(file[1])}); err == nil ||
			!strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, want %q", file[0], err, cause)
		}
	}
}
