{{/* How a starter or worker reaches Temporal, Kubernetes and Azure. */}}

{{- define "aksflow.temporalAddress" -}}
{{- .Values.temporal.address | default (printf "%s-temporal.%s.svc:7233" (include "aksflow.name" .) .Release.Namespace) -}}
{{- end }}

{{- define "aksflow.temporalEnv" -}}
{{- $temporal := .Values.temporal }}
{{- $tls := or $temporal.tls.enabled $temporal.tls.caSecret $temporal.tls.clientCertSecret $temporal.tls.serverName $temporal.apiKeySecret }}
{{- if and (not $temporal.address) (or $tls $temporal.viaProxy) }}
{{- fail "temporal.tls, temporal.apiKeySecret and temporal.viaProxy are for an existing Temporal: set temporal.address too" }}
{{- end -}}
- {name: TEMPORAL_ADDRESS, value: {{ include "aksflow.temporalAddress" . | quote }}}
- {name: TEMPORAL_NAMESPACE, value: {{ quote $temporal.namespace }}}
{{- if $tls }}
- {name: TEMPORAL_TLS, value: "true"}
{{- end }}
{{- with $temporal.apiKeySecret }}
- name: TEMPORAL_API_KEY
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: apiKey}
{{- end }}
{{- with $temporal.tls.serverName }}
- {name: TEMPORAL_TLS_SERVER_NAME, value: {{ quote . }}}
{{- end }}
{{- if $temporal.tls.caSecret }}
- {name: TEMPORAL_TLS_SERVER_CA_CERT_PATH, value: /etc/aksflow/temporal/ca.crt}
{{- end }}
{{- if $temporal.tls.clientCertSecret }}
- {name: TEMPORAL_TLS_CLIENT_CERT_PATH, value: /etc/aksflow/temporal/tls.crt}
- {name: TEMPORAL_TLS_CLIENT_KEY_PATH, value: /etc/aksflow/temporal/tls.key}
{{- end }}
{{- end }}

{{- define "aksflow.proxyEnv" -}}
{{- if or .Values.httpProxy .Values.httpsProxy }}
{{- /* The kubelet expands the variable. */}}
{{- $direct := list .Values.noProxy "$(KUBERNETES_SERVICE_HOST)" }}
{{- if not .Values.temporal.viaProxy }}
{{- $direct = append $direct (include "aksflow.temporalAddress" .) }}
{{- end }}
{{- if hasPrefix "http://" .Values.worker.prometheus }}
{{- $direct = append $direct (urlParse .Values.worker.prometheus).host }}
{{- end }}
{{- if .Values.azure.managedIdentity }}
{{- $direct = append $direct "169.254.169.254" }}
{{- end -}}
- {name: HTTP_PROXY, value: {{ quote .Values.httpProxy }}}
- {name: HTTPS_PROXY, value: {{ quote .Values.httpsProxy }}}
- {name: NO_PROXY, value: {{ compact $direct | join "," | quote }}}
{{- end }}
{{- end }}

{{/* The sources of the volume at /etc/aksflow. Takes the root context and a component's name. */}}
{{- define "aksflow.files" -}}
{{- $values := (first .).Values }}
{{- if $values.additionalTrustedCAs }}
- secret:
    name: tls-ca-additional
    items: [{key: ca-additional.pem, path: ssl/ca-additional.pem}]
{{- end }}
{{- with $values.temporal.tls.caSecret }}
- secret:
    name: {{ quote . }}
    items: [{key: ca.crt, path: temporal/ca.crt}]
{{- end }}
{{- with $values.temporal.tls.clientCertSecret }}
- secret:
    name: {{ quote . }}
    items: [{key: tls.crt, path: temporal/tls.crt}, {key: tls.key, path: temporal/tls.key}]
{{- end }}
{{- if and (eq (last .) "worker") $values.notifications.secret }}
- secret:
    name: {{ quote $values.notifications.secret }}
    items: [{key: routes.yaml, path: notifications/routes.yaml}]
{{- end }}
{{- if and (eq (last .) "worker") $values.worker.prometheusTokenSecret }}
- secret:
    name: {{ quote $values.worker.prometheusTokenSecret }}
    items: [{key: token, path: prometheus/token}]
{{- end }}
{{- /* Projected here, so that Azure's admission webhook is not needed. */}}
{{- if and (eq (last .) "worker") $values.azure.workloadIdentity }}
- serviceAccountToken: {audience: "api://AzureADTokenExchange", expirationSeconds: 3600, path: azure/token}
{{- end }}
{{- end }}
