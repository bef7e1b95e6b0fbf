{{- if and .Values.admissionPolicies.protectEdits (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) }}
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
  matchConditions:
    # Only aksflow writes this condition, from the takeover on. aks-operator clears no applied spec.
    - name: taken-over
      expression: "oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Updating')"
    - name: not-a-restore
      expression: >-
        !(request.userInfo.username in {{ toJson .Values.admissionPolicies.recordWriters }}) &&
        !request.userInfo.username.startsWith('system:serviceaccount:cattle-resources-system:')
  variables:
    - {name: applied, expression: "object.?status.?appliedSpec.?aksConfig.orValue(null)"}
    - {name: wasApplied, expression: "oldObject.?status.?appliedSpec.?aksConfig.orValue(null)"}
    - {name: upstream, expression: "object.?status.?aksStatus.?upstreamSpec.orValue(null)"}
    # All that is new is what Rancher has read from Azure, so there is no edit to lose.
    - name: copied
      expression: >-
        variables.upstream != null && variables.applied.all(field, variables.applied[field] == null ||
        variables.applied[field] in [variables.wasApplied[?field].orValue(null), variables.upstream[?field].orValue(null)])
    # Rancher records an applied spec in a write of its own. A restore brings the rest of the status too.
    - name: restores
      expression: >-
        object.status.?conditions.orValue([]).filter(c, c.type == 'Updating') != oldObject.status.conditions.filter(c, c.type == 'Updating')
  validations:
    # The second line's first two terms let a newer Rancher write the same specs with more fields.
    - expression: >-
        variables.applied == null || variables.wasApplied == null || variables.applied == variables.wasApplied ||
        variables.applied != object.spec.aksConfig || variables.wasApplied == oldObject.spec.aksConfig || variables.copied || variables.restores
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
