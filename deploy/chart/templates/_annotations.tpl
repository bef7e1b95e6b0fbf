{{/* Generated from internal/policy by make generate. Do not edit. Each template is a list in CEL. */}}

{{/* The annotations that make whoever changes them an editor. */}}
{{- define "aksflow.edits" -}}
{{ list "aksflow.io/rollback" "aksflow.io/node-image" "aksflow.io/power" "aksflow.io/settings" "aksflow.io/request" "aksflow.io/routing" "aksflow.io/rotation" "aksflow.io/drift" | toJson }}
{{- end }}

{{/* The safeguards, by their short names. */}}
{{- define "aksflow.safeguards" -}}
{{ list "approval" "window" "freeze" "preflight" "safeguards" "deletion" "trust-rancher" | toJson }}
{{- end }}

{{/* The values that loosen nothing, whatever they replace. */}}
{{- define "aksflow.strictest" -}}
{{ list "approval=other-person" "preflight=on" "safeguards=strict" "deletion=protect" | toJson }}
{{- end }}
