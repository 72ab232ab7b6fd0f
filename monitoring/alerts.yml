# Critical: sales are failing or answers are wrong. Warning: look during the working day.
groups:
  - name: tillgate
    rules:
      - alert: TillgateDown
        expr: absent(up{job="tillgate"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No Tillgate node can be scraped
          action: |
            Try /readyz through the load balancer. If it answers, check that Prometheus has a job
            named tillgate and reaches the admin ports (TILLGATE_ADMIN_HOST). If not, read a node's
            last line: one that cannot start says why and exits with status 2.

      - alert: TillgateNodeDown
        expr: up{job="tillgate"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} cannot be scraped'
          action: |
            Read the node's last log lines and start it again. No payment is lost with a node.
            Meanwhile, check on the dashboard that the others have CPU to spare.

      - alert: TillgateStaleAnswers
        expr: increase(tillgate_stale_answers_total[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} gave an answer over a second out of date'
          action: |
            Restart the nodes one by one without the Redis variables, so that the ledger answers.
            The log line "An answer was over a second out of date" names each payment. Look for
            another writer to this Redis, disabled triggers, or a ledger clock that stepped back.

      - alert: TillgateRefusingRequests
        expr: sum without (protocol) (rate(tillgate_refusals_total{code="5030"}[1m])) > 0.1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} is telling callers to try again'
          action: |
            Every refused request is safe to repeat. The log line "The ledger did not answer" gives
            the pool and the cause. If only the polls pool fails, restore Redis. A line "A request
            failed" is a fault in Tillgate: report it with its stack.

      - alert: TillgateLedgerUnreachable
        # The relay pool reads the ledger's clock five times a second, with or without traffic.
        expr: rate(tillgate_ledger_failures_total{pool="relay"}[1m]) > 0.2
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot use PostgreSQL'
          action: |
            The node can neither take payments nor answer polls. Check PostgreSQL, its
            max_connections and disk, any pooler, and the network. Do not restart the node: it
            recovers by itself.

      - alert: TillgatePoolSaturated
        expr: histogram_quantile(0.9, rate(tillgate_ledger_wait_seconds_bucket[2m])) > 0.25
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Work waits for the {{ $labels.pool }} pool on {{ $labels.instance }}'
          action: |
            Look in pg_stat_activity for application_name tillgate-{{ $labels.pool }}. End any
            session that blocks them. If PostgreSQL is short of CPU or disk, give it more; if it is
            idle, add a node, which brings pools of its own.

      - alert: TillgateRedisAvoided
        expr: avg_over_time(tillgate_cache_breaker_open[2m]) > 0.5
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} answers polls without Redis'
          action: |
            Answers are still right, but PostgreSQL carries every poll: watch its load. The log
            line "Redis cannot be used" gives the cause. An empty Redis is a fine replacement, and
            nodes return to it by themselves.

      - alert: TillgateCacheLagging
        # The lag is NaN while there is no cursor, and "unless" counts that as lagging too.
        expr: tillgate_cache_breaker_open == 0 unless tillgate_cache_lag_seconds <= 0.9
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} finds the cache too old to use'
          action: |
            The ledger answers meanwhile. Look for "Background work is failing" with the loop
            relay, for slow statements of tillgate-relay, and for a second installation that
            shares this Redis database.

      - alert: TillgateHitRatioLow
        expr: |
          sum by (job, instance) (rate(tillgate_polls_total{source="cache"}[5m]))
            / (sum by (job, instance) (rate(tillgate_polls_total[5m])) > 10) < 0.8
          and on (job, instance) tillgate_cache_breaker_open == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Under 80% of polls hit the cache on {{ $labels.instance }}'
          action: |
            Check evictions first. Otherwise tills are polling by order number, or for payments
            past their deadline; both always read the ledger. If that is usual for your fleet and
            PostgreSQL copes, lower this threshold.

      - alert: TillgateSlowPolls
        expr: histogram_quantile(0.99, rate(tillgate_poll_duration_seconds_bucket[2m])) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Over 1% of {{ $labels.protocol }} polls take 100 ms on {{ $labels.instance }}'
          action: |
            On the dashboard, compare Redis time, pool waits and event-loop delay. The one that
            rose with the polls names the cause: Redis or its network, PostgreSQL, or this node.

      - alert: TillgateRedisMemoryHigh
        expr: max by (job) (tillgate_redis_memory_used_bytes / (tillgate_redis_memory_max_bytes > 0)) > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Redis has used over 80% of its maxmemory
          action: |
            Run "tillgate capacity" with today's peak and raise maxmemory to what it gives, on the
            replicas too. A full Redis fails no request, but moves polls to PostgreSQL.

      - alert: TillgateRedisEvicting
        expr: max by (job) (rate(tillgate_redis_evicted_keys_total[5m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Redis is evicting keys
          action: |
            Each evicted payment costs a ledger read. Raise maxmemory ("tillgate capacity" gives a
            figure), and move any other application's keys to another Redis.

      - alert: TillgateEventLoopDelayed
        expr: histogram_quantile(0.99, rate(tillgate_event_loop_delay_seconds_bucket[2m])) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} is short of processor time'
          action: |
            A node uses one core. If its CPU is near 100%, add nodes. If not, something takes the
            core from it: a container's CPU limit, a neighbour, or swapping.

      - alert: TillgateFileLimitNear
        expr: process_open_fds{job="tillgate"} / process_max_fds > 0.8
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has used over 80% of its file descriptors'
          action: |
            Each connection takes one, and at the limit no till can connect. Raise the limit
            (LimitNOFILE, ulimit -n) and restart the node, or add nodes.

      - alert: TillgateTcpConnectionsNearLimit
        expr: sum without (state) (tillgate_tcp_connections) / tillgate_tcp_connections_max > 0.8
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has used over 80% of its TCP connections'
          action: |
            If most are in the state "known", raise TILLGATE_TCP_MAX_CONNECTIONS and the open-file
            limit, or add nodes. If most are "stranger", find who connects without signing on.

      - alert: TillgateAttentionNeeded
        expr: max by (job) (tillgate_attention_items) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Reversals or refunds that need a person: {{ $value }}'
          action: |
            A customer may be waiting for money. Open the console's attention queue, where each
            item shows its channel and last error. Fix the channel's notifyUrl if orders do not
            arrive; otherwise ask the channel for the result and resolve the item.
