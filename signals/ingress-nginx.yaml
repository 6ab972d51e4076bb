# Signals from ingress-nginx, for workloads with the label below whose Service has the workload's name.
# Each query takes both spellings: Prometheus renames the labels to exported_* unless it honours the controller's own.
apiVersion: twiceshy.io/v1alpha1
kind: RemediationPolicy
metadata: {name: signals-ingress-nginx}
spec:
  selector: {matchLabels: {signals.twiceshy.io/ingress-nginx: "true"}}
  # Below your own policies, so that they give the settings and can replace a signal by its name.
  priority: -1000
  signals:
  - name: ingress-errors
    query: >-
      (sum(
        rate(nginx_ingress_controller_requests{namespace="$namespace",service="$workload",status=~"5.."}[2m])
        or rate(nginx_ingress_controller_requests{exported_namespace="$namespace",exported_service="$workload",status=~"5.."}[2m])
      ) or vector(0)) / sum(
        rate(nginx_ingress_controller_requests{namespace="$namespace",service="$workload"}[2m])
        or rate(nginx_ingress_controller_requests{exported_namespace="$namespace",exported_service="$workload"}[2m])
      )
    healthy: {below: 0.05}
  - name: ingress-p95-seconds
    query: >-
      histogram_quantile(0.95, sum by (le) (
        rate(nginx_ingress_controller_request_duration_seconds_bucket{namespace="$namespace",service="$workload"}[2m])
        or rate(nginx_ingress_controller_request_duration_seconds_bucket{exported_namespace="$namespace",exported_service="$workload"}[2m])
      ))
    healthy: {below: 1}
