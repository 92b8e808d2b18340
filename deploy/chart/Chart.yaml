apiVersion: v2
name: funcflow
description: Takes a function from commit to serving, on durable Temporal workflows
type: application
version: 0.1.0
appVersion: 0.1.0
# The preStop sleep action, which drains a function's pods, is on by default from 1.30.
kubeVersion: '>=1.30.0-0'
