apiVersion: twiceshy.io/v1alpha1
kind: Incident
metadata: {name: checkout-errors, namespace: shop}
spec:
  summary: Customers cannot pay
  target: {kind: Deployment, name: payment}
  severity: critical
