{{- $name := include "funcflow.name" . -}}
{{- $embedded := not .Values.temporal.address -}}
{{- $secretMounts := include "funcflow.secretMounts" . | fromYaml -}}
{{- if and $embedded (gt (int .Values.replicas) 1) -}}
{{- fail "replicas above 1 need an external Temporal: set temporal.address" -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "funcflow.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # Two embedded servers must never open one database.
  strategy:
    {{- if $embedded }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
    {{- end }}
  selector:
    matchLabels:
      {{- include "funcflow.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "funcflow.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: operator
        # The operator's /etc/hosts. crane goes past the address guard for the name localhost, so it must lead nowhere.
        funcflow.dev/hosts: 255.255.255.255 localhost
        {{- if or .Values.caBundle .Values.webhook.secret }}
        funcflow.dev/config-checksum: {{ list .Values.caBundle .Values.webhook.secret | toJson | sha256sum }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      # A Service named funcflow would otherwise inject FUNCFLOW_* variables.
      enableServiceLinks: false
      securityContext:
        {{- include "funcflow.podSecurity" . | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if $embedded }}
      initContainers:
        - {{ include "funcflow.temporal" . | indent 10 | trim }}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "funcflow.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env:
            {{- include "funcflow.env" . | nindent 12 }}
          ports:
            - { name: webhook, containerPort: 8080 }
            - { name: metrics, containerPort: 8081 }
            - { name: sdk-metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 1
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "funcflow.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - { name: work, mountPath: /tmp }
            - { name: hosts, mountPath: /etc/hosts, subPath: hosts, readOnly: true }
            {{- if .Values.caBundle }}
            - { name: ca, mountPath: /etc/funcflow/ca, readOnly: true }
            {{- end }}
            {{- range $folder, $_ := $secretMounts }}
            - { name: {{ $folder }}, mountPath: /etc/funcflow/{{ $folder }}, readOnly: true }
            {{- end }}
      volumes:
        - name: hosts
          downwardAPI:
            items:
              - { path: hosts, fieldRef: { fieldPath: "metadata.annotations['funcflow.dev/hosts']" } }
        - name: work
          emptyDir:
            sizeLimit: {{ .Values.workDisk.sizeLimit | quote }}
            {{- with .Values.workDisk.medium }}
            medium: {{ . }}
            {{- end }}
        {{- if .Values.caBundle }}
        - name: ca
          configMap:
            name: {{ $name }}-ca
        {{- end }}
        {{- range $folder, $secret := $secretMounts }}
        - name: {{ $folder }}
          secret:
            secretName: {{ $secret | quote }}
        {{- end }}
        {{- if $embedded }}
        - name: temporal-tmp
          emptyDir: {}
        - name: temporal-data
          {{- with .Values.temporal.embedded.persistence }}
          {{- if .enabled }}
          persistentVolumeClaim:
            claimName: {{ .existingClaim | default (printf "%s-temporal" $name) }}
          {{- else }}
          emptyDir: {}
          {{- end }}
          {{- end }}
        {{- end }}
