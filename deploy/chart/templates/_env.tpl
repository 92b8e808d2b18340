{{- define "funcflow.env" -}}
{{- $v := .Values -}}
{{- $temporal := $v.temporal -}}
{{- $env := dict
  "FUNCFLOW_REGISTRY" (required "say where built images go: --set registry=registry.example.com/team" $v.registry)
  "FUNCFLOW_REGISTRY_LAYOUT" $v.registryLayout
  "FUNCFLOW_REGISTRY_PULL_HOST" $v.registryPullHost
  "FUNCFLOW_REGISTRY_AUTH_FILE" (and $v.registrySecret "/etc/funcflow/registry/.dockerconfigjson")
  "FUNCFLOW_REGISTRY_IDENTITY" $v.registryIdentity
  "FUNCFLOW_INSECURE_REGISTRIES" (join "," $v.insecureRegistries)
  "FUNCFLOW_WATCH_NAMESPACES" (join "," $v.watchNamespaces)
  "FUNCFLOW_ROUTER_SELECTOR" (include "funcflow.routerSelectorText" .)
  "FUNCFLOW_CLUSTER_NAME" ($v.clusterName | default (and (not $temporal.address) "local"))
  "FUNCFLOW_RUNTIMES" (and $v.runtimes (toJson $v.runtimes))
  "FUNCFLOW_HTTP_PROXY" $v.proxy.httpProxy
  "FUNCFLOW_HTTPS_PROXY" $v.proxy.httpsProxy
  "FUNCFLOW_NO_PROXY" $v.proxy.noProxy
  "FUNCFLOW_CA_FILE" (and $v.caBundle "/etc/funcflow/ca/ca.crt")
  "FUNCFLOW_SIGNING_DIR" (and $v.signingSecret "/etc/funcflow/signing")
  "FUNCFLOW_NOTIFY" (and $v.notify (toJson $v.notify))
  "OTEL_EXPORTER_OTLP_ENDPOINT" $v.tracing.endpoint
  "FUNCFLOW_INVOCATION_RATE" $v.invocationRate
  "FUNCFLOW_BUILD_CONCURRENCY" $v.buildConcurrency
  "FUNCFLOW_BUILDER_IDLE_TIME" $v.builders.idleTime
  "FUNCFLOW_IDLE_BUILDERS" $v.builders.maxIdle
  "FUNCFLOW_WORK_DISK_SIZE" (include "funcflow.quantity" $v.workDisk.sizeLimit)
  "FUNCFLOW_TEMPORAL_DISK_SIZE" (and (not $temporal.address) (include "funcflow.quantity" $temporal.embedded.persistence.size))
  "FUNCFLOW_LOG_LEVEL" $v.logLevel
  "FUNCFLOW_TEMPORAL_UI_URL" $temporal.uiUrl
  "TEMPORAL_ADDRESS" ($temporal.address | default "127.0.0.1:7233")
  "TEMPORAL_NAMESPACE" $temporal.namespace
-}}
{{- range $runtime, $image := $v.images -}}
{{- $_ := set $env (printf "FUNCFLOW_IMAGE_%s" (upper $runtime)) $image -}}
{{- end -}}
{{- if $temporal.address -}}
{{- $tls := $temporal.tls -}}
{{- $env = merge $env (dict
  "TEMPORAL_TLS" (and (or $tls.enabled $tls.caSecret $tls.clientSecret $temporal.apiKey.existingSecret) "true")
  "TEMPORAL_TLS_SERVER_NAME" $tls.serverName
  "TEMPORAL_TLS_SERVER_CA_CERT_PATH" (and $tls.caSecret "/etc/funcflow/temporal-ca/ca.crt")
  "TEMPORAL_TLS_CLIENT_CERT_PATH" (and $tls.clientSecret "/etc/funcflow/temporal-client/tls.crt")
  "TEMPORAL_TLS_CLIENT_KEY_PATH" (and $tls.clientSecret "/etc/funcflow/temporal-client/tls.key")
) -}}
{{- end -}}
- name: HOME
  value: /tmp
{{- /* V8 and glibc size their pools by the node's memory and cores, which is far more than the operator needs. */}}
- name: NODE_OPTIONS
  value: --max-semi-space-size=8
- name: MALLOC_ARENA_MAX
  value: '2'
- name: FUNCFLOW_NAMESPACE
  valueFrom:
    fieldRef:
      fieldPath: metadata.namespace
{{- range $name, $value := $env }}{{ if $value }}
- name: {{ $name }}
  value: {{ $value | quote }}
{{- end }}{{ end }}
{{- if or $v.webhook.secret $v.webhook.existingSecret }}
- name: FUNCFLOW_WEBHOOK_SECRET
  valueFrom:
    secretKeyRef:
      name: {{ $v.webhook.existingSecret | default (printf "%s-webhook" (include "funcflow.name" .)) }}
      key: {{ $v.webhook.key }}
{{- end }}
{{- if and $temporal.address $temporal.apiKey.existingSecret }}
- name: TEMPORAL_API_KEY
  valueFrom:
    secretKeyRef:
      name: {{ $temporal.apiKey.existingSecret }}
      key: {{ $temporal.apiKey.key }}
{{- end }}
{{- with $v.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}
