{{- if .Values.monitoring.rules }}
{{- $name := include "twiceshy.name" . }}
{{- $ours := printf "{job=%q,namespace=%q}" $name .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.monitoring.labels }}
spec:
  groups:
  - name: {{ $name }}
    rules:
    - alert: TwiceshyHasNoLeader
      expr: absent(twiceshy_leader{{ $ours }} == 1)
      for: 5m
      labels: {severity: critical}
      annotations: {summary: "No replica of twiceshy is acting, so no Incident gets an answer."}
    - alert: TwiceshyDependencyFailing
      expr: sum by (dependency) (increase(twiceshy_dependency_errors_total{{ $ours }}[5m])) > 0
      for: 15m
      labels: {severity: warning}
      annotations: {summary: "Calls of twiceshy to {{ "{{ $labels.dependency }}" }} keep failing."}
    - alert: TwiceshyRecordsNotRetained
      expr: sum(twiceshy_records_waiting{{ $ours }}) > 0
      for: 30m
      labels: {severity: warning}
      annotations: {summary: "Lessons are not reaching Hindsight. They wait, but new Incidents cannot use them."}
    - alert: TwiceshyRefusesAlerts
      expr: sum by (code) (increase(twiceshy_alert_requests_total{{ trimSuffix "}" $ours }},code!="200"}[10m])) > 0
      for: 15m
      labels: {severity: warning}
      annotations: {summary: "twiceshy keeps answering alerts with HTTP {{ "{{ $labels.code }}" }}."}
    - alert: TwiceshyNamespaceForbidden
      expr: max(twiceshy_forbidden_namespaces{{ $ours }}) > 0
      for: 15m
      labels: {severity: warning}
      annotations: {summary: "twiceshy may not watch a namespace that it should serve. Its log names it."}
{{- end }}
