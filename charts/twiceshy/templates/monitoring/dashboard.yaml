{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "twiceshy.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {grafana_dashboard: "1"}
data:
  twiceshy.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
