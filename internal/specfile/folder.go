package specfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	// aboutUs matches a file that is meant to have a spec. A repository has many others, and some are templates.
	aboutUs = regexp.MustCompile(
		`(?i)AKSClusterConfig|aksConfig|azureCredentialSecret|aks\.cattle\.io|aksflow\.io/v1`)
	kustomizations = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
	// plainKustomization has the keys with which Kustomize leaves its resources as they are.
	plainKustomization = []string{"apiVersion", "kind", "metadata", "resources"}
)

// ReadFolder returns the specs of every YAML and JSON file in and below a folder, but for hidden ones. Of a folder
// with a Kustomization it reads what that lists, since a file that is left out of it is not applied.
func ReadFolder(folder string) ([]Entry, error) {
	w := &walk{seen: map[string]bool{}}
	w.folder(folder)
	if w.entries == nil && w.problems == nil {
		return nil, fmt.Errorf("the folder %s %w", folder, errNoSpec)
	}
	return w.entries, errors.Join(w.problems[:min(len(w.problems), maxProblems)]...)
}

// walk reads each file once, however many Kustomizations lead to it.
type walk struct {
	entries  []Entry
	problems []error
	seen     map[string]bool
}

func (w *walk) note(err error) {
	if err != nil {
		w.problems = append(w.problems, err)
	}
}

func (w *walk) folder(path string) {
	files, err := os.ReadDir(path)
	w.note(err)
	if i := slices.IndexFunc(files, func(f fs.DirEntry) bool {
		return slices.Contains(kustomizations,
			f.Name())
	}); i >= 0 {
		resources, err := resourcesOf(filepath.Join(path, files[i].Name()))
		w.note(err)
		for _, resource := range resources {
			w.visit(filepath.Join(path, resource))
		}
		return
	}
	for _, file := range files {
		wanted := file.IsDir() || slices.Contains([]string{".yaml", ".yml", ".json"},
			strings.ToLower(filepath.Ext(file.Name())))
		if wanted && !strings.HasPrefix(file.Name(), ".") {
			w.visit(filepath.Join(path, file.Name()))
		}
	}
}

func (w *walk) visit(path string) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || w.seen[target] {
		w.note(err)
		return
	}
	w.seen[target] = true
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		w.folder(path)
		return
	}
	entries, err := readInFolder(path)
	w.entries = append(w.entries, entries...)
	w.note(err)
}

func readFile(file string) ([]byte, error) {
	source, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return readText(file, source, maxSize)
}

func readInFolder(file string) ([]Entry, error) {
	data, err := readFile(file)
	switch {
	case err != nil:
		return nil, err
	case bytes.IndexByte(data, 0) >= 0:
		return nil, fmt.Errorf("%s %w", file, errNotText)

	case !aboutUs.Match(data):
		return nil, nil
	}
	entries, err := entriesOf(file, data)
	if errors.Is(err, errNoSpec) {
		return nil, nil
	}
	return entries, err
}

// resourcesOf refuses a Kustomization that may change its files, since a plan of those would not be what is applied.
func resourcesOf(file string) (resources []string, _ error) {
	data, err := readFile(file)
	if err != nil {
		return nil, err
	}
	var keys map[string]yaml.Node
	if err := yaml.Unmarshal(data, &keys); err != nil {
		return nil, fmt.Errorf("%s is not valid YAML: %w", file, err)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(plainKustomization, key) {
			return nil, fmt.Errorf("%s has %s, which changes the files. Pipe kubectl kustomize %s into -f - instead",
				file, short(key), filepath.Dir(file))
		}
	}
	if list := keys["resources"]; list.Decode(&resources) != nil {
		return nil, fmt.Errorf("the resources of %s must be a list of files and folders", file)
	}
	return resources, nil
}
