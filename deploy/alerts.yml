# Prometheus alert rules. They expect all processes that share a database under one `job`.
groups:
  - name: outboxd
    rules:
      - alert: OutboxdMetricsMissing
        expr: absent(outboxd_database_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No outboxd process is being scraped"
          runbook: docs/runbook.md#the-api-or-the-database-fails

      - alert: OutboxdDatabaseUnreachable
        expr: min by (job) (outboxd_database_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "An outboxd process cannot read its database"
          runbook: docs/runbook.md#the-api-or-the-database-fails

      - alert: OutboxdNoWorker
        expr: max by (job) (outboxd_workers) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No outboxd worker is running"
          runbook: docs/runbook.md#no-worker

      - alert: OutboxdApiErrors
        expr: >-
          sum by (job) (rate(outboxd_http_requests_total{route=~"/v1/.*", status=~"5.."}[5m]))
          / sum by (job) (rate(outboxd_http_requests_total{route=~"/v1/.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of API requests fail"
          runbook: docs/runbook.md#the-api-or-the-database-fails

      - alert: OutboxdDestinationDown
        expr: max by (job, destination) (outboxd_destination_down) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.destination }} is down"
          runbook: docs/runbook.md#a-destination-fails

      - alert: OutboxdBacklogOld
        expr: >-
          max by (job, destination) (outboxd_oldest_waiting_seconds) > 600
          unless max by (job, destination) (outboxd_destination_down + outboxd_destination_paused) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A delivery to {{ $labels.destination }} has waited {{ $value | humanizeDuration }}"
          runbook: docs/runbook.md#delivery-is-slow

      - alert: OutboxdDeliveriesFailed
        expr: max by (job, destination) (outboxd_failed_deliveries) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.destination }} has {{ $value }} failed deliveries"
          runbook: docs/runbook.md#deliveries-have-failed

      - alert: OutboxdAttemptsFailing
        expr: >-
          sum by (job, destination) (rate(outboxd_attempts_total{outcome!="delivered"}[10m]))
          / sum by (job, destination) (rate(outboxd_attempts_total[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the attempts at {{ $labels.destination }} fail"
          runbook: docs/runbook.md#a-destination-fails

      - alert: OutboxdDestinationPaused
        expr: max by (job, destination) (outboxd_backlog * outboxd_destination_paused) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.destination }} is paused with {{ $value }} waiting"
          runbook: docs/runbook.md#a-destination-is-paused
