{{- define "twiceshy.operatorRules" -}}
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
{{- end }}

{{- define "twiceshy.adviserRules" -}}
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
{{- end }}

{{- define "twiceshy.remediatorRules" -}}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [patch]}
# A Restore makes a pruned ConfigMap again.
- {apiGroups: [""], resources: [configmaps], verbs: [patch, create]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [patch]}
# Only for a broken pod that holds up a StatefulSet's rollout.
- {apiGroups: [""], resources: [pods], verbs: [delete]}
{{- end }}

{{- define "twiceshy.surroundingsReaderRules" -}}
- {apiGroups: [""], resources: [services], verbs: [get, list, watch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies, ingresses], verbs: [get, list, watch]}
- {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [get, list, watch]}
- {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, list, watch]}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [list]}
- {apiGroups: [""], resources: [events, resourcequotas, limitranges], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [list, watch]}
{{- if .Values.surroundings.secrets }}
- {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
{{- end }}
{{- range .Values.surroundings.kinds }}
{{- $parts := splitn "." 2 . }}
- {apiGroups: [{{ $parts._1 | default "" | quote }}], resources: [{{ quote $parts._0 }}], verbs: [list, watch]}
{{- end }}
{{- end }}

{{- define "twiceshy.clusterReaderRules" -}}
- {apiGroups: [""], resources: [nodes, namespaces], verbs: [list, watch]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  verbs: [list, watch]
{{- end }}

{{- define "twiceshy.surroundingsWriterRules" -}}
- {apiGroups: [""], resources: [services], verbs: [create, patch, delete]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [create, patch, delete]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies, ingresses], verbs: [create, patch, delete]}
- {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [create, patch, delete]}
- {apiGroups: [batch], resources: [cronjobs], verbs: [patch]}
# An abort is a write to the status.
- {apiGroups: [argoproj.io], resources: [rollouts, rollouts/status], verbs: [patch]}
{{- end }}
