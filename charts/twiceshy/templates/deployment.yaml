{{- $name := include "twiceshy.name" . }}
{{- $brings := include "twiceshy.bringsHindsight" . }}
{{- $settings := dict
  "TWICESHY_LISTEN" ":8080"
  "TWICESHY_LEADER_LEASE" (printf "twiceshy-leader-%s" $name | trimSuffix "-twiceshy")
  "TWICESHY_NAMESPACES" (join "," .Values.namespaces)
  "TWICESHY_PROMETHEUS_URL" .Values.prometheus.url
  "TWICESHY_HINDSIGHT_URL" (empty $brings | ternary .Values.hindsight.url (printf "http://%s-hindsight:8888" $name))
  "TWICESHY_BANK" (eq .Values.hindsight.bank "twiceshy" | ternary "" .Values.hindsight.bank)
  "TWICESHY_ARGOCD_NAMESPACE" (eq .Values.argocd.namespace "argocd" | ternary "" .Values.argocd.namespace)
}}
{{- if .Values.alerts.enabled }}
{{- $_ := set $settings "TWICESHY_ALERT_NAMESPACE" (.Values.alerts.namespace | default (first .Values.namespaces) | default .Release.Namespace) }}
{{- end }}
{{- with .Values.surroundings }}
{{- $_ := set $settings "TWICESHY_WATCH_KINDS" (join "," .kinds) }}
{{- $_ := set $settings "TWICESHY_WATCH_SECRETS" (.secrets | default false | ternary "true" "") }}
{{- end }}
{{- $git := .Values.git | default dict }}
{{- $volumes := .Values.volumes }}
{{- $mounts := .Values.volumeMounts }}
{{- if $git.repositories }}
{{- $_ := set $settings "TWICESHY_GIT_CONFIG" "/etc/twiceshy/settings/repositories.yaml" }}
{{- $volumes = append $volumes (dict "name" "git-settings" "configMap" (dict "name" (printf "%s-git" $name))) }}
{{- $mounts = append $mounts (dict "name" "git-settings" "mountPath" "/etc/twiceshy/settings" "readOnly" true) }}
{{- end }}
{{- with $git.tokenSecret }}
{{- $volumes = append $volumes (dict "name" "git-tokens" "secret" (dict "secretName" .)) }}
{{- $mounts = append $mounts (dict "name" "git-tokens" "mountPath" "/etc/twiceshy/git" "readOnly" true) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: {{ $name }}}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ $name }}}
      {{- with $git.repositories }}
      annotations: {checksum/git: {{ toJson . | sha256sum | quote }}}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "twiceshy.pod" (list . 65532) | nindent 6 }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: {{ $name }}}
      {{- with $volumes }}
      volumes: {{ toJson . }}
      {{- end }}
      containers:
      - name: operator
        image: {{ include "twiceshy.image" (list . .Values.image) | quote }}
        args: [run]
        env:
        {{- range $variable, $value := mergeOverwrite $settings .Values.env }}
        {{- with $value }}
        - {name: {{ $variable | quote }}, value: {{ quote . }}}
        {{- end }}
        {{- end }}
        {{- if .Values.alerts.enabled }}
        - {{ include "twiceshy.secretVariable" (list . "TWICESHY_ALERT_TOKEN" "alert-token") | indent 10 | trim }}
        {{- end }}
        {{- if or $brings (and .Values.hindsight.url .Values.existingSecret) }}
        - name: TWICESHY_HINDSIGHT_API_KEY
          valueFrom:
            secretKeyRef: {name: {{ include "twiceshy.secret" . }}, key: hindsight-api-key, optional: {{ empty $brings }}}
        {{- end }}
        {{- with .Values.envFrom }}
        envFrom:
        {{- toYaml . | nindent 8 }}
        {{- end }}
        {{- with $mounts }}
        volumeMounts: {{ toJson . }}
        {{- end }}
        ports:
        - {name: http, containerPort: 8080}
        startupProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 2
          failureThreshold: 60
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        {{- include "twiceshy.container" . | nindent 8 }}
