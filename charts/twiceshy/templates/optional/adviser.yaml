{{- with .Values.adviser }}
{{- if .enabled }}
{{- $name := printf "%s-adviser" (include "twiceshy.name" $) }}
{{- $subject := printf "{kind: ServiceAccount, name: %s, namespace: %q}" $name $.Release.Namespace }}
{{- $namespaces := .namespaces | default $.Values.namespaces }}
{{- $settings := dict
  "TWICESHY_ADVISER_URL" (required "adviser.url is needed: there is no default endpoint" .url)
  "TWICESHY_ADVISER_MODEL" (required "adviser.model is needed" .model)
  "TWICESHY_NAMESPACES" (join "," $namespaces)
}}
# It shares nothing with the operator: not its rights, not its keys, and not its process.
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}
{{- range $namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $name }}, namespace: {{ quote . }}}
rules:
{{ include "twiceshy.adviserRules" $ }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $name }}, namespace: {{ quote . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
- {{ $subject }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: twiceshy-adviser}
subjects:
- {{ $subject }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: {{ $name }}}
spec:
  # Each process has its own hourly limits, so there must never be two.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ $name }}}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "twiceshy.pod" (list $ 65532) | nindent 6 }}
      containers:
      - name: adviser
        image: {{ include "twiceshy.image" (list $ .image) | quote }}
        args: [advise, --watch, --all-namespaces]
        env:
        {{- range $variable, $value := mergeOverwrite $settings .env }}
        {{- with $value }}
        - {name: {{ $variable | quote }}, value: {{ kindIs "float64" . | ternary (int64 .) . | quote }}}
        {{- end }}
        {{- end }}
        {{- with .keySecret }}
        - name: TWICESHY_ADVISER_API_KEY
          valueFrom:
            secretKeyRef: {name: {{ quote . }}, key: api-key}
        {{- end }}
        resources:
          {{- toYaml .resources | nindent 10 }}
        {{- include "twiceshy.container" $ | nindent 8 }}
{{- end }}
{{- end }}
