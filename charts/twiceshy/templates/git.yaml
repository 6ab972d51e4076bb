{{- with (.Values.git | default dict).repositories }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ include "twiceshy.name" $ }}-git, namespace: {{ $.Release.Namespace | quote }}}
data:
  repositories.yaml: {{ dict "repositories" . | toYaml | quote }}
{{- end }}
