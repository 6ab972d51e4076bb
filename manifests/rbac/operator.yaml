# Generated from the chart by `make generate`. Do not edit.
# Enough for mode Observe: it reads workloads, and writes only its own objects. It holds neither `approve` nor Secrets.
apiVersion: v1
kind: ServiceAccount
metadata: {name: twiceshy, namespace: "twiceshy-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-operator}
rules:
- {apiGroups: [twiceshy.io], resources: [remediationpolicies], verbs: [get, list, watch]}
- {apiGroups: [twiceshy.io], resources: [pauses, clusterpauses], verbs: [list]}
- {apiGroups: [twiceshy.io], resources: [incidents, remediations], verbs: [get, list, watch, create, patch, delete]}
- apiGroups: [twiceshy.io]
  resources: [incidents/status, remediations/status, remediationpolicies/status, suggestions/status]
  verbs: [patch]
# Some clusters let only those who may delete an object give it an owner.
- {apiGroups: [twiceshy.io], resources: [suggestions], verbs: [get, list, watch, patch, delete]}
- {apiGroups: [twiceshy.io], resources: [checkpoints], verbs: [get, list, create, patch, delete, record]}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [replicasets], verbs: [get, list]}
- {apiGroups: [apps], resources: [controllerrevisions], verbs: [list]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list]}
- {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [list]}
- {apiGroups: [batch], resources: [cronjobs], verbs: [list]}
- {apiGroups: [""], resources: [pods], verbs: [get, list]}
- {apiGroups: [""], resources: [resourcequotas, limitranges, services], verbs: [list]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [list, create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: twiceshy-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: twiceshy-operator}
subjects:
- {kind: ServiceAccount, name: twiceshy, namespace: "twiceshy-system"}
---
# RBAC cannot limit a right by name prefix, and other Leases elect the cluster's own controllers.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: twiceshy-own-leases}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [coordination.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [leases]}
  matchConditions:
  - name: the-operator
    expression: request.userInfo.username == 'system:serviceaccount:twiceshy-system:twiceshy'
  validations:
  - expression: object.metadata.name.startsWith('twiceshy-')
    message: twiceshy may write only its own Leases
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: twiceshy-own-leases}
spec: {policyName: twiceshy-own-leases, validationActions: [Deny]}
