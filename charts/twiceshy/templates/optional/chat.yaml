{{- with .Values.chat }}
{{- if .enabled }}
{{- $name := printf "%s-chat" (include "twiceshy.name" $) }}
{{- /* Cluster-wide names hold the namespace, so that two releases of one name do not share them. */}}
{{- $global := printf "%s-%s" $name $.Release.Namespace }}
{{- $subject := printf "{kind: ServiceAccount, name: %s, namespace: %q}" $name $.Release.Namespace }}
{{- $namespaces := .namespaces | default $.Values.namespaces }}
{{- $read := "- {apiGroups: [twiceshy.io], resources: [incidents, remediations], verbs: [get, list]}" }}
{{- /* An empty list of names would let it impersonate everyone. */}}
{{- if not .users }}{{ fail "chat.users is needed: map at least one Slack member ID to a Kubernetes user" }}{{ end }}
{{- $people := list }}
{{- range $id, $user := .users }}{{ $people = append $people (printf "%s=%s" $id $user) }}{{ end }}
{{- $settings := dict
  "TWICESHY_CHAT_CHANNEL" (required "chat.channel is needed" .channel)
  "TWICESHY_CHAT_USERS" (join "," $people)
  "TWICESHY_CHAT_CONFIG_MAP" $name
  "TWICESHY_NAMESPACES" (join "," $namespaces)
}}
# By itself it can only read. It decides as the people in chat.users, with their rights.
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $global }}}
rules:
- {apiGroups: [""], resources: [users], verbs: [impersonate], resourceNames: {{ values .users | uniq | sortAlpha | toJson }}}
{{- if not $namespaces }}
{{ $read }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $global }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $global }}}
subjects:
- {{ $subject }}
{{- $roles := list (list $.Release.Namespace (printf "%s-messages" $name) (printf "- {apiGroups: [\"\"], resources: [configmaps], resourceNames: [%s], verbs: [get, patch]}" $name)) }}
{{- range $namespaces }}{{ $roles = append $roles (list . $name $read) }}{{ end }}
{{- range $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ index . 1 }}, namespace: {{ first . | quote }}}
rules:
{{ last . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ index . 1 }}, namespace: {{ first . | quote }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ index . 1 }}}
subjects:
- {{ $subject }}
{{- end }}
---
# It notes here which message stands for which Incident.
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: {{ $name }}}
spec:
  # Two would each post a message.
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
      - name: chat
        image: {{ include "twiceshy.image" (list $ .image) | quote }}
        args: [chat, --all-namespaces]
        env:
        {{- range $variable, $value := mergeOverwrite $settings .env }}
        {{- with $value }}
        - {name: {{ $variable | quote }}, value: {{ quote . }}}
        {{- end }}
        {{- end }}
        {{- $secret := required "chat.tokenSecret is needed" .tokenSecret }}
        {{- range list "bot" "app" }}
        - name: TWICESHY_CHAT_{{ upper . }}_TOKEN
          valueFrom:
            secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}-token}
        {{- end }}
        resources:
          {{- toYaml .resources | nindent 10 }}
        {{- include "twiceshy.container" $ | nindent 8 }}
{{- end }}
{{- end }}
