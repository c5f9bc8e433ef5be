# Alert rules for relays that Prometheus scrapes as the job "throng". The thresholds are starting points.
groups:
  - name: throng
    rules:
      - alert: ThrongDown
        expr: up{job="throng"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The relay does not answer scrapes.

      - alert: ThrongNoCell
        expr: throng_cell_attached == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No cell is attached, so nobody can play.

      - alert: ThrongCellStalled
        expr: rate(throng_ticks_total[1m]) == 0 and throng_cell_attached == 1 and throng_players > 0 unless throng_cell_ticks_when_quiet == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The cell is attached, but sends no ticks.

      - alert: ThrongFanOutOverruns
        expr: rate(throng_fanout_duration_seconds_sum[2m]) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Fan-out takes over 80% of each tick. Lower the radius, the cap or the sendrate.

      - alert: ThrongGovernorEngaged
        expr: throng_governor_level > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The governor has long been holding views down. The relay needs more CPU or less load.

      - alert: ThrongKernelDrops
        expr: >-
          rate(throng_drops_total{reason="kernel"}[5m])
          / (rate(throng_drops_total{reason="kernel"}[5m]) + ignoring (reason) group_left () rate(throng_read_datagrams_total[5m]))
          > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The kernel drops over 1% of the datagrams that reach the relay. Check the socket buffers and the CPU.

      - alert: ThrongFull
        expr: rate(throng_refusals_total{reason="full"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Players are refused, because players.max and the queue are full.

      - alert: ThrongPlayersTooSlow
        expr: increase(throng_leaves_total{reason="too_slow"}[10m]) > 10
        labels: {severity: warning}
        annotations:
          summary: Players are dropped, because they cannot keep up with the reliable messages.

      # A player that chooses NoRedirect counts only if its library is too old to say so.
      - alert: ThrongRedirectsFail
        expr: rate(throng_redirect_fallbacks_total[10m]) > rate(throng_redirects_total[10m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Most players cannot reach their own port. Check the firewall and redirect.advertise.

      - alert: ThrongPanicked
        expr: increase(throng_panics_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The relay recovered from a panic, which is a bug. The log has the stack.

      - alert: ThrongNoNATS
        expr: throng_nats_connected == 0 and throng_cluster_enabled == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The relay has no connection to NATS, so edges, zone calls and portals by name are down. The log has the cause.

      - alert: ThrongTwoOrigins
        expr: throng_origin_conflict == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The zone has two origins. The log names the other one.

      - alert: ThrongLogUnread
        expr: increase(throng_log_lines_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Log lines are lost, because what reads standard error is behind or gone.
