{{- if (.Values.surroundings | default dict).read }}
{{- $name := printf "%s-surroundings-reader" (include "twiceshy.name" .) }}
{{- if .Values.clusterResources.own }}
# Lets the operator watch what lies around a workload. It changes nothing with these rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}}
rules:
{{- if not .Values.namespaces }}
{{ include "twiceshy.surroundingsReaderRules" . }}
{{- end }}
{{ include "twiceshy.clusterReaderRules" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
- {{ include "twiceshy.subject" . }}
{{- end }}
{{- range .Values.namespaces }}
{{ include "twiceshy.role" (list $ . "surroundings-reader" (include "twiceshy.surroundingsReaderRules" $)) }}
{{- end }}
{{- end }}
