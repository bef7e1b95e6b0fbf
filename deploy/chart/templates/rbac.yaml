{{- /* Binds the ClusterRole "role" to "accounts", in "namespace" or else everywhere. */}}
{{- define "aksflow.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if not .namespace }}Cluster{{ end }}RoleBinding
metadata:
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "aksflow.clusterMetadata" (list .root .role) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "aksflow.name" .root }}-{{ .role }}}
subjects:
  {{- range .accounts }}
  - {kind: ServiceAccount, namespace: {{ quote $.root.Release.Namespace }}, name: {{ include "aksflow.name" $.root }}-{{ . }}}
  {{- end }}
{{- end }}

{{- $both := list "starter" "worker" }}
{{- range $component := $both }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "aksflow.clusterMetadata" (list $ $component) | nindent 2 }}
rules:
  - {apiGroups: [aks.cattle.io], resources: [aksclusterconfigs], verbs: [get, list, watch, patch]}
  {{- if eq $component "starter" }}
  # To retry a blocked update as soon as its credential changes, and to see a CA Secret change.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
  - {apiGroups: [aksflow.io], resources: [rollouts], verbs: [list, watch]}
  # To take up a waiting update as soon as the default policies change.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [aksflow-defaults], verbs: [get, watch]}
  {{- else }}
  # To publish the default policies. Kubernetes cannot limit create to one name.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [aksflow-defaults], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  # A rollout of held steps approves them in the name of its author, who needs this verb too.
  - {apiGroups: [aks.cattle.io], resources: [aksclusterconfigs], verbs: [approve]}
  # A Standard starts rollouts, and deletes its old ones.
  - {apiGroups: [aksflow.io], resources: [rollouts], verbs: [get, list, create, delete]}
  - {apiGroups: [aksflow.io], resources: [standards], verbs: [get, list]}
  - {apiGroups: [aksflow.io], resources: [rollouts/status, standards/status], verbs: [update]}
  # To note when each subscription was last read.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, update]}
  # To read credentials, and to write the Secret from which Rancher gets a cluster's address and CA.
  - {apiGroups: [""], resources: [secrets], verbs: [get, create, patch]}
  {{- end }}
  - {apiGroups: [aks.cattle.io], resources: [aksclusterconfigs/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
{{ include "aksflow.binding" (dict "root" $ "role" $component "accounts" (list $component) "namespace" $.Values.watchNamespace) }}
{{- end }}
---
# To follow the annotations of Rancher's clusters, show progress on them, keep the refresher off an edit, and make the edits of rollouts.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "aksflow.clusterMetadata" (list . "progress") | nindent 2 }}
rules:
  - {apiGroups: [management.cattle.io], resources: [clusters], verbs: [get, list, watch{{ if .Values.rbac.updateManagementClusters }}, update, patch{{ end }}]}
  - {apiGroups: [provisioning.cattle.io], resources: [clusters], verbs: [get, list, watch]}
  - {apiGroups: [management.cattle.io], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [management.cattle.io, provisioning.cattle.io], resources: [clusters/status], verbs: [update]}
---
{{ include "aksflow.binding" (dict "root" . "role" "progress" "accounts" $both) }}
---
# To leave a cluster running whose config goes only because its namespace or the CRD does, or because of a restore.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "aksflow.clusterMetadata" (list . "deletion") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [namespaces], {{ with .Values.watchNamespace }}resourceNames: [{{ quote . }}], {{ end }}verbs: [get]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], resourceNames: [aksclusterconfigs.aks.cattle.io], verbs: [get]}
  - {apiGroups: [resources.cattle.io], resources: [restores], verbs: [list]}
---
{{ include "aksflow.binding" (dict "root" . "role" "deletion" "accounts" (list "worker")) }}
---
# To stand by while aks-operator runs in cattle-system.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "aksflow.clusterMetadata" (list . "takeover") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
{{- /* A namespace that does not exist yet can only be covered from outside. */}}
{{- $exists := or (eq .Release.Namespace "cattle-system") (lookup "v1" "Namespace" "" "cattle-system") }}
{{ include "aksflow.binding" (dict "root" . "role" "takeover" "accounts" $both "namespace" (ternary "" "cattle-system" (not $exists))) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "aksflow.clusterMetadata" (list . "election") | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [aksflow-starter], verbs: [get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
{{ include "aksflow.binding" (dict "root" . "role" "election" "accounts" (list "starter") "namespace" .Release.Namespace) }}
