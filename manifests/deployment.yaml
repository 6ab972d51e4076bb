# Generated from the chart by `make generate`. Do not edit.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: twiceshy
  namespace: "twiceshy-system"
  labels: {app.kubernetes.io/name: twiceshy}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: twiceshy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: twiceshy}
    spec:
      serviceAccountName: twiceshy
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: twiceshy}
      containers:
      - name: operator
        image: "twiceshy:0.1.0"
        args: [run]
        env:
        - {name: "TWICESHY_LEADER_LEASE", value: "twiceshy-leader"}
        - {name: "TWICESHY_LISTEN", value: ":8080"}
        envFrom:
        - configMapRef:
            name: twiceshy
            optional: true
        - secretRef:
            name: twiceshy
            optional: true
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
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 100m
            memory: 256Mi
        imagePullPolicy: IfNotPresent
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
