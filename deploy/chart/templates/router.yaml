{{- $name := printf "%s-router" (include "funcflow.name" .) -}}
{{- $labels := merge (include "funcflow.routerSelector" . | fromYaml) (include "funcflow.labels" . | fromYaml) -}}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" $labels -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  replicas: {{ .Values.router.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 100%, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{- include "funcflow.routerSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (deepCopy $labels) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .Values.router.drainSeconds }}
      securityContext:
        {{- include "funcflow.podSecurity" . | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "funcflow.routerSelector" . | nindent 14 }}
      containers:
        - name: router
          image: {{ include "funcflow.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [node, --max-semi-space-size=16, /app/dist/router.js]
          env:
            - { name: FUNCFLOW_NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: FUNCFLOW_ROUTER_SELECTOR, value: {{ include "funcflow.routerSelectorText" . | quote }} }
            - { name: FUNCFLOW_WATCH_NAMESPACES, value: {{ join "," .Values.watchNamespaces | quote }} }
            - { name: FUNCFLOW_LOG_LEVEL, value: {{ .Values.logLevel }} }
            - { name: MALLOC_ARENA_MAX, value: '2' }
          ports:
            - { name: metrics, containerPort: 8081 }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 1
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            {{- toYaml .Values.router.resources | nindent 12 }}
          securityContext:
            {{- include "funcflow.containerSecurity" . | nindent 12 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "funcflow.routerSelector" . | nindent 6 }}
