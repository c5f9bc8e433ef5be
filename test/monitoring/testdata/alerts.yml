# The relay "well" raises no alert. "ill" and "alone" raise all of them between them.
rule_files: [../../../configs/prometheus/alerts.yml]
evaluation_interval: 30s
tests:
  - interval: 30s
    input_series:
      - {series: 'up{instance="well", job="throng"}', values: 1x40}
      - {series: 'up{instance="ill", job="throng"}', values: 1x40}
      - {series: 'throng_cell_attached{instance="well"}', values: 1x40}
      - {series: 'throng_cell_attached{instance="ill"}', values: 1x40}
      - {series: 'throng_players{instance="well"}', values: 50x40}
      - {series: 'throng_players{instance="ill"}', values: 50x40}
      - {series: 'throng_ticks_total{instance="well"}', values: 0+600x40}
      - {series: 'throng_ticks_total{instance="ill"}', values: 600x40}
      - {series: 'throng_fanout_duration_seconds_sum{instance="well"}', values: 0+15x40}
      - {series: 'throng_fanout_duration_seconds_sum{instance="ill"}', values: 0+27x40}
      - {series: 'throng_governor_level{instance="well"}', values: 0x30 1x9}
      - {series: 'throng_governor_level{instance="ill"}', values: 2x40}
      - {series: 'throng_read_datagrams_total{instance="well"}', values: 0+10000x40}
      - {series: 'throng_read_datagrams_total{instance="ill"}', values: 0+10000x40}
      - {series: 'throng_drops_total{instance="well", reason="kernel"}', values: 0+10x40}
      - {series: 'throng_drops_total{instance="ill", reason="kernel"}', values: 0+500x40}
      - {series: 'throng_refusals_total{instance="well", reason="full"}', values: 3x40}
      - {series: 'throng_refusals_total{instance="ill", reason="full"}', values: 0+1x40}
      - {series: 'throng_leaves_total{instance="well", reason="too_slow"}', values: 0x35 1x4}
      - {series: 'throng_leaves_total{instance="ill", reason="too_slow"}', values: 0+1x40}
      - {series: 'throng_redirects_total{instance="well"}', values: 0+20x40}
      - {series: 'throng_redirects_total{instance="ill"}', values: 0x40}
      - {series: 'throng_redirect_fallbacks_total{instance="well"}', values: 0+1x40}
      - {series: 'throng_redirect_fallbacks_total{instance="ill"}', values: 0+5x40}
      - {series: 'throng_panics_total{instance="well"}', values: 0x40}
      - {series: 'throng_panics_total{instance="ill"}', values: 0x35 1x4}
      - {series: 'throng_cluster_enabled{instance="well"}', values: 1x40}
      - {series: 'throng_cluster_enabled{instance="ill"}', values: 1x40}
      - {series: 'throng_nats_connected{instance="well"}', values: 1x38 0 1}
      - {series: 'throng_nats_connected{instance="ill"}', values: 0x40}
      - {series: 'throng_origin_conflict{instance="well"}', values: 0x39 1}
      - {series: 'throng_origin_conflict{instance="ill"}', values: 1x40}
      - {series: 'throng_log_lines_dropped_total{instance="well"}', values: 7x40}
      - {series: 'throng_log_lines_dropped_total{instance="ill"}', values: 0+1x40}
      - {series: 'up{instance="alone", job="throng"}', values: 0x40}
      - {series: 'throng_cell_attached{instance="alone"}', values: 0x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="ThrongDown", instance="alone"}', value: 1}
          - {labels: '{alertname="ThrongNoCell", instance="alone"}', value: 1}
          - {labels: '{alertname="ThrongCellStalled", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongFanOutOverruns", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongGovernorEngaged", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongKernelDrops", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongFull", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongPlayersTooSlow", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongRedirectsFail", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongPanicked", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongNoNATS", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongTwoOrigins", instance="ill"}', value: 1}
          - {labels: '{alertname="ThrongLogUnread", instance="ill"}', value: 1}
