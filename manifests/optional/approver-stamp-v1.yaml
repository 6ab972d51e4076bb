# Generated from the chart by `make generate`. Do not edit.
# Stamps twiceshy.io/decided-by on each decision. Kubernetes 1.36 and later serve this as v1. In 1.34 and 1.35 it is
# v1beta1, and needs the feature gate MutatingAdmissionPolicy and --runtime-config=admissionregistration.k8s.io/v1beta1=true.
apiVersion: admissionregistration.k8s.io/v1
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
# The same for closing an Incident, and for asking it to try again.
apiVersion: admissionregistration.k8s.io/v1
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
# The same for a Suggestion, so that `kubectl create` needs no annotation.
apiVersion: admissionregistration.k8s.io/v1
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
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: twiceshy-approver-stamp}
spec: {policyName: twiceshy-approver-stamp}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: twiceshy-responder-stamp}
spec: {policyName: twiceshy-responder-stamp}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: twiceshy-suggester-stamp}
spec: {policyName: twiceshy-suggester-stamp}
