# Generated from the chart by `make generate`. Do not edit.
# Lets the operator see what Flux and Argo CD have deployed. Their objects are seldom in the workload's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-gitops-reader}
rules:
- {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [get]}
- {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get]}
- {apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories], verbs: [get]}
- {apiGroups: [argoproj.io], resources: [applications], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: twiceshy-gitops-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: twiceshy-gitops-reader}
subjects:
- {kind: ServiceAccount, name: twiceshy, namespace: "twiceshy-system"}
