package main

import (
	"bytes"
	"cmp"
	"debug/buildinfo"
	"encoding/json"
	"net/url"
	"strings"
)

// bill is a CycloneDX document.
type bill struct {
	Format      string `json:"bomFormat"`
	SpecVersion string `json:"specVersion"`
	Metadata    struct {
		Component component `json:"component"`
	} `json:"metadata"`
	Components []component `json:"components"`
}

type component struct {
	Type    string `json:"type"`
	Name    string `json:"name"`
	Version string `json:"version"`
	URL     string `json:"purl"`
}

func goModule(kind, path, version string) component {
	return component{kind, path, version, "pkg:golang/" + strings.ToLower(path) + "@" + url.QueryEscape(version)}
}

// billOfMaterials lists the modules that the linker says are in the binary.
func billOfMaterials(binary []byte, version string) ([]byte, error) {
	info, err := buildinfo.Read(bytes.NewReader(binary))
	if err != nil {
		return nil, err
	}
	b := bill{
		Format: "CycloneDX", SpecVersion: "1.6",
		Components: []component{goModule("library", "stdlib", strings.TrimPrefix(info.GoVersion, "go"))},
	}
	b.Metadata.Component = goModule("application", info.Main.Path, version)
	for _, module := range info.Deps {
		module = cmp.Or(module.Replace, module)
		b.Components = append(b.Components, goModule("library", module.Path, module.Version))
	}
	return json.MarshalIndent(b, "", "  ")
}
