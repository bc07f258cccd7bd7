# For `promtool test rules`. monitoring_test.cpp puts the rules beside it. Each alert is asked for
# just before it may fire, when it must, and after its cause has gone.
rule_files: [alerts.yaml, stock.yaml]
evaluation_interval: 1m
tests:
- name: a hold that lasts
  interval: 1m
  input_series:
  - series: 'ccmigrate_migration_held{job="ccmigrate",namespace="ccmigrate"}'
    values: 0 1 1 0 1+0x9 0+0x5
  promql_expr_test:
  - {eval_time: 8m, expr: &CcmigrateMigrationHeld 'ALERTS{alertname="CcmigrateMigrationHeld",alertstate="firing"}'}
  - eval_time: 9m
    expr: *CcmigrateMigrationHeld
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="CcmigrateMigrationHeld",alertstate="firing",
        namespace="ccmigrate",severity="warning"}
  - {eval_time: 14m, expr: *CcmigrateMigrationHeld}
- name: one of two pools paused for a day
  interval: 1m
  input_series:
  - series: 'ccmigrate_pool_paused_seconds{job="ccmigrate",namespace="ccmigrate",pool="master"}'
    values: 86340+60x10 stale
  - series: 'ccmigrate_pool_paused_seconds{job="ccmigrate",namespace="ccmigrate",pool="worker"}'
    values: 0+60x10 stale
  promql_expr_test:
  - {eval_time: 6m, expr: &CcmigratePoolPausedTooLong 'ALERTS{alertname="CcmigratePoolPausedTooLong",alertstate="firing"}'}
  - eval_time: 7m
    expr: *CcmigratePoolPausedTooLong
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="CcmigratePoolPausedTooLong",alertstate="firing",
        namespace="ccmigrate",severity="warning",pool="master"}
  - {eval_time: 11m, expr: *CcmigratePoolPausedTooLong}
- name: an old CSR, seen by the leader alone
  interval: 1m
  input_series:
  - series: 'ccmigrate_csr_oldest_pending_age_seconds{job="ccmigrate",namespace="ccmigrate",pod="a"}'
    values: 0+60x24 0
  - series: 'ccmigrate_csr_oldest_pending_age_seconds{job="ccmigrate",namespace="ccmigrate",pod="b"}'
    values: 0+0x25
  promql_expr_test:
  - {eval_time: 20m, expr: &CcmigrateCsrPendingTooLong 'ALERTS{alertname="CcmigrateCsrPendingTooLong",alertstate="firing"}'}
  - eval_time: 21m
    expr: *CcmigrateCsrPendingTooLong
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="CcmigrateCsrPendingTooLong",alertstate="firing",
        namespace="ccmigrate",severity="warning"}
  - {eval_time: 25m, expr: *CcmigrateCsrPendingTooLong}
- name: a route that stays down, and one that flickers
  interval: 1m
  input_series:
  - series: 'ccmigrate_route_healthy{job="ccmigrate",namespace="ccmigrate",route="console"}'
    values: 1 0 0 0 0 1
  - series: 'ccmigrate_route_healthy{job="ccmigrate",namespace="ccmigrate",route="canary"}'
    values: 1 0 1 0 1 0
  promql_expr_test:
  - {eval_time: 2m, expr: &CcmigrateRouteDown 'ALERTS{alertname="CcmigrateRouteDown",alertstate="firing"}'}
  - eval_time: 3m
    expr: *CcmigrateRouteDown
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="CcmigrateRouteDown",alertstate="firing",
        namespace="ccmigrate",severity="critical",route="console"}
  - {eval_time: 5m, expr: *CcmigrateRouteDown}
- name: the leader vanishes, and the other replica is slow to take over
  interval: 1m
  input_series:
  - series: 'ccmigrate_leader{job="ccmigrate",namespace="ccmigrate",pod="a"}'
    values: 1 1 stale
  - series: 'ccmigrate_leader{job="ccmigrate",namespace="ccmigrate",pod="b"}'
    values: 0+0x8 1
  promql_expr_test:
  - {eval_time: 6m, expr: &CcmigrateNoLeader 'ALERTS{alertname="CcmigrateNoLeader",alertstate="firing"}'}
  - eval_time: 7m
    expr: *CcmigrateNoLeader
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="CcmigrateNoLeader",alertstate="firing",
        namespace="ccmigrate",severity="critical"}
  - {eval_time: 9m, expr: *CcmigrateNoLeader}
