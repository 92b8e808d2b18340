{{- $name := include "funcflow.name" . -}}
{{- $persistence := .Values.temporal.embedded.persistence -}}
{{- if .Values.caBundle }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "funcflow.labels" . | nindent 4 }}
data:
  ca.crt: {{ .Values.caBundle | quote }}
{{- end }}
{{- if and .Values.webhook.secret (not .Values.webhook.existingSecret) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "funcflow.labels" . | nindent 4 }}
data:
  {{ .Values.webhook.key }}: {{ .Values.webhook.secret | b64enc | quote }}
{{- end }}
{{- if and (not .Values.temporal.address) $persistence.enabled (not $persistence.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}-temporal
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "funcflow.labels" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $persistence.storageClassName }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests:
      storage: {{ $persistence.size | quote }}
{{- end }}
