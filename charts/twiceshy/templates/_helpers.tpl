{{- define "twiceshy.name" -}}
{{ contains "twiceshy" .Release.Name | ternary .Release.Name (printf "%s-twiceshy" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "twiceshy.subject" -}}
{kind: ServiceAccount, name: {{ include "twiceshy.name" . }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}

{{/* Takes the root and one of `image` and `hindsight.image`. */}}
{{- define "twiceshy.image" -}}
{{- $root := first . }}{{ $image := last . -}}
{{ list $root.Values.image.registry $image.repository | compact | join "/" }}:{{ $image.tag | default $root.Chart.AppVersion }}
{{- end }}

{{- define "twiceshy.bringsHindsight" -}}
{{ if and .Values.hindsight.install (not .Values.hindsight.url) }}true{{ end }}
{{- end }}

{{- define "twiceshy.secret" -}}
{{ .Values.existingSecret | default (printf "%s-keys" (include "twiceshy.name" .)) }}
{{- end }}

{{/* Takes the root, a variable's name and a key of the Secret. */}}
{{- define "twiceshy.secretVariable" -}}
name: {{ index . 1 }}
valueFrom:
  secretKeyRef: {name: {{ include "twiceshy.secret" (first .) }}, key: {{ last . }}}
{{- end }}

{{/* What the `restricted` Pod Security level asks, and where pods run. Takes the root and a user's id. */}}
{{- define "twiceshy.pod" -}}
{{- $values := (first .).Values -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  {{- /* OpenShift gives each namespace a range of ids, and refuses any other. */}}
  {{- if not (or $values.openshift ((first .).Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  {{- end }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- range $field, $value := dict "imagePullSecrets" $values.image.pullSecrets "nodeSelector" $values.nodeSelector "tolerations" $values.tolerations "priorityClassName" $values.priorityClassName }}
{{- with $value }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "twiceshy.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes the root, a namespace, the end of a name, and rules. */}}
{{- define "twiceshy.role" -}}
{{- $name := printf "%s-%s" (include "twiceshy.name" (first .)) (index . 2) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $name }}, namespace: {{ index . 1 | quote }}}
rules:
{{ last . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $name }}, namespace: {{ index . 1 | quote }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
- {{ include "twiceshy.subject" (first .) }}
{{- end }}
