{{- if .Values.remediate.everywhere }}
{{- $name := include "twiceshy.name" . }}
# Leave this file out to start with no write access to workloads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}-remediator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-remediator}
subjects:
- {{ include "twiceshy.subject" . }}
{{- end }}
