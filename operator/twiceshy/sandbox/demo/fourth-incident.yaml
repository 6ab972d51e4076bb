apiVersion: twiceshy.io/v1alpha1
kind: Incident
metadata: {name: orders-failing-again, namespace: shop}
spec:
  summary: Nobody can check out
  target: {kind: Deployment, name: checkout}
  severity: critical
