# front is ready only while it can reach store through its Service. IMAGE is filled in.
apiVersion: v1
kind: Service
metadata: {name: store}
spec:
  selector: {app: store}
  ports: [{port: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store
  labels: {part: calls}
spec:
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: store
        image: IMAGE
        command: [python, -m, http.server, "8080"]
        ports: [{containerPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: front
  labels: {part: calls}
spec:
  selector:
    matchLabels: {app: front}
  template:
    metadata:
      labels: {app: front}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: front
        image: IMAGE
        command: [sleep, "86400"]
        env:
        - {name: STORE_URL, value: "http://store:8080"}
        readinessProbe:
          exec:
            command: [python, -c, "import os, urllib.request as u; u.urlopen(os.environ['STORE_URL'], timeout=2)"]
          periodSeconds: 3
          timeoutSeconds: 5
---
apiVersion: twiceshy.io/v1alpha1
kind: RemediationPolicy
metadata: {name: calls}
spec:
  selector:
    matchLabels: {part: calls}
  actions:
  - {name: restart, type: Restart}
  - name: restore
    type: Restore
    restore: {kinds: [Service]}
  verification: {interval: 2s, samples: 3, timeout: 1m, watch: 10s}
