{{- /*
Not in crds/, which Helm never upgrades. A CRD that Rancher's chart or anybody
else owns is left alone, and the file's resource policy keeps ours on uninstall.
*/}}
{{- if .Values.crd.install }}
{{- range $name, $file := dict "aksclusterconfigs.aks.cattle.io" "crd.yaml" "rollouts.aksflow.io" "rollout-crd.yaml" }}
{{- $found := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $name }}
{{- $release := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found }}
{{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $found }}
{{- if or (not $found) (and (eq $release $.Release.Name) (eq $namespace $.Release.Namespace)) }}
---
{{ $.Files.Get (print "files/" $file) }}
{{- end }}
{{- end }}
{{- end }}
