{{- if not .Values.temporal.address }}
{{- $this := list . "temporal" }}
{{- $values := .Values.temporal.embedded }}
apiVersion: v1
kind: Service
metadata:
  {{- include "aksflow.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "aksflow.selector" $this | nindent 4 }}
  ports:
    - {name: grpc, port: 7233, targetPort: grpc}
---
# A StatefulSet, so that two servers never open the database at once.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "aksflow.metadata" $this | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "aksflow.name" . }}-temporal
  selector:
    matchLabels:
      {{- include "aksflow.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "aksflow.selector" $this | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "aksflow.pod" (list . 1000) | nindent 6 }}
      containers:
        - name: temporal
          image: {{ printf "%s:%v" $values.image.repository $values.image.tag | quote }}
          args:
            - server
            - start-dev
            - --db-filename=/home/temporal/temporal.db
            - {{ print "--namespace=" .Values.temporal.namespace | quote }}
            - --ip=0.0.0.0
            # The web UI has no login, so only kubectl port-forward reaches it.
            - --ui-ip=127.0.0.1
            - --log-format=json
            - --dynamic-config-value=frontend.enableServerVersionCheck=false
            # An eager activity skips the task queue, and one partition spares the others a hop.
            - --dynamic-config-value=system.enableActivityEagerExecution=true
            - --dynamic-config-value=matching.numTaskqueueReadPartitions=1
            - --dynamic-config-value=matching.numTaskqueueWritePartitions=1
          ports:
            - {name: grpc, containerPort: 7233}
          # The server has no flag for retention. As a probe, the command is
          # repeated until the server is up, and runs again after every change.
          startupProbe:
            exec:
              command:
                - temporal
                - operator
                - namespace
                - update
                - {{ print "--namespace=" .Values.temporal.namespace | quote }}
                - --retention={{ $values.retention }}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 90
          livenessProbe:
            tcpSocket: {port: grpc}
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          securityContext:
            {{- include "aksflow.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /home/temporal}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  {{- if not $values.persistence.enabled }}
        - {name: data, emptyDir: {}}
  {{- else }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $values.persistence.size }}}
  {{- end }}
{{- if $values.networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "aksflow.metadata" $this | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "aksflow.selector" $this | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            {{- include "aksflow.operatorSelector" . | nindent 12 }}
      ports:
        - {protocol: TCP, port: 7233}
{{- end }}
{{- end }}
