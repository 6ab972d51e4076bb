{{- if .Values.networkPolicy.enabled }}
{{- $name := include "twiceshy.name" . }}
{{- $callers := dict $name (list 8080 .Values.networkPolicy.from) }}
{{- if include "twiceshy.bringsHindsight" . }}
{{- range $server, $use := dict "hindsight" (list 8888 $name) "postgres" (list 5432 (printf "%s-hindsight" $name)) }}
{{- $peer := dict "podSelector" (dict "matchLabels" (dict "app.kubernetes.io/name" (last $use))) }}
{{- $_ := set $callers (printf "%s-%s" $name $server) (list (first $use) (list $peer)) }}
{{- end }}
{{- end }}
{{- range $pods, $use := $callers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: {{ $pods }}, namespace: {{ $.Release.Namespace | quote }}}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: {{ $pods }}}
  policyTypes: [Ingress]
  ingress:
  - from: {{ last $use | toJson }}
    ports: [{port: {{ first $use }}}]
{{- end }}
{{- end }}
