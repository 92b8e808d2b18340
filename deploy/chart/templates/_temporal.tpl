{{/*
The embedded Temporal. As a native sidecar it restarts by itself and stops after the operator.
It has no probe: the kubelet cannot reach the pod's loopback, and the operator's /readyz covers it.
*/}}
{{- define "funcflow.temporal" -}}
name: temporal
image: {{ .Values.temporal.embedded.image | quote }}
restartPolicy: Always
command: [temporal, server, start-dev]
args:
  # It has no authentication, so only the pod and a port-forward may reach it.
  - --ip=127.0.0.1
  - --port=7233
  - --ui-port=8233
  - --namespace={{ .Values.temporal.namespace }}
  - --db-filename=/data/temporal.db
  - --log-level=error
  - --sqlite-pragma=journal_mode=WAL
  - --sqlite-pragma=synchronous=NORMAL
  # The default of 20 adds 50 ms to every step of a workflow.
  - --dynamic-config-value=history.transferProcessorMaxPollRPS=1000
  - --dynamic-config-value=system.enableActivityEagerExecution=true
  - --dynamic-config-value=matching.numTaskqueueReadPartitions=1
  - --dynamic-config-value=matching.numTaskqueueWritePartitions=1
  # The operator is the only client, and hundreds of releases may start at once.
  {{- range list "frontend.rps" "frontend.namespaceRPS" "history.rps" "matching.rps" }}
  - --dynamic-config-value={{ . }}=20000
  {{- end }}
  - --dynamic-config-value=frontend.namespaceRPS.visibility=200
env:
  - name: HOME
    value: /tmp
  # Its heap is small, so this buys a good part of its CPU time for little memory.
  - name: GOGC
    value: '200'
resources:
  {{- toYaml .Values.temporal.embedded.resources | nindent 2 }}
securityContext:
  {{- include "funcflow.containerSecurity" . | nindent 2 }}
volumeMounts:
  - name: temporal-data
    mountPath: /data
  - name: temporal-tmp
    mountPath: /tmp
{{- end -}}
