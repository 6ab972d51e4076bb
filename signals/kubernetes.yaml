# Signals from kube-state-metrics and cAdvisor, for every workload of the namespace that this is applied in.
# They are optional, so a workload that lacks their metrics is judged by its other signals.
apiVersion: twiceshy.io/v1alpha1
kind: RemediationPolicy
metadata: {name: signals-kubernetes}
spec:
  selector: {}
  # Below your own policies, so that they give the settings and can replace a signal by its name.
  priority: -1000
  signals:
  - name: restarts
    query: sum(increase(kube_pod_container_status_restarts_total{namespace="$namespace",pod=~"$pods"}[5m]))
    healthy: {below: 1}
    optional: true
  # The part after `or` gives 0 for pods with no limit, and still no data if cAdvisor is not scraped.
  - name: memory-of-limit
    query: >-
      max(
        max by (pod, container) (container_memory_working_set_bytes{namespace="$namespace",pod=~"$pods",container!=""})
        / max by (pod, container) (kube_pod_container_resource_limits{namespace="$namespace",pod=~"$pods",resource="memory"})
      ) or 0 * max(container_memory_working_set_bytes{namespace="$namespace",pod=~"$pods"})
    healthy: {below: 0.9}
    optional: true
  - name: cpu-throttled
    query: >-
      max(
        rate(container_cpu_cfs_throttled_periods_total{namespace="$namespace",pod=~"$pods",container!=""}[2m])
        / (rate(container_cpu_cfs_periods_total{namespace="$namespace",pod=~"$pods",container!=""}[2m]) > 0)
      ) or 0 * max(container_memory_working_set_bytes{namespace="$namespace",pod=~"$pods"})
    healthy: {below: 0.25}
    optional: true
