# Generated from the chart by `make generate`. Do not edit.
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
- apiGroups: [twiceshy.io]
  resources: [incidents, remediations, remediationpolicies, checkpoints, suggestions, pauses]
  verbs: [get, list, watch]
- {apiGroups: [twiceshy.io], resources: [incidents, suggestions], verbs: [create]}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets, controllerrevisions], verbs: [get, list]}
- {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, list]}
- apiGroups: [""]
  resources: [pods, configmaps, services, events, resourcequotas, limitranges, persistentvolumeclaims]
  verbs: [get, list]
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies, ingresses], verbs: [get, list]}
- {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [get, list]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list]}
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
