# A Prometheus rule file. The chart narrows each query to the release by replacing namespace!="".
groups:
  - name: funcflow
    rules:
      - alert: FuncflowDown
        expr: absent(funcflow_temporal_up{namespace!=""})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Funcflow operator is reporting. Functions keep serving, but nothing is released or repaired.
      - alert: FuncflowTemporalUnreachable
        expr: max by (namespace) (funcflow_temporal_up{namespace!=""}) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Funcflow cannot reach Temporal. Releases, Invocations and schedules are waiting.
      - alert: FuncflowWatchDown
        expr: min by (namespace, kind) (funcflow_watch_up{namespace!=""}) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Funcflow cannot watch {{ $labels.kind }}. Check its role and the API server.
      - alert: FuncflowFunctionsFailed
        expr: max by (namespace) (funcflow_functions{namespace!="", phase="Failed"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} Functions have a failed release. `kubectl get fn -A -o wide` gives the causes.'
      - alert: FuncflowQueueBacklog
        expr: max by (namespace, queue) (funcflow_queue_depth{namespace!=""}) > 10
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.queue }} queue has held more than 10 items for 30 minutes.
      - alert: FuncflowGitPollsFailing
        expr: >-
          sum by (namespace) (rate(funcflow_git_polls_total{namespace!="", result="error"}[15m]))
          / sum by (namespace) (rate(funcflow_git_polls_total{namespace!=""}[15m])) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Most git polls fail, so new commits are not released.
