# Generated from the chart by `make generate`. Do not edit.
# Lets twiceshy read Argo CD's Applications, and pause one where a policy says `hold: true`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: twiceshy-hold, namespace: "argocd" }
rules:
- {apiGroups: [argoproj.io], resources: [applications], verbs: [get, patch]}
# To see whether one would remove the pause from an Application that it made.
- {apiGroups: [argoproj.io], resources: [applicationsets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: twiceshy-hold, namespace: "argocd" }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: twiceshy-hold}
subjects:
- {kind: ServiceAccount, name: twiceshy, namespace: "twiceshy-system"}
---
# Whoever can edit an Application can deploy anything, and RBAC cannot limit a patch to two annotations.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: twiceshy-only-holds}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [argoproj.io], apiVersions: ["*"], operations: [UPDATE], resources: [applications]}
  matchConditions:
  - name: the-operator
    expression: request.userInfo.username == 'system:serviceaccount:twiceshy-system:twiceshy'
  variables:
  - {name: now, expression: "object.metadata.?annotations.orValue({})"}
  - {name: was, expression: "oldObject.metadata.?annotations.orValue({})"}
  - {name: ours, expression: "['argocd.argoproj.io/skip-reconcile', 'twiceshy.io/held-by']"}
  validations:
  - expression: >-
      object.?spec == oldObject.?spec && object.?operation == oldObject.?operation &&
      object.?status == oldObject.?status && object.metadata.?labels == oldObject.metadata.?labels &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
      [variables.now, variables.was].all(notes,
        notes.all(key, key in variables.ours || variables.now[?key] == variables.was[?key]))
    message: twiceshy may only pause and resume an Application
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: twiceshy-only-holds}
spec: {policyName: twiceshy-only-holds, validationActions: [Deny]}
