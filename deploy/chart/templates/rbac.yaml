{{- define "funcflow.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "funcflow.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end -}}
{{- $globalName := include "funcflow.globalName" . -}}
{{- $rules := .Files.Get "files/rules.yaml" | fromYamlArray -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "funcflow.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
# The uid of its own Namespace names a cluster that nobody named.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "funcflow.metadata" . | nindent 2 }}
rules:
  - apiGroups: ['']
    resources: [namespaces]
    resourceNames: [{{ .Release.Namespace | quote }}]
    verbs: [get]
  # To find the routers.
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "funcflow.metadata" . | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "funcflow.name" . }} }
{{ include "funcflow.subjects" . }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := dict "name" $globalName "labels" (include "funcflow.labels" $ | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- toYaml $rules | nindent 2 }}
  {{- if not $namespace }}
  # The nodes' architecture picks a base image's platform.
  - apiGroups: ['']
    resources: [nodes]
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $globalName | quote }} }
{{ include "funcflow.subjects" $ }}
{{- end }}
