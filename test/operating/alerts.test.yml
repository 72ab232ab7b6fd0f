# For `promtool test rules`. Each case has a node "bad", for which its alert must fire, and healthy
# or borderline nodes, for which it must not. Values are 30 s apart.
rule_files: [../../monitoring/alerts.yml]
evaluation_interval: 30s

tests:
  - name: Down
    interval: 30s
    input_series:
      - series: up{job="tillgate", instance="a"}
        values: 0x20
      - series: up{job="tillgate", instance="b"}
        values: 1x9 0x10
    promql_expr_test:
      - expr: count by (severity) (ALERTS{alertname="TillgateDown", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count by (severity) (ALERTS{alertname="TillgateDown", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{ labels: '{severity="critical"}', value: 1 }]

  - name: NodeDown
    interval: 30s
    input_series:
      - series: up{job="tillgate", instance="bad"}
        values: 0x10
      - series: up{job="tillgate", instance="restarted"}
        values: 1x6 0 0 1 1
      - series: up{job="mail", instance="other"}
        values: 0x10
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateNodeDown", alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (instance) (ALERTS{alertname="TillgateNodeDown", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: StaleAnswers
    interval: 30s
    input_series:
      - series: tillgate_stale_answers_total{job="tillgate", instance="bad"}
        values: 0 0 1x40
      - series: tillgate_stale_answers_total{job="tillgate", instance="good"}
        values: 0x42
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateStaleAnswers", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]
      - expr: count by (instance) (ALERTS{alertname="TillgateStaleAnswers", alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: RefusingRequests
    interval: 30s
    input_series:
      - series: tillgate_refusals_total{job="tillgate", instance="bad", protocol="tcp", code="5030"}
        values: 0+30x10
      - series: tillgate_refusals_total{job="tillgate", instance="blip", protocol="tcp", code="5030"}
        values: 0x6 500x3
      - series: tillgate_refusals_total{job="tillgate", instance="good", protocol="tcp", code="4042"}
        values: 0+900x10
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateRefusingRequests", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: LedgerUnreachable
    interval: 30s
    input_series:
      - series: tillgate_ledger_failures_total{job="tillgate", instance="bad", pool="relay"}
        values: 0+15x10
      - series: tillgate_ledger_failures_total{job="tillgate", instance="good", pool="relay"}
        values: 0+1x10
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateLedgerUnreachable", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: PoolSaturated
    interval: 30s
    input_series:
      - series: tillgate_ledger_wait_seconds_bucket{job="tillgate", instance="bad", pool="payments", le="0.25"}
        values: 0+800x20
      - series: tillgate_ledger_wait_seconds_bucket{job="tillgate", instance="bad", pool="payments", le="1"}
        values: 0+1000x20
      - series: tillgate_ledger_wait_seconds_bucket{job="tillgate", instance="bad", pool="payments", le="+Inf"}
        values: 0+1000x20
      - series: tillgate_ledger_wait_seconds_bucket{job="tillgate", instance="good", pool="payments", le="0.25"}
        values: 0+995x20
      - series: tillgate_ledger_wait_seconds_bucket{job="tillgate", instance="good", pool="payments", le="1"}
        values: 0+1000x20
      - series: tillgate_ledger_wait_seconds_bucket{job="tillgate", instance="good", pool="payments", le="+Inf"}
        values: 0+1000x20
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgatePoolSaturated", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count by (instance) (ALERTS{alertname="TillgatePoolSaturated", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: RedisAvoided
    interval: 30s
    input_series:
      - series: tillgate_cache_breaker_open{job="tillgate", instance="bad"}
        values: 1x10
      - series: tillgate_cache_breaker_open{job="tillgate", instance="blip"}
        values: 0x6 1 0 0 0
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateRedisAvoided", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: CacheLagging
    interval: 30s
    input_series:
      - series: tillgate_cache_breaker_open{job="tillgate", instance="bad"}
        values: 0x20
      - series: tillgate_cache_lag_seconds{job="tillgate", instance="bad"}
        values: 1.5x8 NaN NaN NaN NaN NaN NaN
      - series: tillgate_cache_breaker_open{job="tillgate", instance="good"}
        values: 0x20
      - series: tillgate_cache_lag_seconds{job="tillgate", instance="good"}
        values: 0.2x20
      - series: tillgate_cache_breaker_open{job="tillgate", instance="avoiding"}
        values: 1x20
      - series: tillgate_cache_lag_seconds{job="tillgate", instance="avoiding"}
        values: 60x20
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateCacheLagging", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]
      - expr: count by (instance) (ALERTS{alertname="TillgateCacheLagging", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: HitRatioLow
    interval: 30s
    input_series:
      - series: tillgate_polls_total{job="tillgate", instance="bad", source="cache"}
        values: 0+600x40
      - series: tillgate_polls_total{job="tillgate", instance="bad", source="ledger"}
        values: 0+600x40
      - series: tillgate_cache_breaker_open{job="tillgate", instance="bad"}
        values: 0x40
      - series: tillgate_polls_total{job="tillgate", instance="good", source="cache"}
        values: 0+1100x40
      - series: tillgate_polls_total{job="tillgate", instance="good", source="ledger"}
        values: 0+100x40
      - series: tillgate_cache_breaker_open{job="tillgate", instance="good"}
        values: 0x40
      - series: tillgate_polls_total{job="tillgate", instance="quiet", source="cache"}
        values: 0+10x40
      - series: tillgate_polls_total{job="tillgate", instance="quiet", source="ledger"}
        values: 0+10x40
      - series: tillgate_cache_breaker_open{job="tillgate", instance="quiet"}
        values: 0x40
      - series: tillgate_polls_total{job="tillgate", instance="no-redis", source="cache"}
        values: 0+0x40
      - series: tillgate_polls_total{job="tillgate", instance="no-redis", source="ledger"}
        values: 0+1200x40
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateHitRatioLow", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: SlowPolls
    interval: 30s
    input_series:
      - series: tillgate_poll_duration_seconds_bucket{job="tillgate", instance="bad", protocol="http", le="0.1"}
        values: 0+800x20
      - series: tillgate_poll_duration_seconds_bucket{job="tillgate", instance="bad", protocol="http", le="1"}
        values: 0+1000x20
      - series: tillgate_poll_duration_seconds_bucket{job="tillgate", instance="bad", protocol="http", le="+Inf"}
        values: 0+1000x20
      - series: tillgate_poll_duration_seconds_bucket{job="tillgate", instance="good", protocol="http", le="0.1"}
        values: 0+995x20
      - series: tillgate_poll_duration_seconds_bucket{job="tillgate", instance="good", protocol="http", le="1"}
        values: 0+1000x20
      - series: tillgate_poll_duration_seconds_bucket{job="tillgate", instance="good", protocol="http", le="+Inf"}
        values: 0+1000x20
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateSlowPolls", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count by (instance) (ALERTS{alertname="TillgateSlowPolls", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: RedisMemoryHigh
    interval: 30s
    input_series:
      - series: tillgate_redis_memory_used_bytes{job="bad", instance="a"}
        values: 90x20
      - series: tillgate_redis_memory_max_bytes{job="bad", instance="a"}
        values: 100x20
      - series: tillgate_redis_memory_used_bytes{job="good", instance="a"}
        values: 90x20
      - series: tillgate_redis_memory_max_bytes{job="good", instance="a"}
        values: 200x20
      - series: tillgate_redis_memory_used_bytes{job="unlimited", instance="a"}
        values: 90x20
      - series: tillgate_redis_memory_max_bytes{job="unlimited", instance="a"}
        values: 0x20
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="TillgateRedisMemoryHigh", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]

  - name: RedisEvicting
    interval: 30s
    input_series:
      - series: tillgate_redis_evicted_keys_total{job="bad", instance="a"}
        values: 0+5x20
      - series: tillgate_redis_evicted_keys_total{job="bad", instance="b"}
        values: 0+5x20
      - series: tillgate_redis_evicted_keys_total{job="good", instance="a"}
        values: 70x20
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="TillgateRedisEvicting", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]

  - name: EventLoopDelayed
    interval: 30s
    input_series:
      - series: tillgate_event_loop_delay_seconds_bucket{job="tillgate", instance="bad", le="0.1"}
        values: 0+800x20
      - series: tillgate_event_loop_delay_seconds_bucket{job="tillgate", instance="bad", le="1"}
        values: 0+1000x20
      - series: tillgate_event_loop_delay_seconds_bucket{job="tillgate", instance="bad", le="+Inf"}
        values: 0+1000x20
      - series: tillgate_event_loop_delay_seconds_bucket{job="tillgate", instance="good", le="0.1"}
        values: 0+995x20
      - series: tillgate_event_loop_delay_seconds_bucket{job="tillgate", instance="good", le="1"}
        values: 0+1000x20
      - series: tillgate_event_loop_delay_seconds_bucket{job="tillgate", instance="good", le="+Inf"}
        values: 0+1000x20
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateEventLoopDelayed", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count by (instance) (ALERTS{alertname="TillgateEventLoopDelayed", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: FileLimitNear
    interval: 30s
    input_series:
      - series: process_open_fds{job="tillgate", instance="bad"}
        values: 900x10
      - series: process_max_fds{job="tillgate", instance="bad"}
        values: 1024x10
      - series: process_open_fds{job="tillgate", instance="good"}
        values: 700x10
      - series: process_max_fds{job="tillgate", instance="good"}
        values: 1024x10
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateFileLimitNear", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: TcpConnectionsNearLimit
    interval: 30s
    input_series:
      - series: tillgate_tcp_connections{job="tillgate", instance="bad", state="known"}
        values: 700x10
      - series: tillgate_tcp_connections{job="tillgate", instance="bad", state="stranger"}
        values: 200x10
      - series: tillgate_tcp_connections_max{job="tillgate", instance="bad"}
        values: 1000x10
      - series: tillgate_tcp_connections{job="tillgate", instance="good", state="known"}
        values: 700x10
      - series: tillgate_tcp_connections_max{job="tillgate", instance="good"}
        values: 1000x10
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="TillgateTcpConnectionsNearLimit", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{instance="bad"}', value: 1 }]

  - name: AttentionNeeded
    interval: 30s
    input_series:
      - series: tillgate_attention_items{job="bad", instance="a"}
        values: 2x20
      - series: tillgate_attention_items{job="bad", instance="b"}
        values: 2x20
      - series: tillgate_attention_items{job="good", instance="a"}
        values: 0x20
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="TillgateAttentionNeeded", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: '{job="bad"}', value: 1 }]
