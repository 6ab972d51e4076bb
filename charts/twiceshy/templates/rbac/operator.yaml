{{- $name := include "twiceshy.name" . }}
# Enough for mode Observe: it reads workloads, and writes only its own objects. It holds neither `approve` nor Secrets.
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
{{- range .Values.namespaces }}
{{ include "twiceshy.role" (list $ . "operator" (include "twiceshy.operatorRules" $)) }}
{{- end }}
{{- if .Values.namespaces }}
{{ include "twiceshy.role" (list . .Release.Namespace "leader" "- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, patch]}") }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}-operator}
rules:
{{ include "twiceshy.operatorRules" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-operator}
subjects:
- {{ include "twiceshy.subject" . }}
{{- end }}
{{- if .Values.clusterResources.own }}
---
# RBAC cannot limit a right by name prefix, and other Leases elect the cluster's own controllers.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: {{ $name }}-own-leases}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [coordination.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [leases]}
  matchConditions:
  - name: the-operator
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ $name }}'
  validations:
  - expression: object.metadata.name.startsWith('twiceshy-')
    message: twiceshy may write only its own Leases
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: {{ $name }}-own-leases}
spec: {policyName: {{ $name }}-own-leases, validationActions: [Deny]}
{{- end }}
