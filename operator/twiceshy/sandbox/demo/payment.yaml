apiVersion: v1
kind: ConfigMap
metadata: {name: payment-config, namespace: shop}
data:
  DB_POOL_SIZE: "40"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payment
  namespace: shop
  labels: {app: payment}
spec:
  replicas: 2
  selector:
    matchLabels: {app: payment}
  template:
    metadata:
      labels: {app: payment}
      annotations: {prometheus.io/scrape: "true"}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: payment:1.0
        command: [python, -m, twiceshy.sandbox.apps.payment]
        env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        envFrom:
        - configMapRef: {name: payment-config}
        - secretRef: {name: payment-database}
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 1
