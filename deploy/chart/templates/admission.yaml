{{- if .Values.admissionPolicies.protectEdits }}
{{- /*
Rancher takes an edit as applied after 10 seconds, and may then overwrite it. This
lets it replace no applied spec with an edit: only one that aksflow has cleared.
It looks at the one object, so its cost does not grow with the fleet.
*/}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "aksflow.clusterMetadata" (list . "protect-edits") | nindent 2 }}
spec:
  # An object of a shape that this does not expect must not stop Rancher.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - apiGroups: [management.cattle.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [clusters, clusters/status]
  variables:
    - {name: applied, expression: "object.?status.?appliedSpec.?aksConfig.orValue(null)"}
    - {name: wasApplied, expression: "oldObject.?status.?appliedSpec.?aksConfig.orValue(null)"}
  validations:
    # The last two terms let a newer Rancher write the same specs with more fields.
    - expression: >-
        variables.applied == null || variables.wasApplied == null || variables.applied == variables.wasApplied ||
        variables.applied != object.spec.aksConfig || variables.wasApplied == oldObject.spec.aksConfig
      reason: Invalid
      message: aksflow has not taken up this edit yet, so it does not count as applied. Check that aksflow's starter is running
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "aksflow.clusterMetadata" (list . "protect-edits") | nindent 2 }}
spec:
  policyName: {{ include "aksflow.name" . }}-protect-edits
  validationActions: [Deny]
{{- end }}
