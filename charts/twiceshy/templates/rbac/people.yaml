{{- if .Values.clusterResources.shared }}
# Not part of `view`: an Incident quotes log lines.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-viewer}
rules:
- {apiGroups: [twiceshy.io], resources: [incidents, remediations, remediationpolicies], verbs: [get, list, watch]}
- {apiGroups: [twiceshy.io], resources: [pauses, clusterpauses, checkpoints, suggestions], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: twiceshy-reporter
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
- {apiGroups: [twiceshy.io], resources: [incidents, remediations, remediationpolicies], verbs: [get, list, watch]}
- {apiGroups: [twiceshy.io], resources: [pauses, clusterpauses, checkpoints, suggestions], verbs: [get, list, watch]}
- {apiGroups: [twiceshy.io], resources: [incidents], verbs: [create, update, patch, delete]}
- {apiGroups: [twiceshy.io], resources: [suggestions], verbs: [create]}
---
# For an agent. It reads no Secret, approves nothing, and changes no object once that exists.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-adviser}
rules:
{{ include "twiceshy.adviserRules" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-approver}
rules:
- apiGroups: [twiceshy.io]
  resources: [incidents, remediationpolicies, pauses, clusterpauses]
  verbs: [get, list, watch, create, update, patch, delete]
- {apiGroups: [twiceshy.io], resources: [remediations], verbs: [get, list, watch, update, patch, delete, approve]}
- {apiGroups: [twiceshy.io], resources: [checkpoints], verbs: [get, list, watch, patch, delete]}
- {apiGroups: [twiceshy.io], resources: [suggestions], verbs: [get, list, watch, create, delete]}
---
# A pause of the whole cluster must also stop an operator that was installed with rights in one namespace only.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-pause-reader}
rules:
- {apiGroups: [twiceshy.io], resources: [clusterpauses], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: twiceshy-pause-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: twiceshy-pause-reader}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts"}
{{- end }}
