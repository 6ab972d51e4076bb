# No image is published. `make images` builds ours; push them, and name the place here.
image:
  registry: ""
  repository: twiceshy
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One acts, and all take alerts.
replicas: 2

# The namespaces to serve, with a Role in each. Empty is all, with a ClusterRoleBinding.
namespaces: []

# Where workloads may be changed. With neither, the install is read-only: enough for `mode: Observe` and `delivery: Git`.
remediate:
  namespaces: []
  everywhere: false

# What lies around a workload. Each part is a role of its own, and is off until you turn it on.
surroundings:
  # Watch Services, autoscalers, NetworkPolicies, routes, quotas, roles, nodes, CronJobs and Argo Rollouts.
  read: false
  # Where `remediate` allows changes: restore those objects, and act on CronJobs and Argo Rollouts.
  write: false
  # Note who changed which Secret. Only metadata is read, but RBAC cannot grant that without their data.
  secrets: false
  # Further kinds whose changes are evidence, as PLURAL.GROUP, such as virtualservices.networking.istio.io.
  kinds: []

clusterResources:
  # The approval rules and the roles for people. A cluster needs them once: turn this off in further releases.
  shared: true
  # This release's own ClusterRoles and admission policy. Turn both off for a namespace-only install.
  own: true

# Record who decided, and who suggested. It needs MutatingAdmissionPolicy, which is a feature gate in Kubernetes 1.34.
approverStamp: false

# Leave the pods' user and group to OpenShift. `helm install` finds that out by itself, but `helm template` cannot.
openshift: false

gitops:
  # Let the operator read Flux's and Argo CD's own objects, to know what they have deployed and from where.
  read: false

argocd:
  namespace: argocd
  # Let a policy with `hold: true` pause an Application.
  hold: false

prometheus:
  url: ""

git:
  # For pull requests: the entries of TWICESHY_GIT_CONFIG, as docs/pull-requests.md shows them.
  repositories: []
  # A Secret with their tokens. Each key is a file in /etc/twiceshy/git.
  tokenSecret: ""

# Ask a model about the Incidents that twiceshy has no answer to. It can only suggest. See docs/agents.md.
adviser:
  enabled: false
  # An OpenAI-compatible endpoint, such as http://vllm.models:8000/v1. Masked logs and objects are sent there.
  url: ""
  model: ""
  # A Secret whose key `api-key` is the endpoint's.
  keySecret: ""
  # Where it may read and suggest. The default is every namespace that the operator serves.
  namespaces: []
  # Its limits, such as TWICESHY_ADVISER_HOURLY_TOKENS: "200000".
  env: {}
  image:
    repository: twiceshy-adviser
    tag: ""
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 512Mi}

# Approve and reject from Slack. See docs/slack.md.
chat:
  enabled: false
  # The channel's ID, such as C0123ABCD.
  channel: ""
  # A Secret with the keys `bot-token` and `app-token`.
  tokenSecret: ""
  # Each Slack member ID with the Kubernetes user that it acts as, such as U024BE7LH: dana@example.com.
  # The chat may impersonate these users, and no others.
  users: {}
  # Whose Incidents it shows. The default is every namespace that the operator serves.
  namespaces: []
  # Any other setting, such as HTTPS_PROXY.
  env: {}
  image:
    repository: twiceshy-chat
    tag: ""
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 384Mi}

alerts:
  # Serve /alerts. Its token is the key `alert-token` of the Secret.
  enabled: true
  # For alerts that name no namespace. The default is the release's, or the first of `namespaces`.
  namespace: ""

# Keys are generated into a Secret that upgrades and uninstalling leave alone. Tools that render the chart without a cluster,
# as Argo CD does, would make new ones each time: with them, name a Secret that has `alert-token`, `hindsight-api-key` and
# `postgres-password`.
existingSecret: ""

# Any other setting, such as TWICESHY_SHARE_MEMORY: "true".
env: {}
# For settings that are secret, such as TWICESHY_NOTIFY_URLS: [{secretRef: {name: twiceshy-notify}}].
envFrom: []
# For Prometheus credentials.
volumes: []
volumeMounts: []

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}
priorityClassName: ""
nodeSelector: {}
tolerations: []

hindsight:
  # Your own Hindsight. With it, none is installed. Its key, if any, is `hindsight-api-key` of existingSecret.
  url: ""
  # Install Hindsight and Postgres, unless there is a url.
  install: true
  bank: twiceshy
  image:
    repository: twiceshy-hindsight
    tag: ""
  env: {}
  resources:
    requests: {cpu: 200m, memory: 768Mi}
    limits: {memory: 2Gi}

postgres:
  # It needs pgvector, and initdb and postgres on its PATH.
  image: pgvector/pgvector:0.8.1-pg18
  # The image's `postgres` user.
  user: 999
  storage: 5Gi
  storageClassName: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

podDisruptionBudget: true

networkPolicy:
  enabled: false
  # Who may reach /alerts and /metrics, as NetworkPolicy peers.
  from:
  - namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: monitoring}

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  rules: false
  # A ConfigMap with the label that Grafana's sidecar looks for.
  dashboard: false
  # For the ServiceMonitor and the rules, such as `release: kube-prometheus-stack`.
  labels: {}
