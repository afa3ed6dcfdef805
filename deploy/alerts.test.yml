# promtool test rules deploy/alerts.test.yml
# Each case lists every alert that fires, so it also shows that the others stay quiet.
rule_files: [alerts.yml]

tests:
  - name: a healthy system with an empty paused destination and a few retries fires nothing
    interval: 1m
    input_series:
      - {series: 'outboxd_database_up{job="o"}', values: 1+0x60}
      - {series: 'outboxd_workers{job="o"}', values: 1 0 2+0x58}
      - {series: 'outboxd_backlog{job="o", destination="idle"}', values: 0+0x60}
      - {series: 'outboxd_destination_paused{job="o", destination="idle"}', values: 1+0x60}
      - {series: 'outboxd_failed_deliveries{job="o", destination="partner"}', values: 0+0x60}
      - {series: 'outboxd_oldest_waiting_seconds{job="o", destination="partner"}', values: 600+0x60}
      - {series: 'outboxd_attempts_total{job="o", destination="partner", outcome="delivered"}', values: 0+80x60}
      - {series: 'outboxd_attempts_total{job="o", destination="partner", outcome="retry"}', values: 0+20x60}
      - {series: 'outboxd_http_requests_total{job="o", route="/v1/orders", status="409"}', values: 0+200x60}
      - {series: 'outboxd_http_requests_total{job="o", route="/v1/orders", status="503"}', values: 0+1x60}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, destination) (ALERTS{alertstate="firing"})', eval_time: 1m}
      - {expr: *firing, eval_time: 60m}

  - name: silence fires
    interval: 1m
    promql_expr_test:
      - {expr: *firing, eval_time: 4m}
      - expr: *firing
        eval_time: 5m
        exp_samples: [{labels: '{alertname="OutboxdMetricsMissing"}', value: 1}]

  - name: one process without its database, no worker, and failing orders among healthy probes
    interval: 1m
    input_series:
      - {series: 'outboxd_database_up{job="o", instance="a"}', values: 1+0x10}
      - {series: 'outboxd_database_up{job="o", instance="b"}', values: 0+0x10}
      - {series: 'outboxd_workers{job="o", instance="a"}', values: 0+0x10}
      - {series: 'outboxd_http_requests_total{job="o", route="/healthz", status="200"}', values: 0+1000x10}
      - {series: 'outboxd_http_requests_total{job="o", route="/v1/orders", status="503"}', values: 0+1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="OutboxdDatabaseUnreachable"}', value: 1}
          - {labels: '{alertname="OutboxdNoWorker"}', value: 1}
          - {labels: '{alertname="OutboxdApiErrors"}', value: 1}

  - name: a wrong URL pages once, however many processes report it
    interval: 1m
    input_series:
      - {series: 'outboxd_database_up{job="o"}', values: 1+0x30}
      - {series: 'outboxd_destination_down{job="o", instance="a", destination="partner"}', values: 1+0x30}
      - {series: 'outboxd_destination_down{job="o", instance="b", destination="partner"}', values: 1+0x30}
      - {series: 'outboxd_destination_paused{job="o", instance="a", destination="partner"}', values: 0+0x30}
      - {series: 'outboxd_oldest_waiting_seconds{job="o", instance="a", destination="partner"}', values: 0+60x30}
      - {series: 'outboxd_failed_deliveries{job="o", instance="a", destination="partner"}', values: 0+0x20 3+0x9}
      - {series: 'outboxd_attempts_total{job="o", destination="partner", outcome="retry"}', values: 0+12x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: [{labels: '{alertname="OutboxdDestinationDown", destination="partner"}', value: 1}]
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="OutboxdDestinationDown", destination="partner"}', value: 1}
          - {labels: '{alertname="OutboxdAttemptsFailing", destination="partner"}', value: 1}
          - {labels: '{alertname="OutboxdDeliveriesFailed", destination="partner"}', value: 1}

  - name: an old backlog pages, and a paused one only warns
    interval: 1m
    input_series:
      - {series: 'outboxd_database_up{job="o"}', values: 1+0x30}
      - {series: 'outboxd_oldest_waiting_seconds{job="o", destination="slow"}', values: 0+60x30}
      - {series: 'outboxd_destination_down{job="o", destination="slow"}', values: 0+0x30}
      - {series: 'outboxd_destination_paused{job="o", destination="slow"}', values: 0+0x30}
      - {series: 'outboxd_oldest_waiting_seconds{job="o", destination="resting"}', values: 0+60x30}
      - {series: 'outboxd_destination_down{job="o", destination="resting"}', values: 0+0x30}
      - {series: 'outboxd_destination_paused{job="o", destination="resting"}', values: 1+0x30}
      - {series: 'outboxd_backlog{job="o", destination="resting"}', values: 7+0x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="OutboxdBacklogOld", destination="slow"}', value: 1}
          - {labels: '{alertname="OutboxdDestinationPaused", destination="resting"}', value: 1}
    alert_rule_test:
      - alertname: OutboxdBacklogOld
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: o, destination: slow, severity: critical}
            exp_annotations:
              summary: A delivery to slow has waited 30m 0s
              runbook: docs/runbook.md#delivery-is-slow
