apiVersion: v2
name: funcflow
description: Takes a function from commit to serving, on durable Temporal workflows
type: application
version: 0.1.0
appVersion: 0.1.0
# Native sidecars are on by default from 1.29.
kubeVersion: '>=1.29.0-0'
