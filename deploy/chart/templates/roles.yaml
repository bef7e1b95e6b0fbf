{{- /* For people. Nothing binds them, and none can read a credential, delete a cluster or loosen a safeguard. */}}
{{- range $role, $verbs := dict "viewer" (list) "operator" (list "patch" "update") "approver" (list "patch" "approve") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "aksflow.clusterMetadata" (list $ $role) | nindent 2 }}
rules:
  {{- $verbs = concat (list "get" "list" "watch") $verbs }}
  - {apiGroups: [aks.cattle.io], resources: [aksclusterconfigs], verbs: {{ toJson $verbs }}}
  - {apiGroups: [aksflow.io], resources: [rollouts], verbs: {{ concat $verbs (ternary (list "create" "delete") (list) (eq $role "operator")) | toJson }}}
  - {apiGroups: [aksflow.io], resources: [standards], verbs: [get, list, watch{{ if eq $role "operator" }}, create, patch, update, delete{{ end }}]}
  - {apiGroups: [management.cattle.io], resources: [clusters], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [aksflow-defaults], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
{{- end }}
