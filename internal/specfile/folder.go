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
	aboutUs = regexp.MustCompile(`(?i)AKSClusterConfig|aksConfig|azureCredentialSecret|aks\.cattle\.io|aksflow\.io/v1`)
	// plainKustomization has the keys with which Kustomize leaves its resources as they are.
	plainKustomization = []string{"apiVersion", "kind", "metadata", "resources"}
)

// ReadFolder returns the specs of every YAML and JSON file in and below a folder. Hidden ones are passed over.
func ReadFolder(folder string) (all []Entry, _ error) {
	var problems []error
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch hidden := path != "." && strings.HasPrefix(file.Name(), "."); {
		case hidden && file.IsDir():
			return fs.SkipDir
		case !hidden && !file.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"},
			strings.ToLower(filepath.Ext(path))):
			entries, err := readInFolder(filepath.Join(folder, path))
			all = append(all, entries...)
			if err != nil && len(problems) < maxProblems {
				problems = append(problems, err)
			}
		}
		return nil
	})
	if err == nil && all == nil && problems == nil {
		err = fmt.Errorf("the folder %s %w", folder, errNoSpec)
	}
	return all, errors.Join(append(problems, err)...)
}

func readInFolder(file string) ([]Entry, error) {
	source, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	data, err := readText(file, source, maxSize)
	switch {
	case err != nil:
		return nil, err
	case bytes.IndexByte(data, 0) >= 0:
		return nil, fmt.Errorf("%s is not UTF-8, nor UTF-16 with a byte-order mark: save it as UTF-8", file)
	case strings.HasPrefix(filepath.Base(file), "kustomization."):
		return nil, checkKustomization(file, data)
	case !aboutUs.Match(data):
		return nil, nil
	}
	entries, err := entriesOf(file, data)
	if errors.Is(err, errNoSpec) {
		return nil, nil
	}
	return entries, err
}

// checkKustomization refuses one that may change the files, since a plan of those would not be what is applied.
func checkKustomization(file string, data []byte) error {
	var keys map[string]yaml.Node
	if err := yaml.Unmarshal(data, &keys); err != nil {
		return fmt.Errorf("%s is not valid YAML: %w", file, err)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(plainKustomization, key) {
			return fmt.Errorf("%s has %s, which changes the files. Pipe kubectl kustomize %s into -f - instead",
				file, short(key), filepath.Dir(file))
		}
	}
	return nil
}
