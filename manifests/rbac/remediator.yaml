# Generated from the chart by `make generate`. Do not edit.
# The writes that actions need. Bind it everywhere, or with a RoleBinding in each namespace that may be changed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: twiceshy-remediator}
rules:
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [patch]}
# A Restore makes a pruned ConfigMap again.
- {apiGroups: [""], resources: [configmaps], verbs: [patch, create]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [patch]}
# Only for a broken pod that holds up a StatefulSet's rollout.
- {apiGroups: [""], resources: [pods], verbs: [delete]}
