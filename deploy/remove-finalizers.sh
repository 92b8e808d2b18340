#!/bin/sh
# After an uninstall nothing removes Funcflow's finalizer, so Functions and their namespaces cannot finish deleting.
# This removes that finalizer and no other. It deletes nothing, and a new install puts it back.
# Usage: remove-finalizers.sh [NAMESPACE]    (default: every namespace)
set -eu

finalizer=funcflow.dev/cleanup
scope=${1:+--namespace=$1}
held=$(kubectl get functions.funcflow.dev "${scope:---all-namespaces}" --output=go-template --template='
  {{- range $fn := .items}}{{range $index, $name := .metadata.finalizers}}{{if eq $name "'$finalizer'"}}
    {{- println $fn.metadata.namespace $fn.metadata.name $index}}
  {{- end}}{{end}}{{end}}')

echo "$held" | while read -r namespace name index; do
  [ -n "$name" ] || continue
  path=/metadata/finalizers/$index
  kubectl patch functions.funcflow.dev "$name" --namespace="$namespace" --type=json \
    --patch="[{op: test, path: $path, value: $finalizer}, {op: remove, path: $path}]"
done
