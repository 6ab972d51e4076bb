{{- if include "twiceshy.bringsHindsight" . }}
{{- $release := include "twiceshy.name" . }}
{{- $name := printf "%s-hindsight" $release }}
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
spec:
  selector: {app.kubernetes.io/name: {{ $name }}}
  ports:
  - {name: http, port: 8888, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
spec:
  replicas: 1
  # It migrates the database at start, so never two versions at once.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ $name }}}
    spec:
      automountServiceAccountToken: false
      {{- include "twiceshy.pod" (list . 65532) | nindent 6 }}
      volumes:
      - {name: tmp, emptyDir: {}}
      containers:
      - name: hindsight
        image: {{ include "twiceshy.image" (list . .Values.hindsight.image) | quote }}
        env:
        - {{ include "twiceshy.secretVariable" (list . "PGPASSWORD" "postgres-password") | indent 10 | trim }}
        - {{ include "twiceshy.secretVariable" (list . "HINDSIGHT_API_TENANT_API_KEY" "hindsight-api-key") | indent 10 | trim }}
        {{- $settings := dict
          "HOME" "/tmp"
          "HINDSIGHT_API_HOST" "0.0.0.0"
          "HINDSIGHT_API_PORT" "8888"
          "HINDSIGHT_API_DATABASE_URL" (printf "postgresql://postgres@%s-postgres:5432/postgres" $release)
          "HINDSIGHT_API_TENANT_EXTENSION" "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension"
          "HINDSIGHT_API_LLM_PROVIDER" "none"
          "HINDSIGHT_API_RERANKER_PROVIDER" "rrf"
          "HINDSIGHT_API_MCP_ENABLED" "false"
          "HINDSIGHT_API_WORKER_ID" $name
          "HINDSIGHT_API_LOG_LEVEL" "warning"
        }}
        {{- range $variable, $value := mergeOverwrite $settings .Values.hindsight.env }}
        - {name: {{ $variable | quote }}, value: {{ quote $value }}}
        {{- end }}
        ports:
        - {name: http, containerPort: 8888}
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
        startupProbe:
          tcpSocket: {port: http}
          periodSeconds: 2
          failureThreshold: 300
        # Not /health, which fails while Postgres is down.
        livenessProbe:
          tcpSocket: {port: http}
        readinessProbe:
          httpGet: {path: /health, port: http}
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          {{- toYaml .Values.hindsight.resources | nindent 10 }}
        {{- include "twiceshy.container" . | nindent 8 }}
{{- end }}
