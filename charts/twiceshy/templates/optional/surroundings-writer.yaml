{{- if (.Values.surroundings | default dict).write }}
{{- $name := printf "%s-surroundings-writer" (include "twiceshy.name" .) }}
{{- if .Values.remediate.everywhere }}
# Lets a Restore write the objects around a workload, and any action a CronJob or an Argo Rollout.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}}
rules:
{{ include "twiceshy.surroundingsWriterRules" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
- {{ include "twiceshy.subject" . }}
{{- end }}
{{- range .Values.remediate.namespaces }}
{{ include "twiceshy.role" (list $ . "surroundings-writer" (include "twiceshy.surroundingsWriterRules" $)) }}
{{- end }}
{{- end }}
