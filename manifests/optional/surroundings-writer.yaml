# Generated from the chart by `make generate`. Do not edit.
# Lets a Restore write the objects around a workload, and any action a CronJob or an Argo Rollout.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-surroundings-writer}
rules:
- {apiGroups: [""], resources: [services], verbs: [create, patch, delete]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [create, patch, delete]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies, ingresses], verbs: [create, patch, delete]}
- {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [create, patch, delete]}
- {apiGroups: [batch], resources: [cronjobs], verbs: [patch]}
# An abort is a write to the status.
- {apiGroups: [argoproj.io], resources: [rollouts, rollouts/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: twiceshy-surroundings-writer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: twiceshy-surroundings-writer}
subjects:
- {kind: ServiceAccount, name: twiceshy, namespace: "twiceshy-system"}
