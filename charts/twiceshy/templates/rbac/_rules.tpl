{{- define "twiceshy.operatorRules" -}}
- {apiGroups: [twiceshy.io], resources: [remediationpolicies], verbs: [get, list, watch]}
- {apiGroups: [twiceshy.io], resources: [pauses, clusterpauses], verbs: [list]}
- {apiGroups: [twiceshy.io], resources: [incidents, remediations], verbs: [get, list, watch, create, patch, delete]}
- apiGroups: [twiceshy.io]
  resources: [incidents/status, remediations/status, remediationpolicies/status]
  verbs: [patch]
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
{{- end }}

{{- define "twiceshy.remediatorRules" -}}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [patch]}
# A Restore makes a pruned ConfigMap again.
- {apiGroups: [""], resources: [configmaps], verbs: [patch, create]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [patch]}
# Only for a broken pod that holds up a StatefulSet's rollout.
- {apiGroups: [""], resources: [pods], verbs: [delete]}
{{- end }}
