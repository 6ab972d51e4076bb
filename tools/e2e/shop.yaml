# What surrounds the demo's payment service. IMAGE is filled in.
apiVersion: v1
kind: Secret
metadata: {name: payment-database}
stringData: {DATABASE_URL: "postgresql://postgres@database/postgres"}
---
apiVersion: v1
kind: Pod
metadata:
  name: database
  labels: {part: database}
spec:
  terminationGracePeriodSeconds: 1
  containers:
  - name: postgres
    image: IMAGE
    command:
    - sh
    - -ec
    - |
      initdb --pgdata=/tmp/data --username=postgres --no-locale --no-sync
      echo 'host all all all trust' >> /tmp/data/pg_hba.conf
      exec postgres -D /tmp/data --listen_addresses='*' --unix_socket_directories=/tmp --max_connections=50
    readinessProbe:
      tcpSocket: {port: 5432}
      periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata: {name: database}
spec:
  selector: {part: database}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Service
metadata: {name: payment}
spec:
  clusterIP: None
  selector: {app: payment}
---
apiVersion: v1
kind: Pod
metadata: {name: load}
spec:
  terminationGracePeriodSeconds: 1
  containers:
  - name: load
    image: IMAGE
    command: [python, /src/load.py]
    readinessProbe:
      tcpSocket: {port: 8080}
      periodSeconds: 2
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: prometheus}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: prometheus}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: prometheus}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: prometheus}
data:
  prometheus.yml: |
    global: {scrape_interval: 1s}
    scrape_configs:
    - job_name: pods
      kubernetes_sd_configs: [{role: pod, namespaces: {own_namespace: true}}]
      relabel_configs:
      - {action: keep, source_labels: [__meta_kubernetes_pod_annotation_prometheus_io_scrape], regex: "true"}
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
---
apiVersion: v1
kind: Pod
metadata:
  name: prometheus
  labels: {part: prometheus}
spec:
  serviceAccountName: prometheus
  volumes:
  - {name: config, configMap: {name: prometheus}}
  containers:
  - name: prometheus
    image: IMAGE
    command: [prometheus, --config.file=/config/prometheus.yml, --storage.tsdb.path=/tmp/data]
    volumeMounts:
    - {name: config, mountPath: /config}
    readinessProbe:
      httpGet: {path: /-/ready, port: 9090}
      periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata: {name: prometheus}
spec:
  selector: {part: prometheus}
  ports: [{port: 9090}]
