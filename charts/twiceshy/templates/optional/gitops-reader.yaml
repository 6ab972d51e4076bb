{{- if and (.Values.gitops | default dict).read .Values.clusterResources.own }}
{{- $name := printf "%s-gitops-reader" (include "twiceshy.name" .) }}
# Lets the operator see what Flux and Argo CD have deployed. Their objects are seldom in the workload's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}}
rules:
- {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [get]}
- {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get]}
- {apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories], verbs: [get]}
- {apiGroups: [argoproj.io], resources: [applications], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
- {{ include "twiceshy.subject" . }}
{{- end }}
