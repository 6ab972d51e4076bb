apiVersion: twiceshy.io/v1alpha1
kind: Incident
metadata: {name: payment-500s, namespace: shop}
spec:
  summary: Payments are failing with 500s
  target: {kind: Deployment, name: payment}
  severity: critical
