{{- range $component := list "starter" "worker" }}
{{- $this := list $ $component }}
{{- $values := get $.Values $component }}
{{- $files := include "aksflow.files" $this | trim }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "aksflow.metadata" $this | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "aksflow.metadata" $this | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  # The probe answers before the process has connected to anything. One that then
  # exits must stop the rollout, not replace a pod that works.
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- include "aksflow.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "aksflow.selector" $this | nindent 8 }}
    spec:
      serviceAccountName: {{ include "aksflow.name" $ }}-{{ $component }}
      {{- include "aksflow.pod" (list $ 1007) | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "aksflow.selector" $this | nindent 14 }}
      containers:
        - name: {{ $component }}
          image: {{ include "aksflow.image" $ }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            - {{ $component }}
            - --listen=:8080
            {{- if $.Values.debug }}
            - --debug
            {{- end }}
            {{- with $.Values.watchNamespace }}
            - --namespace={{ . }}
            {{- end }}
            {{- if eq $component "starter" }}
            - --leader-elect={{ $.Release.Namespace }}
            {{- else }}
            {{- range $.Values.credentialNamespaces }}
            - --credential-namespaces={{ . }}
            {{- end }}
            - --step-timeout={{ $values.stepTimeout }}
            - --watch-azure={{ $values.watchAzure | default "5m" }}
            {{- with $values.prometheus }}
            - {{ printf "--prometheus=%s" . | quote }}
            {{- end }}
            {{- if $values.prometheusTokenSecret }}
            - --prometheus-token-file=/etc/aksflow/prometheus/token
            {{- end }}
            {{- with $values.prometheusCredential }}
            - {{ printf "--prometheus-credential=%s" . | quote }}
            {{- end }}
            {{- if $.Values.notifications.secret }}
            - --notifications=/etc/aksflow/notifications/routes.yaml
            {{- end }}
            {{- if $values.checkDisruptionBudgets }}
            - --check-disruption-budgets
            {{- end }}
            {{- range $name, $value := $.Values.policies }}
            - {{ printf "--default-%s=%s" $name $value | quote }}
            {{- end }}
            {{- range $.Values.azure.workloadIdentity }}
            - --workload-identity={{ . }}
            {{- end }}
            {{- range $.Values.azure.managedIdentity }}
            - --managed-identity={{ . }}
            {{- end }}
            {{- end }}
          env:
            {{- include "aksflow.temporalEnv" $ | nindent 12 }}
            {{- with include "aksflow.proxyEnv" $ }}
            {{- nindent 12 . }}
            {{- end }}
            {{- if $.Values.additionalTrustedCAs }}
            # Go reads this folder as well as the image's bundle of public CAs.
            - {name: SSL_CERT_DIR, value: /etc/aksflow/ssl}
            {{- end }}
            {{- if and (eq $component "worker") $.Values.azure.workloadIdentity }}
            - {name: AZURE_FEDERATED_TOKEN_FILE, value: /etc/aksflow/azure/token}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          securityContext:
            {{- include "aksflow.containerSecurity" $ | nindent 12 }}
          {{- if $files }}
          volumeMounts:
            - {name: files, mountPath: /etc/aksflow, readOnly: true}
      volumes:
        - name: files
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- nindent 14 $files }}
          {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "aksflow.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- if semverCompare ">=1.27-0" $.Capabilities.KubeVersion.Version }}
  # Pods that keep crashing must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "aksflow.selector" $this | nindent 6 }}
{{- end }}
