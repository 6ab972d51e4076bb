{{- if .Values.approverStamp }}
{{- $served := .Capabilities.APIVersions }}
{{- /* `helm template` knows no cluster's APIs, only the version that it is told. */}}
{{- $version := semverCompare ">=1.36-0" .Capabilities.KubeVersion.Version | ternary "v1" "v1beta1" }}
{{- range list "v1beta1" "v1" }}
{{- if $served.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}{{ $version = . }}{{ end }}
{{- end }}
# Stamps twiceshy.io/decided-by on each decision. Kubernetes 1.36 and later serve this as v1. In 1.34 and 1.35 it is
# v1beta1, and needs the feature gate MutatingAdmissionPolicy and --runtime-config=admissionregistration.k8s.io/v1beta1=true.
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata: {name: twiceshy-approver-stamp}
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
    - {apiGroups: [twiceshy.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [remediations]}
  matchConditions:
  - name: decides-now
    expression: >-
      ['twiceshy.io/approved', 'twiceshy.io/rejected'].exists(key, key in object.metadata.?annotations.orValue({})) &&
      (oldObject == null ||
        !['twiceshy.io/approved', 'twiceshy.io/rejected'].exists(key, key in oldObject.metadata.?annotations.orValue({})))
  # A name that the caller gave is left for twiceshy-approvals to check.
  - name: names-nobody
    expression: "!('twiceshy.io/decided-by' in object.metadata.?annotations.orValue({}))"
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: 'add', path: '/metadata/annotations/twiceshy.io~1decided-by', value: request.userInfo.username}]
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata: {name: twiceshy-approver-stamp}
spec: {policyName: twiceshy-approver-stamp}
---
# The same for closing an Incident, and for asking it to try again.
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata: {name: twiceshy-responder-stamp}
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
    - {apiGroups: [twiceshy.io], apiVersions: ["*"], operations: [UPDATE], resources: [incidents]}
  variables:
  - name: new
    expression: >-
      ['resolved', 'resolved-by', 'retry', 'propose', 'asked-by'].filter(name,
        ('twiceshy.io/' + name) in object.metadata.?annotations.orValue({}) &&
        object.metadata.?annotations[?('twiceshy.io/' + name)] != oldObject.metadata.?annotations[?('twiceshy.io/' + name)])
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        ('resolved' in variables.new && !('resolved-by' in variables.new) ?
          [JSONPatch{op: 'add', path: '/metadata/annotations/twiceshy.io~1resolved-by', value: request.userInfo.username}] : []) +
        (('retry' in variables.new || 'propose' in variables.new) && !('asked-by' in variables.new) ?
          [JSONPatch{op: 'add', path: '/metadata/annotations/twiceshy.io~1asked-by',
            value: request.userInfo.username + '#' + oldObject.metadata.resourceVersion}] : [])
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata: {name: twiceshy-responder-stamp}
spec: {policyName: twiceshy-responder-stamp}
---
# The same for a Suggestion, so that `kubectl create` needs no annotation.
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata: {name: twiceshy-suggester-stamp}
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
    - {apiGroups: [twiceshy.io], apiVersions: ["*"], operations: [CREATE], resources: [suggestions]}
  matchConditions:
  - name: names-nobody
    expression: "!('twiceshy.io/suggested-by' in object.metadata.?annotations.orValue({}))"
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
        [JSONPatch{op: 'add', path: '/metadata/annotations/twiceshy.io~1suggested-by', value: request.userInfo.username}]
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata: {name: twiceshy-suggester-stamp}
spec: {policyName: twiceshy-suggester-stamp}
{{- end }}
