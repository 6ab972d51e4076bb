# Signals from Istio's standard metrics, for workloads with the label below.
# They are the callers' view, because a pod that is down reports nothing of the requests that it fails.
# In ambient mode, the waypoint reports in the caller's place.
apiVersion: twiceshy.io/v1alpha1
kind: RemediationPolicy
metadata: {name: signals-istio}
spec:
  selector: {matchLabels: {signals.twiceshy.io/istio: "true"}}
  # Below your own policies, so that they give the settings and can replace a signal by its name.
  priority: -1000
  signals:
  # A gRPC call that fails has HTTP status 200. These codes are Unknown, DeadlineExceeded, Internal, Unavailable and DataLoss.
  # A call that finds no healthy pod has the workload "unknown", so it is found by a Service that has the workload's name.
  - name: mesh-errors
    query: >-
      (sum(
        rate(istio_requests_total{reporter=~"source|waypoint",destination_workload_namespace="$namespace",destination_workload="$workload",response_code=~"5.."}[2m])
        or rate(istio_requests_total{reporter=~"source|waypoint",destination_workload_namespace="$namespace",destination_workload="$workload",grpc_response_status=~"2|4|13|14|15"}[2m])
        or rate(istio_requests_total{reporter=~"source|waypoint",destination_service_namespace="$namespace",destination_service_name="$workload",destination_workload="unknown",response_code=~"5.."}[2m])
        or rate(istio_requests_total{reporter=~"source|waypoint",destination_service_namespace="$namespace",destination_service_name="$workload",destination_workload="unknown",grpc_response_status=~"2|4|13|14|15"}[2m])
      ) or vector(0)) / sum(
        rate(istio_requests_total{reporter=~"source|waypoint",destination_workload_namespace="$namespace",destination_workload="$workload"}[2m])
        or rate(istio_requests_total{reporter=~"source|waypoint",destination_service_namespace="$namespace",destination_service_name="$workload",destination_workload="unknown"}[2m])
      )
    healthy: {below: 0.05}
  - name: mesh-p95-seconds
    query: >-
      histogram_quantile(0.95, sum by (le) (
        rate(istio_request_duration_milliseconds_bucket{reporter=~"source|waypoint",destination_workload_namespace="$namespace",destination_workload="$workload"}[2m])
      )) / 1000
    healthy: {below: 1}
