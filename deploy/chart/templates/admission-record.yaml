{{- define "aksflow.recordPolicy" }}
matchConstraints:
  resourceRules:
    - {apiGroups: [aks.cattle.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [aksclusterconfigs]}
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], resourceNames: [aksflow-defaults]}
matchConditions:
  - name: not-aksflow
    expression: >-
      !(request.userInfo.username in {{ include "aksflow.recordWriters" . }})
variables:
  {{- include "aksflow.objectVariables" . | nindent 2 }}
validations:
  - expression: object.kind != 'ConfigMap'
    reason: Forbidden
    message: only aksflow may write the ConfigMap aksflow-defaults. Change the chart's policies instead
  # An undo writes whatever the second one holds.
  - expression: "!variables.changed.exists(name, name in ['aksflow.io/record', 'rollout.aksflow.io/edits'])"
    reason: Forbidden
    message: >-
      only aksflow may write the annotations aksflow.io/record and rollout.aksflow.io/edits. Leave them as they are,
      or name this user in the chart's admissionPolicies.recordWriters
{{- end }}

{{- /* Approvals and names rest on the record. */}}
{{- with .Values.admissionPolicies }}
{{- if or .protectRecord .restrictApprovals .verifyNames (include "aksflow.needsTwoPeople" $) }}
{{- include "aksflow.validatingPolicy" (list $ "protect-record" (include "aksflow.recordPolicy" $)) }}
{{- end }}
{{- end }}
