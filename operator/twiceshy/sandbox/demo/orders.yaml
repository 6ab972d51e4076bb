apiVersion: v1
kind: ConfigMap
metadata: {name: tax, namespace: shop}
data:
  TAX_RATE: "0.19"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tax
  namespace: shop
  labels: {app: tax, team: orders}
spec:
  selector:
    matchLabels: {app: tax}
  template:
    metadata:
      labels: {app: tax}
      annotations: {prometheus.io/scrape: "true"}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: tax:1.0
        command: [python, -m, twiceshy.sandbox.apps.tax]
        env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        envFrom:
        - configMapRef: {name: tax}
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 1
---
apiVersion: v1
kind: Service
metadata: {name: tax, namespace: shop}
spec:
  clusterIP: None
  selector: {app: tax}
  ports:
  - {port: 8080}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: checkout, namespace: shop}
data:
  TAX_URL: http://tax:8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
  labels: {app: checkout, team: orders}
spec:
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
      annotations: {prometheus.io/scrape: "true"}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: checkout:1.0
        command: [python, -m, twiceshy.sandbox.apps.checkout]
        env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        envFrom:
        - configMapRef: {name: checkout}
        - secretRef: {name: service-proxy}
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 1
---
apiVersion: twiceshy.io/v1alpha1
kind: RemediationPolicy
metadata: {name: orders, namespace: shop}
spec:
  selector:
    matchLabels: {team: orders}
  signals:
  - name: error-rate
    query: >-
      sum(rate(http_errors_total{namespace="$namespace",pod=~"$pods"}[4s]))
      / sum(rate(http_requests_total{namespace="$namespace",pod=~"$pods"}[4s]))
    healthy: {below: 0.05}
  actions:
  - {name: restart, type: Restart}
  - {name: restore, type: Restore, restore: {kinds: [Service]}}
  # Seconds, so that the demo is quick. The defaults are minutes.
  verification: {interval: 1s, samples: 3, timeout: 30s, watch: 8s, rolloutTimeout: 1m}
