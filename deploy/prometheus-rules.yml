# Example rules for shopsync's /metrics. See docs/alerts.md.
groups:
  - name: shopsync
    rules:
      - alert: ShopsyncDown
        expr: up{job="shopsync"} == 0 or absent(up{job="shopsync"})
        for: 3m
        labels: { severity: critical }
        annotations: { summary: "shopsync {{ $labels.instance }} does not answer" }
      - alert: ShopsyncHeld
        expr: shopsync_concerns{level="problem", kind="held"} > 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "A run of {{ $labels.subject }} waits for approval" }
      - alert: ShopsyncProblem
        expr: shopsync_concerns{level="problem", kind!="held"} > 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.subject }} has a problem: {{ $labels.kind }}" }
      - alert: ShopsyncNeedsALook
        expr: shopsync_concerns{level="alert"} > 0
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.subject }}: {{ $labels.kind }}" }
      - alert: ShopsyncLagging
        expr: shopsync_lag_seconds{subject=~"source|destination:.*"} > 3600
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.subject }} is {{ $value | humanizeDuration }} behind" }
      - alert: ShopsyncLeftPaused
        expr: shopsync_job_paused == 1
        for: 12h
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.name }} is still paused" }
      - alert: ShopsyncQuotaNearlySpent
        expr: shopsync_erp_calls / shopsync_erp_quota > 0.9
        labels: { severity: warning }
        annotations: { summary: "The ERP {{ $labels.erp }} has had 90% of today's calls" }
