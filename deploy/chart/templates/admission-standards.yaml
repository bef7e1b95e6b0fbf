{{- /* aksflow creates a Standard's rollouts with its own rights, so whoever writes one must have those too. */}}
{{- define "aksflow.standardPolicy" }}
matchConstraints:
  resourceRules:
    - {apiGroups: [aksflow.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [standards]}
validations:
  - expression: >-
      oldObject != null && object.spec == oldObject.spec ||
      authorizer.group('aksflow.io').resource('rollouts').namespace(object.metadata.namespace).check('create').allowed()
    reason: Forbidden
    message: a Standard starts rollouts, so writing one needs the right to create Rollouts in its namespace
{{- end }}

{{- if semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version }}
{{- include "aksflow.validatingPolicy" (list . "restrict-standards" (include "aksflow.standardPolicy" .)) }}
{{- end }}
