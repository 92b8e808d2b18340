{{- if .Values.crds.install }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: funcflow-view
  labels:
    {{- include "funcflow.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
rules:
  - apiGroups: [funcflow.dev]
    resources: [functions, functions/status, functions/scale, releases, invocations, invocations/status]
    verbs: [get, list, watch]
---
# Kubernetes folds view into edit, and edit into admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: funcflow-edit
  labels:
    {{- include "funcflow.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
rules:
  - apiGroups: [funcflow.dev]
    resources: [functions, invocations]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [funcflow.dev]
    resources: [functions/scale]
    verbs: [get, update, patch]
{{- end }}
