{{- if .Capabilities.APIVersions.Has "resources.cattle.io/v1/ResourceSet" }}
# rancher-backup's own sets have the configs, and nothing of the group aksflow.io.
apiVersion: resources.cattle.io/v1
kind: ResourceSet
metadata:
  {{- include "aksflow.clusterMetadata" (list . "rollouts") | nindent 2 }}
resourceSelectors:
  - {apiVersion: apiextensions.k8s.io/v1, kindsRegexp: ".", resourceNameRegexp: '\.aksflow\.io$'}
  - {apiVersion: aksflow.io/v1alpha1, kindsRegexp: "."}
{{- end }}
