{{- define "funcflow.name" -}}
{{- ternary .Release.Name (printf "%s-funcflow" .Release.Name) (contains "funcflow" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{/* For objects outside the release's namespace, where two releases could meet. */}}
{{- define "funcflow.globalName" -}}
{{ .Release.Namespace }}:{{ include "funcflow.name" . }}
{{- end -}}

{{- define "funcflow.selector" -}}
app.kubernetes.io/name: funcflow
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "funcflow.routerSelector" -}}
app.kubernetes.io/name: funcflow-router
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "funcflow.routerSelectorText" -}}
app.kubernetes.io/name=funcflow-router,app.kubernetes.io/instance={{ .Release.Name }}
{{- end -}}

{{- define "funcflow.labels" -}}
{{ include "funcflow.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end -}}

{{- define "funcflow.metadata" -}}
name: {{ include "funcflow.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "funcflow.labels" . | nindent 2 }}
{{- end -}}

{{- define "funcflow.image" -}}
{{- if .Values.image.digest -}}
{{ .Values.image.repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end -}}

{{/* OpenShift refuses the ids that a pod chooses, and gives it others. */}}
{{- define "funcflow.podSecurity" -}}
{{- if .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
{{ omit .Values.podSecurityContext "runAsUser" "runAsGroup" "fsGroup" | toYaml }}
{{- else -}}
{{ toYaml .Values.podSecurityContext }}
{{- end -}}
{{- end -}}

{{- define "funcflow.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end -}}

{{/* The Secrets that the operator reads as files, by their folder under /etc/funcflow. */}}
{{- define "funcflow.secretMounts" -}}
{{- $all := dict "registry" .Values.registrySecret "signing" .Values.signingSecret -}}
{{- range $index, $receiver := .Values.notify -}}
{{- $_ := set $all (printf "notify-%d" $index) $receiver.secretRef.name -}}
{{- end -}}
{{- if .Values.temporal.address -}}
{{- $_ := set $all "temporal-ca" .Values.temporal.tls.caSecret -}}
{{- $_ := set $all "temporal-client" .Values.temporal.tls.clientSecret -}}
{{- end -}}
{{- range $folder, $secret := $all }}{{ if $secret }}
{{ $folder }}: {{ $secret | quote }}
{{- end }}{{ end }}
{{- end -}}

{{/* Helm would print a large number with an exponent. */}}
{{- define "funcflow.quantity" -}}
{{ ternary (int64 .) . (kindIs "float64" .) }}
{{- end -}}
