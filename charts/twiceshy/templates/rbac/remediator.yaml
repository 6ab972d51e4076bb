{{- if .Values.clusterResources.own }}
# The writes that actions need. Bind it everywhere, or with a RoleBinding in each namespace that may be changed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ include "twiceshy.name" . }}-remediator}
rules:
{{ include "twiceshy.remediatorRules" . }}
{{- end }}
{{- range .Values.remediate.namespaces }}
{{ include "twiceshy.role" (list $ . "remediator" (include "twiceshy.remediatorRules" $)) }}
{{- end }}