- name: a stale CA
  interval: 1m
  input_series:
  - series: 'ccmigrate_bootstrap_ca_stale{job="ccmigrate",namespace="ccmigrate",source="cluster-info"}'
    values: 0 1+0x18 0
  promql_expr_test:
  - {eval_time: 15m, expr: &CcmigrateBootstrapCaStale 'ALERTS{alertname="CcmigrateBootstrapCaStale",alertstate="firing"}'}
  - eval_time: 16m
    expr: *CcmigrateBootstrapCaStale
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="CcmigrateBootstrapCaStale",alertstate="firing",
        namespace="ccmigrate",severity="warning",source="cluster-info"}
  - {eval_time: 20m, expr: *CcmigrateBootstrapCaStale}
- name: a revoked right, beside a missing API
  interval: 1m
  input_series:
  - series: 'ccmigrate_cache_state{job="ccmigrate",namespace="ccmigrate",resource="nodes",state="Forbidden"}'
    values: 0 1+0x13 0
  - series: 'ccmigrate_cache_state{job="ccmigrate",namespace="ccmigrate",resource="machines",state="Absent"}'
    values: 1+0x15
  promql_expr_test:
  - {eval_time: 10m, expr: &CcmigrateCannotRead 'ALERTS{alertname="CcmigrateCannotRead",alertstate="firing"}'}
  - eval_time: 11m
    expr: *CcmigrateCannotRead
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="CcmigrateCannotRead",alertstate="firing",
        namespace="ccmigrate",severity="warning",resource="nodes",state="Forbidden"}
  - {eval_time: 15m, expr: *CcmigrateCannotRead}
- name: faulty settings
  interval: 1m
  input_series:
  - series: 'ccmigrate_settings_valid{job="ccmigrate",namespace="ccmigrate"}'
    values: 1 0+0x7 1
  promql_expr_test:
  - {eval_time: 5m, expr: &CcmigrateSettingsInvalid 'ALERTS{alertname="CcmigrateSettingsInvalid",alertstate="firing"}'}
  - eval_time: 6m
    expr: *CcmigrateSettingsInvalid
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="CcmigrateSettingsInvalid",alertstate="firing",
        namespace="ccmigrate",severity="warning"}
  - {eval_time: 9m, expr: *CcmigrateSettingsInvalid}
- name: a proxy that does not work
  interval: 1m
  input_series:
  - series: 'ccmigrate_proxy_fallback{job="ccmigrate",namespace="ccmigrate"}'
    values: 0 1+0x13 0
  promql_expr_test:
  - {eval_time: 10m, expr: &CcmigrateProxyFallback 'ALERTS{alertname="CcmigrateProxyFallback",alertstate="firing"}'}
  - eval_time: 11m
    expr: *CcmigrateProxyFallback
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="CcmigrateProxyFallback",alertstate="firing",
        namespace="ccmigrate",severity="warning"}
  - {eval_time: 15m, expr: *CcmigrateProxyFallback}
- name: the stock approver's alert
  interval: 1m
  input_series:
  - series: 'mapi_current_pending_csr{job="ccmigrate",namespace="ccmigrate"}'
    values: 0 105+0x7 0
  - series: 'mapi_max_pending_csr{job="ccmigrate",namespace="ccmigrate"}'
    values: 104+0x9
  promql_expr_test:
  - {eval_time: 5m, expr: &MachineApproverMaxPendingCSRsReached 'ALERTS{alertname="MachineApproverMaxPendingCSRsReached",alertstate="firing"}'}
  - eval_time: 6m
    expr: *MachineApproverMaxPendingCSRsReached
    exp_samples:
    - value: 1
      labels: >-
        ALERTS{alertname="MachineApproverMaxPendingCSRsReached",alertstate="firing",
        job="ccmigrate",namespace="ccmigrate",severity="warning"}
  - {eval_time: 9m, expr: *MachineApproverMaxPendingCSRsReached}
