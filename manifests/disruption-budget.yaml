# Generated from the chart by `make generate`. Do not edit.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: twiceshy, namespace: "twiceshy-system"}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: twiceshy}
