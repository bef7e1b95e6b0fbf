{{/* Templates that take a list take the root context and a component's name. */}}

{{/* Short enough for a suffix and for a StatefulSet's revision label. */}}
{{- define "aksflow.name" -}}
{{- ternary .Release.Name (print .Release.Name "-aksflow") (contains "aksflow" .Release.Name) | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "aksflow.selector" -}}
app.kubernetes.io/name: aksflow
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* The starters and workers together. */}}
{{- define "aksflow.operatorSelector" -}}
matchLabels:
  app.kubernetes.io/name: aksflow
  app.kubernetes.io/instance: {{ .Release.Name | quote }}
matchExpressions:
  - {key: app.kubernetes.io/component, operator: In, values: [starter, worker]}
{{- end }}

{{- define "aksflow.clusterMetadata" -}}
{{- $root := first . -}}
name: {{ include "aksflow.name" $root }}-{{ last . }}
labels:
  {{- include "aksflow.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* It ends with the labels, so that a caller can add to them. */}}
{{- define "aksflow.metadata" -}}
namespace: {{ (first .).Release.Namespace | quote }}
{{ include "aksflow.clusterMetadata" . }}
{{- end }}

{{/* Rancher's registry has only Rancher's images, so it is for a repository that names no other. */}}
{{- define "aksflow.image" -}}
{{- $repository := required "set image.repository: no image is published, so build and push one with make image" .Values.image.repository }}
{{- $registry := trimSuffix "/" .Values.global.cattle.systemDefaultRegistry }}
{{- if regexMatch "^([^/]*[.:][^/]*|localhost)/" $repository }}
{{- $registry = "" }}
{{- end }}
{{- printf "%s:%v" (list $registry $repository | compact | join "/") (.Values.image.tag | default .Chart.AppVersion) | quote }}
{{- end }}

{{/* What all pods share. Takes the root context and a user ID. */}}
{{- define "aksflow.pod" -}}
{{- $values := (first .).Values -}}
# A Service's variables could be mistaken for AKSFLOW_* or TEMPORAL_* settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  seccompProfile: {type: RuntimeDefault}
nodeSelector:
  {{- merge (dict "kubernetes.io/os" "linux") $values.nodeSelector | toYaml | nindent 2 }}
tolerations:
  - {key: cattle.io/os, operator: Equal, value: linux, effect: NoSchedule}
  {{- with $values.tolerations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with $values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with $values.global.cattle.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - {{ ternary (dict "name" .) . (kindIs "string" .) | toJson }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "aksflow.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}
