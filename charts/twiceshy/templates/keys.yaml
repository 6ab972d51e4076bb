{{- if and (not .Values.existingSecret) (or .Values.alerts.enabled (include "twiceshy.bringsHindsight" .)) }}
{{- $name := include "twiceshy.secret" . }}
{{- $stored := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  # The volume outlives the release, and only this password opens it.
  annotations: {helm.sh/resource-policy: keep}
data:
  {{- range list "alert-token" "hindsight-api-key" "postgres-password" }}
  {{ . }}: {{ get $stored . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
