# Generated from the chart by `make generate`. Do not edit.
# Leave this file out to start with no write access to workloads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: twiceshy-remediator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: twiceshy-remediator}
subjects:
- {kind: ServiceAccount, name: twiceshy, namespace: "twiceshy-system"}
