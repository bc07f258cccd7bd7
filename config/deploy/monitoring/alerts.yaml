# docs/monitoring.md has a runbook entry for each.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: ccmigrate
  namespace: ccmigrate
  labels:
    app.kubernetes.io/name: ccmigrate
spec:
  groups:
  - name: ccmigrate
    rules:
    - alert: CcmigrateMigrationHeld
      expr: max by (namespace) (ccmigrate_migration_held{job="ccmigrate"}) == 1
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: The cloud migration is held.
        description: >-
          A gate is red, so no further node is switched. Run `ccmigrate status` for the cause and
          the way out.
    - alert: CcmigratePoolPausedTooLong
      expr: max by (namespace, pool) (ccmigrate_pool_paused_seconds{job="ccmigrate"}) > 24 * 3600
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: ccmigrate has had a MachineConfigPool paused for over a day.
        description: >-
          The nodes of the pool {{ $labels.pool }} get no updates, and up to OpenShift 4.12 no
          rotated kubelet CA. Run `ccmigrate status`.
    - alert: CcmigrateCsrPendingTooLong
      expr: max by (namespace) (ccmigrate_csr_oldest_pending_age_seconds{job="ccmigrate"}) > 15 * 60
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: A kubelet's CSR has been pending for over 15 minutes.
        description: >-
          A node cannot join, or cannot serve logs and metrics. Run `ccmigrate explain csr NAME`.
    - alert: CcmigrateRouteDown
      expr: max by (namespace, route) (ccmigrate_route_healthy{job="ccmigrate"}) == 0
      for: 2m
      labels: {severity: critical}
      annotations:
        summary: A route fails during the cloud migration.
        description: >-
          The route {{ $labels.route }} has failed its probes for two minutes. Run `ccmigrate
          status` for the cause.
    - alert: CcmigrateNoLeader
      expr: absent(ccmigrate_leader{job="ccmigrate"} == 1)
      for: 5m
      labels: {severity: critical, namespace: ccmigrate}
      annotations:
        summary: No ccmigrate replica is at work.
        description: >-
          It approves no CSR and guards no migration, or Prometheus cannot scrape it. Run `kubectl
          -n ccmigrate get pods`.
    - alert: CcmigrateBootstrapCaStale
      expr: max by (namespace, source) (ccmigrate_bootstrap_ca_stale{job="ccmigrate"}) == 1
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: New nodes would be given a stale CA.
        description: >-
          The CA in {{ $labels.source }} does not verify the API server, so a node that has to
          bootstrap would fail. Run `ccmigrate check`.
    - alert: CcmigrateCannotRead
      expr: max by (namespace, resource, state) (ccmigrate_cache_state{job="ccmigrate", state!~"Synced|Absent"}) > 0
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: ccmigrate cannot read a resource.
        description: >-
          Its view of {{ $labels.resource }} is {{ $labels.state }}, so what depends on that
          waits. The log names the cause.
    - alert: CcmigrateSettingsInvalid
      expr: min by (namespace) (ccmigrate_settings_valid{job="ccmigrate"}) == 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: The settings file of ccmigrate is faulty.
        description: >-
          The last good settings are in force, but a restarted pod would not start. The log names
          the line.
    - alert: CcmigrateProxyFallback
      expr: max by (namespace) (ccmigrate_proxy_fallback{job="ccmigrate"}) == 1
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: The proxy settings in force do not reach the API server.
        description: >-
          ccmigrate goes on through earlier settings, but its probes may fail. The log names the
          hop that failed.
