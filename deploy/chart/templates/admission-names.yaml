{{- define "aksflow.namePolicy" }}
{{- include "aksflow.peoplesWrites" . }}
variables:
  {{- include "aksflow.nameVariables" . | nindent 2 }}
  # aksflow signs a rollout's edits with the name of whoever created the rollout.
  - name: trusted
    expression: >-
      variables.me in {{ include "aksflow.recordWriters" . }}
validations:
  # aksflow tries this in a dry run, to learn whether names are checked.
  - expression: "!('audit.aksflow.io/probe' in variables.changed && 'audit.aksflow.io/probe' in variables.now)"
    reason: Forbidden
    message: audit.aksflow.io/probe is never stored
  # An edit may go without any name, but not under other people's alone.
  - expression: variables.trusted || variables.signed || variables.editors == '' || !variables.edits && variables.editors == variables.oldEditors
    reason: Forbidden
    messageExpression: >-
      'the annotation audit.aksflow.io/edited-by must keep the earlier editors and name you (' + variables.me +
      ') on a line of its own. aksflow commands do that. You can also remove it, and the edit then has no known author'
  - expression: >-
      variables.trusted || !variables.approves || variables.now[?'audit.aksflow.io/approved-by'].orValue('') in ['', variables.me]
    reason: Forbidden
    messageExpression: >-
      'the annotation audit.aksflow.io/approved-by must be your own name (' + variables.me + '). aksflow approve sets it'
  # Each stage of a rollout has an approver of its own. Whoever gives its reason must be that person.
  - expression: >-
      variables.trusted || variables.changed.all(name, !(name in variables.now) ||
        !name.startsWith('audit.aksflow.io/approved-by.') && !name.startsWith('audit.aksflow.io/reason.') ||
        variables.now[?name.replace('/reason.', '/approved-by.')].orValue('') in ['', variables.me])
    reason: Forbidden
    messageExpression: >-
      'the approver of a stage must be your own name (' + variables.me + '). aksflow rollout approve sets it'
  - expression: "variables.trusted || !('audit.aksflow.io/rollout' in variables.changed && 'audit.aksflow.io/rollout' in variables.now)"
    reason: Forbidden
    message: only aksflow may set the annotation audit.aksflow.io/rollout
{{- end }}

{{- if or .Values.admissionPolicies.verifyNames (include "aksflow.needsTwoPeople" .) }}
{{- include "aksflow.validatingPolicy" (list . "verify-names" (include "aksflow.namePolicy" .)) }}

{{- $served := "" }}
{{- range list "v1beta1" "v1" }}
{{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}
{{- $served = printf "admissionregistration.k8s.io/%s" . }}
{{- end }}
{{- end }}
{{- with $served }}
---
# This adds the caller's name, so that kubectl, Terraform and Rancher's form need not.
apiVersion: {{ . }}
kind: MutatingAdmissionPolicy
metadata:
  {{- include "aksflow.clusterMetadata" (list $ "add-names") | nindent 2 }}
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  {{- include "aksflow.peoplesWrites" $ | nindent 2 }}
    - name: not-aksflow
      expression: >-
        !(request.userInfo.username in {{ include "aksflow.recordWriters" $ }})
  variables:
    {{- include "aksflow.nameVariables" $ | nindent 4 }}
    # Rancher's API drops the annotations that a save leaves out.
    - name: wanted
      expression: >-
        variables.signed ? variables.editors : variables.edits ? variables.withMe : variables.oldEditors
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (variables.wanted == '' || has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
          (variables.wanted == '' ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations/audit.aksflow.io~1edited-by', value: variables.wanted}]) +
          (!variables.approves ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations/audit.aksflow.io~1approved-by', value: variables.me}])
---
apiVersion: {{ . }}
kind: MutatingAdmissionPolicyBinding
metadata:
  {{- include "aksflow.clusterMetadata" (list $ "add-names") | nindent 2 }}
spec:
  policyName: {{ include "aksflow.name" $ }}-add-names
{{- end }}
{{- end }}
