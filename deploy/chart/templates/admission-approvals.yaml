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
      filter(name, !(object.kind in ['Rollout', 'Standard']) && ('aksflow.io/' + name) in variables.changed).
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
  # What a Standard newly asks of the safeguards, unless that is certain to tighten them.
  - {name: required, expression: "object.kind == 'Standard' ? object.spec.require : dyn({})"}
  - name: loosenedByStandard
    expression: >-
      object.kind != 'Standard' || oldObject != null &&
      ['selector', 'require'].all(field, object.spec[?field] == oldObject.spec[?field]) ? [] :
      {{ include "aksflow.safeguards" . }}.filter(name,
        name in variables.required.?removePolicies.orValue([]) ||
        name in variables.required.?policies.orValue({}) && (variables.required.policies[name] == null ||
          [string(variables.required.policies[name]).trim().lowerAscii()].exists(value, !(
            name == 'approval' && value == 'required' || name == 'freeze' && value != 'none' ||
            (name + '=' + value) in {{ include "aksflow.strictest" . }}))))
  - name: exempts
    expression: >-
      object.kind == 'Standard' && object.spec.?exemptions.orValue([]).exists(e,
        oldObject == null || !(e in oldObject.spec.?exemptions.orValue([])))
validations:
  - expression: >-
      object.kind != 'Rollout' || oldObject != null || !object.spec.?change.?held.orValue(false) ||
      authorizer.group('aks.cattle.io').resource('aksclusterconfigs').namespace(object.metadata.namespace).check('approve').allowed()
    reason: Forbidden
    message: a rollout of held steps approves them, which needs the verb approve on aksclusterconfigs
  - expression: >-
      variables.loosenedByStandard.size() == 0 && !variables.exempts ||
      authorizer.group('aks.cattle.io').resource('aksclusterconfigs').namespace(object.metadata.namespace).check('loosen').allowed()
    reason: Forbidden
    messageExpression: >-
      (variables.exempts ? 'an exemption' : 'requiring ' + variables.loosenedByStandard.join(', ') + ' may loosen a safeguard, which') +
      ' needs the verb loosen on aksclusterconfigs'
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
