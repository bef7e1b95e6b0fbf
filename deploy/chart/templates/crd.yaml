{{- /*
Not in crds/, which Helm never upgrades. A CRD that Rancher's chart or anybody
else owns is left alone, and the file's resource policy keeps ours on uninstall.
*/}}
{{- if .Values.crd.install }}
{{- range $crd := concat (list ($.Files.Get "files/crd.yaml")) ($.Files.Get "files/rollout-crd.yaml" | splitList "\n---\n") }}
{{- $name := (fromYaml $crd).metadata.name }}
{{- $found := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $name }}
{{- $release := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found }}
{{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $found }}
{{- if or (not $found) (and (eq $release $.Release.Name) (eq $namespace $.Release.Namespace)) }}
---
{{ $crd }}
{{- end }}
{{- end }}
{{- end }}
