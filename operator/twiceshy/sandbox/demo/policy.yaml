apiVersion: twiceshy.io/v1alpha1
kind: RemediationPolicy
metadata: {name: payment, namespace: shop}
spec:
  selector:
    matchLabels: {app: payment}
  signals:
  - name: error-rate
    query: >-
      sum(rate(http_errors_total{namespace="$namespace",pod=~"$pods"}[4s]))
      / sum(rate(http_requests_total{namespace="$namespace",pod=~"$pods"}[4s]))
    healthy: {below: 0.05}
  - name: db-connections
    query: max(db_connection_utilization{namespace="$namespace",pod=~"$pods"})
    healthy: {below: 0.9}
  actions:
  - {name: restart, type: Restart}
  - {name: rollback, type: RolloutUndo}
  - {name: scale-up, type: Scale, scale: {by: 2, max: 6}, unlessBreached: [db-connections]}
  - name: larger-pool
    type: ConfigPatch
    configPatch: {configMap: payment-config, set: {DB_POOL_SIZE: "80"}}
  - name: smaller-pool
    type: ConfigPatch
    configPatch: {configMap: payment-config, set: {DB_POOL_SIZE: "10"}}
  # Seconds, so that the demo is quick. The defaults are minutes.
  verification: {interval: 1s, samples: 3, timeout: 30s, watch: 30s, rolloutTimeout: 1m}
