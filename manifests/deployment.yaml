apiVersion: apps/v1
kind: Deployment
metadata:
  name: twiceshy
  namespace: twiceshy-system
  labels: {app.kubernetes.io/name: twiceshy}
spec:
  # There is no leader election, so never two at once.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: twiceshy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: twiceshy}
    spec:
      serviceAccountName: twiceshy
      # A Service named twiceshy would otherwise add TWICESHY_* variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: twiceshy
        args: [run]
        env:
        - {name: TWICESHY_LISTEN, value: ":8080"}
        # TWICESHY_PROMETHEUS_URL, TWICESHY_HINDSIGHT_URL and any other setting.
        envFrom:
        - configMapRef: {name: twiceshy, optional: true}
        - secretRef: {name: twiceshy, optional: true}
        ports:
        - {name: http, containerPort: 8080}
        startupProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 2
          failureThreshold: 60
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
