# A worker that fills CACHE_MIB of memory, for a real OOM kill and a real crash loop, and that reads a mounted file.
# IMAGE is filled in.
apiVersion: v1
kind: ConfigMap
metadata: {name: worker}
data: {QUEUE: orders}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  labels: {app: worker}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - {name: config, configMap: {name: worker}}
      containers:
      - name: app
        image: IMAGE
        command:
        - python
        - -c
        - |
          import os, pathlib, time
          cache = b"x" * (int(os.environ["CACHE_MIB"]) << 20)
          while pathlib.Path("/config/QUEUE").read_text() == "orders":
              time.sleep(1)
          raise SystemExit("FATAL no such queue")
        volumeMounts:
        - {name: config, mountPath: /config}
        env:
        - {name: CACHE_MIB, value: "100"}
        resources:
          limits: {memory: 64Mi}
---
apiVersion: twiceshy.io/v1alpha1
kind: RemediationPolicy
metadata: {name: worker}
spec:
  selector:
    matchLabels: {app: worker}
  actions:
  - {name: restart, type: Restart}
  - {name: rollback, type: RolloutUndo}
  - {name: more-memory, type: Resources, resources: {memory: {by: 128Mi, max: 512Mi}}}
  verification: {interval: 2s, samples: 3, timeout: 1m, watch: 5s, rolloutTimeout: 2m}
