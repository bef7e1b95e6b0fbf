{{- define "aksflow.approvalPolicy" }}
{{- $defaults := .Values.policies }}
{{- include "aksflow.peoplesWrites" . }}
variables:
  {{- include "aksflow.objectVariables" . | nindent 2 }}
  # Rancher's cluster stands for the config of its name.
  - name: rights
    expression: >-
      authorizer.group(object.kind == 'Rollout' ? 'aksflow.io' : 'aks.cattle.io').resource(object.kind == 'Rollout' ? 'rollouts' : 'aksclusterconfigs').
      namespace(object.metadata.?namespace.orValue('cattle-global-data')).name(object.metadata.?name.orValue(''))
  - name: safeguards
    expression: >-
      {{ include "aksflow.safeguards" . }}.
      filter(name, object.kind != 'Rollout' && ('aksflow.io/' + name) in variables.changed).
      map(name, {'name': name,
        'now': string(variables.now[?('aksflow.io/' + name)].orValue('')).trim().lowerAscii(),
        'was': string(variables.was[?('aksflow.io/' + name)].orValue('')).trim().lowerAscii()})
  # All but the changes that are certain to tighten. A config's own window or deletion policy would replace that of its cluster in Rancher.
  - name: loosened
    expression: >-
      variables.safeguards.filter(s, !(
        object.kind == 'Cluster' && s.was == '' ||
        s.name == 'approval' && s.now == 'required' && s.was != 'other-person' ||
        {{- if ne $defaults.deletion "protect" }}
        s.name == 'deletion' && s.now == 'orphan' && s.was != 'protect' && !has(object.metadata.ownerReferences) ||
        {{- end }}
        {{- if eq $defaults.window "always" }}
        s.name == 'window' && s.was == '' && !has(object.metadata.ownerReferences) ||
        {{- end }}
        s.name == 'freeze' && !(s.now in ['', 'none']) && (s.was in ['', 'none'] || s.now.startsWith(s.was + ';')) ||
        (s.name + '=' + s.now) in {{ include "aksflow.strictest" . }}
      )).map(s, 'aksflow.io/' + s.name)
validations:
  - expression: >-
      !{{ include "aksflow.approves" . }} ||
      variables.rights.check('approve').allowed()
    reason: Forbidden
    message: approving needs the verb approve, which the role {{ include "aksflow.name" . }}-approver has
  - expression: variables.loosened.size() == 0 || variables.rights.check('loosen').allowed()
    reason: Forbidden
    messageExpression: >-
      'this change to ' + variables.loosened.join(', ') + ' may loosen a safeguard, which needs the verb loosen on aksclusterconfigs'
  # The owner's annotations are policies too. Kubernetes removes the reference to an owner that is gone.
  - expression: >-
      object.kind != 'AKSClusterConfig' || oldObject == null ||
      object.metadata.?ownerReferences.orValue([]) == oldObject.metadata.?ownerReferences.orValue([]) ||
      request.userInfo.username == 'system:serviceaccount:kube-system:generic-garbage-collector' || variables.rights.check('loosen').allowed()
    reason: Forbidden
    message: another owner may have other safeguards, so changing it needs the verb loosen on aksclusterconfigs
{{- end }}

{{- if or .Values.admissionPolicies.restrictApprovals (include "aksflow.needsTwoPeople" .) }}
{{- include "aksflow.validatingPolicy" (list . "restrict-approvals" (include "aksflow.approvalPolicy" .)) }}
{{- end }}
