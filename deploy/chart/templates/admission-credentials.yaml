{{- define "aksflow.credentialPolicy" }}
{{- include "aksflow.peoplesWrites" . }}
variables:
  {{- include "aksflow.objectVariables" . | nindent 2 }}
  - {name: credential, expression: "variables.spec == null ? '' : string(variables.spec.?azureCredentialSecret.orValue(''))"}
  - {name: oldCredential, expression: "variables.oldSpec == null ? '' : string(variables.oldSpec.?azureCredentialSecret.orValue(''))"}
  - {name: parts, expression: "variables.credential.split(':')"}
validations:
  # aksflow itself refuses a value that is not namespace:name. Rancher's cluster has no namespace of its own.
  - expression: >-
      variables.credential == variables.oldCredential || variables.parts.size() != 2 ||
      variables.parts[0] == object.metadata.?namespace.orValue('') ||
      authorizer.group('').resource('secrets').namespace(variables.parts[0]).name(variables.parts[1]).check('get').allowed()
    reason: Forbidden
    message: azureCredentialSecret must name a Secret that you may read, or one in the config's own namespace
{{- end }}

{{- if .Values.admissionPolicies.restrictCredentials }}
{{- include "aksflow.validatingPolicy" (list . "restrict-credentials" (include "aksflow.credentialPolicy" .)) }}
{{- end }}
