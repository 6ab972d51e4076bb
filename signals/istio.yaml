# Signals from Istio's standard metrics, for workloads with the label below.
# They are the callers' view, because a pod that is down reports nothing of the requests that it fails.
apiVersion: twiceshy.io/v1alpha1
kind: RemediationPolicy
metadata: {name: signals-istio}
spec:
  selector: {matchLabels: {signals.twiceshy.io/istio: "true"}}
  # Below your own policies, so that they give the settings and can replace a signal by its name.
  priority: -1000
  signals:
  - name: mesh-errors
    query: >-
      (sum(rate(istio_requests_total{reporter="source",destination_workload_namespace="$namespace",destination_workload="$workload",response_code=~"5.."}[2m]))
      or vector(0))
      / sum(rate(istio_requests_total{reporter="source",destination_workload_namespace="$namespace",destination_workload="$workload"}[2m]))
    healthy: {below: 0.05}
  - name: mesh-p95-seconds
    query: >-
      histogram_quantile(0.95, sum by (le) (
        rate(istio_request_duration_milliseconds_bucket{reporter="source",destination_workload_namespace="$namespace",destination_workload="$workload"}[2m])
      )) / 1000
    healthy: {below: 1}
