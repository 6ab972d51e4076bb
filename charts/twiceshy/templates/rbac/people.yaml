{{- if .Values.clusterResources.shared }}
# Not part of `view`: an Incident quotes log lines.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-viewer}
rules:
- {apiGroups: [twiceshy.io], resources: [incidents, remediations, remediationpolicies], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: twiceshy-reporter
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
- {apiGroups: [twiceshy.io], resources: [incidents, remediations, remediationpolicies], verbs: [get, list, watch]}
- {apiGroups: [twiceshy.io], resources: [incidents], verbs: [create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-approver}
rules:
- apiGroups: [twiceshy.io]
  resources: [incidents, remediationpolicies]
  verbs: [get, list, watch, create, update, patch, delete]
- {apiGroups: [twiceshy.io], resources: [remediations], verbs: [get, list, watch, update, patch, delete, approve]}
{{- end }}
