{{- if and .Values.podDisruptionBudget (gt (int .Values.replicas) 1) }}
{{- $name := include "twiceshy.name" . }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
{{- end }}
