apiVersion: v1
kind: Service
metadata:
  {{- include "funcflow.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "funcflow.selector" . | nindent 4 }}
  ports:
    - { name: webhook, port: 8080, targetPort: webhook }
