{{/* What the policies that guard people's writes share. Each template takes the root context, unless it says otherwise. */}}

{{/* Takes a list of the root context, the policy's name and its spec. */}}
{{- define "aksflow.validatingPolicy" -}}
{{- $metadata := include "aksflow.clusterMetadata" (slice . 0 2) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- nindent 2 $metadata }}
spec:
  failurePolicy: Fail
  {{- last . | trim | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- nindent 2 $metadata }}
spec:
  policyName: {{ include "aksflow.name" (first .) }}-{{ index . 1 }}
  validationActions: [Deny]
{{- end }}

{{/* It is not empty if the default is other-person, which means nothing without the policies for names and approvals. */}}
{{- define "aksflow.needsTwoPeople" -}}
{{- if eq .Values.policies.approval "other-person" }}true{{ end }}
{{- end }}

{{/* The users who may write what only aksflow does, as a CEL list. */}}
{{- define "aksflow.recordWriters" -}}
{{- $prefix := printf "system:serviceaccount:%s:%s-" .Release.Namespace (include "aksflow.name" .) }}
{{- concat (list (print $prefix "starter") (print $prefix "worker")) .Values.admissionPolicies.recordWriters | toJson }}
{{- end }}

{{/* Configs, Rollouts, Standards and Rancher's AKS clusters, unless Rancher itself writes them. It ends with the conditions. */}}
{{- define "aksflow.peoplesWrites" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [aks.cattle.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [aksclusterconfigs]}
    - {apiGroups: [aksflow.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [rollouts, standards]}
    - {apiGroups: [management.cattle.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [clusters]}
matchConditions:
  - name: not-rancher
    expression: >-
      !(request.userInfo.username in {{ toJson .Values.admissionPolicies.rancherUsers }})
  - name: aks
    expression: >-
      object.kind != 'Cluster' || object.?spec.?aksConfig.orValue(null) != null ||
      oldObject != null && oldObject.?spec.?aksConfig.orValue(null) != null
{{- end }}

{{/* The annotations and the AKS spec, after the write and before it. */}}
{{- define "aksflow.objectVariables" -}}
- {name: now, expression: "object.metadata.?annotations.orValue({})"}
- {name: was, expression: "oldObject == null ? dyn({}) : oldObject.metadata.?annotations.orValue({})"}
- {name: spec, expression: "object.kind == 'Cluster' ? object.?spec.?aksConfig.orValue(null) : object.?spec.orValue(null)"}
- name: oldSpec
  expression: >-
    oldObject == null ? dyn(null) : object.kind == 'Cluster' ? oldObject.?spec.?aksConfig.orValue(null) : oldObject.?spec.orValue(null)
# The annotations that have a new value, and those that are removed.
- name: changed
  expression: >-
    variables.now.filter(name, variables.was[?name].orValue('') != variables.now[name]) + variables.was.filter(name, !(name in variables.now))
{{- end }}

{{/* What the validating and the mutating policy for names share. */}}
{{- define "aksflow.nameVariables" -}}
{{ include "aksflow.objectVariables" . }}
- {name: me, expression: request.userInfo.username}
- {name: editors, expression: "string(variables.now[?'audit.aksflow.io/edited-by'].orValue(''))"}
- {name: oldEditors, expression: "string(variables.was[?'audit.aksflow.io/edited-by'].orValue(''))"}
# Suspending a Standard, or exempting a cluster, makes nobody its editor.
- name: edits
  expression: >-
    (object.kind != 'Standard' || oldObject == null ? variables.spec != variables.oldSpec :
      ['selector', 'require', 'stages', 'schedule'].exists(field, object.spec[?field] != oldObject.spec[?field])) ||
    variables.changed.exists(name, name in {{ include "aksflow.edits" . }})
# The earlier editors and the caller.
- name: withMe
  expression: >-
    variables.oldEditors == '' ? variables.me :
    variables.me in variables.oldEditors.split('\n') ? variables.oldEditors : variables.oldEditors + '\n' + variables.me
- name: signed
  expression: >-
    variables.editors == variables.withMe || variables.oldEditors == '' && variables.editors == '(unknown)\n' + variables.me
- name: approves
  expression: >-
    {{ include "aksflow.approves" . }}
{{- end }}

{{- define "aksflow.approves" -}}
variables.changed.exists(name, name in variables.now && (name == 'aksflow.io/approve' || name.startsWith('audit.aksflow.io/approved-by') || name.startsWith('audit.aksflow.io/reason')))
{{- end }}
