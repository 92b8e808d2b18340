{{- $name := printf "%s-router" (include "funcflow.name" .) -}}
{{- $globalName := printf "%s-router" (include "funcflow.globalName" .) -}}
{{- $labels := merge (include "funcflow.routerSelector" . | fromYaml) (include "funcflow.labels" . | fromYaml) -}}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" $labels -}}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" $name "namespace" .Release.Namespace) -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- toYaml $metadata | nindent 2 }}
---
# To find the other routers.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  {{- toYaml $subjects | nindent 2 }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $scoped := dict "name" $globalName "labels" $labels }}
{{- if $namespace }}{{ $_ := set $scoped "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $scoped | nindent 2 }}
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch]
  # It lists itself in the slices of the Functions that it routes, and wakes their Deployments.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch, patch]
  - apiGroups: [apps]
    resources: [deployments/scale]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $scoped | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $globalName | quote }} }
subjects:
  {{- toYaml $subjects | nindent 2 }}
{{- end }}
