{{- $monitoring := .Values.monitoring -}}
{{- $metadata := include "funcflow.metadata" . | fromYaml | merge (dict "labels" (deepCopy $monitoring.labels)) -}}
{{- if $monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [funcflow, funcflow-router] }
  podMetricsEndpoints:
    - port: metrics
    # The SDK's own namespace label is Temporal's, and becomes exported_namespace.
    - port: sdk-metrics
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace `namespace!=""` (printf "namespace=%q" .Release.Namespace) | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge (dict "name" (printf "%s-dashboard" $metadata.name) "labels" (dict "grafana_dashboard" "1")) $metadata | toYaml | nindent 2 }}
data:
  funcflow.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
