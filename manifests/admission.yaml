# Generated from the chart by `make generate`. Do not edit.
# Who may decide. The operator honours no decision unless a dry run shows that twiceshy-approvals is in force.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: twiceshy-approvals}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [twiceshy.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [remediations, incidents]}
  variables:
  - name: now
    expression: object.metadata.?annotations.orValue({})
  - name: was
    expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
  - name: changed
    expression: >-
      ['approved', 'rejected', 'instead', 'stop', 'decided-by', 'fixed-with', 'coincidence'].filter(name,
        variables.now[?('twiceshy.io/' + name)] != variables.was[?('twiceshy.io/' + name)])
  - name: approved
    expression: "'twiceshy.io/approved' in variables.now"
  - name: rejected
    expression: "'twiceshy.io/rejected' in variables.now"
  - name: isRemediation
    expression: request.resource.resource == 'remediations'
  - name: said
    expression: >-
      ['twiceshy.io/restore-to', 'twiceshy.io/expected'].filter(name,
        [name, name + '-by'].exists(key, variables.now[?key] != variables.was[?key]))
  validations:
  - expression: >-
      ['twiceshy.io/resolved', 'twiceshy.io/resolved-by'].all(key, variables.now[?key] == variables.was[?key]) ||
      !('twiceshy.io/resolved-by' in variables.now) ||
      variables.now['twiceshy.io/resolved-by'] == request.userInfo.username
    messageExpression: "'twiceshy.io/resolved-by can only be your own name, ' + request.userInfo.username"
    reason: Forbidden
  - expression: >-
      variables.now[?'twiceshy.io/asked-by'] == variables.was[?'twiceshy.io/asked-by'] ||
      !('twiceshy.io/asked-by' in variables.now) ||
      variables.now['twiceshy.io/asked-by'].matches('#[^#]*$') &&
      variables.now['twiceshy.io/asked-by'].substring(0, variables.now['twiceshy.io/asked-by'].lastIndexOf('#')) ==
        request.userInfo.username
    messageExpression: >-
      'twiceshy.io/asked-by takes your own name and something new, such as ' + request.userInfo.username + '#1'
    reason: Forbidden
  - expression: >-
      size(variables.said) == 0 ||
      authorizer.group('twiceshy.io').resource('remediations').namespace(request.namespace).check('approve').allowed()
    messageExpression: >-
      request.userInfo.username + ' may not change ' + variables.said[0] +
      ': that takes the verb approve on remediations, as in the ClusterRole twiceshy-approver'
    reason: Forbidden
  - expression: >-
      variables.said.all(name,
        !(name in variables.now) || variables.now[?(name + '-by')].orValue('') == request.userInfo.username)
    messageExpression: >-
      variables.said[0] + ' goes with your own name, in the same request: ' +
      variables.said[0] + '-by=' + request.userInfo.username
    reason: Forbidden
  - expression: variables.said.all(name, !(name in variables.now) || !variables.isRemediation)
    message: twiceshy.io/restore-to and twiceshy.io/expected go on an Incident
  - expression: variables.now[?'twiceshy.io/restore-to'].orValue('1').matches('^[1-9][0-9]{0,8}$') || size(variables.said) == 0
    message: twiceshy.io/restore-to takes the number of a Checkpoint, as `twiceshy history` shows it
  - expression: >-
      !('twiceshy.io/expected' in variables.said) || !('twiceshy.io/expected' in variables.now) ||
      'twiceshy.io/resolved' in variables.now &&
      variables.now['twiceshy.io/expected'].matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,18}(Z|[+-][0-9:]{5})$')
    message: twiceshy.io/expected takes the time at which it ends, such as 2030-01-31T18:00:00Z, and goes with twiceshy.io/resolved
  - expression: >-
      !('decided-by' in variables.changed) || !('twiceshy.io/decided-by' in variables.now) ||
      variables.now['twiceshy.io/decided-by'] == request.userInfo.username
    messageExpression: "'twiceshy.io/decided-by can only be your own name, ' + request.userInfo.username"
    reason: Forbidden
  - expression: >-
      size(variables.changed) == 0 ||
      authorizer.group('twiceshy.io').resource('remediations').namespace(request.namespace)
        .name(variables.isRemediation ? request.name : '').check('approve').allowed()
    messageExpression: >-
      request.userInfo.username + ' may not set twiceshy.io/' + variables.changed[0] +
      ': that takes the verb approve on remediations, as in the ClusterRole twiceshy-approver'
    reason: Forbidden
  - expression: >-
      size(variables.changed) == 0 ||
      !('twiceshy.io/approved' in variables.was || 'twiceshy.io/rejected' in variables.was)
    messageExpression: "'a decision is final: twiceshy.io/' + variables.changed[0] + ' cannot change any more'"
  - expression: >-
      variables.changed.all(name, name == 'decided-by' || !(('twiceshy.io/' + name) in variables.now) ||
        !(name in ['fixed-with', 'coincidence']) == variables.isRemediation)
    message: twiceshy.io/approved, rejected, instead and stop go on a Remediation, and fixed-with and coincidence on an Incident
  - expression: >-
      !('coincidence' in variables.changed) ||
      variables.now[?'twiceshy.io/coincidence'].orValue('x').matches('^[A-Za-z0-9][-A-Za-z0-9_. ,]*$')
    message: twiceshy.io/coincidence takes the name of an action, or several with commas
  - expression: size(variables.changed) == 0 || !(variables.approved && variables.rejected)
    message: twiceshy.io/approved and twiceshy.io/rejected cannot both be set
  - expression: "!('approved' in variables.changed) || !variables.approved || variables.now['twiceshy.io/approved'] == 'true'"
    message: twiceshy.io/approved can only be "true"; to say no, set twiceshy.io/rejected to the reason
  - expression: "!('rejected' in variables.changed) || !variables.rejected || variables.now['twiceshy.io/rejected'].trim() != ''"
    message: twiceshy.io/rejected needs a reason; to drop a proposal without teaching anything, delete it
  - expression: "!('instead' in variables.changed) || variables.rejected"
    message: twiceshy.io/instead goes with twiceshy.io/rejected, in the same request
  - expression: "!('stop' in variables.changed) || variables.rejected && variables.now['twiceshy.io/stop'] == 'true'"
    message: twiceshy.io/stop can only be "true", and goes with twiceshy.io/rejected, in the same request
  - expression: >-
      !('decided-by' in variables.changed) || !variables.isRemediation || variables.approved || variables.rejected
    message: twiceshy.io/decided-by goes with twiceshy.io/approved or twiceshy.io/rejected, in the same request
---
# A policy can approve actions in advance, and deleting one can lift another's limits. So both take `approve` too.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: twiceshy-policies}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [twiceshy.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [remediationpolicies]
  matchConditions:
  - name: changes-the-rules
    expression: request.operation != 'UPDATE' || object.spec != oldObject.spec
  - name: is-not-the-cluster-cleaning-up
    expression: >-
      request.operation != 'DELETE' || !(request.userInfo.username in [
        'system:kube-controller-manager',
        'system:serviceaccount:kube-system:namespace-controller',
        'system:serviceaccount:kube-system:generic-garbage-collector'])
  validations:
  - expression: >-
      authorizer.group('twiceshy.io').resource('remediations').namespace(request.namespace).check('approve').allowed()
    messageExpression: >-
      request.userInfo.username +
      ' may not write a policy: that takes the verb approve on remediations, as in the ClusterRole twiceshy-approver'
    reason: Forbidden
---
# Ending a pause lets approved plans run, and starting one holds up fixes. A ClusterPause takes `approve` everywhere.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: twiceshy-pauses}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [twiceshy.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [pauses, clusterpauses]
  matchConditions:
  - name: changes-the-pause
    expression: request.operation != 'UPDATE' || object.spec != oldObject.spec
  - name: is-not-the-cluster-cleaning-up
    expression: >-
      request.operation != 'DELETE' || !(request.userInfo.username in [
        'system:kube-controller-manager',
        'system:serviceaccount:kube-system:namespace-controller',
        'system:serviceaccount:kube-system:generic-garbage-collector'])
  validations:
  - expression: >-
      authorizer.group('twiceshy.io').resource('remediations').namespace(request.?namespace.orValue(''))
        .check('approve').allowed()
    messageExpression: >-
      request.userInfo.username +
      ' may not pause or resume: that takes the verb approve on remediations, as in the ClusterRole twiceshy-approver'
    reason: Forbidden
  - expression: request.operation == 'DELETE' || !has(object.spec.by) || object.spec.by == request.userInfo.username
    messageExpression: "'spec.by can only be your own name, ' + request.userInfo.username"
    reason: Forbidden
---
# A Restore writes what a Checkpoint holds. So writing one takes the verb `record`, which only the operator is given.
# Administrators and GitOps tools have every verb, and are told from the operator by their field manager.
# Whoever may approve can set a Checkpoint's marks, and nothing else of it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: twiceshy-checkpoints}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [twiceshy.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [checkpoints]}
  matchConditions:
  - name: is-not-the-cluster-cleaning-up
    expression: >-
      request.operation == 'CREATE' || !(request.userInfo.username in [
        'system:kube-controller-manager',
        'system:serviceaccount:kube-system:namespace-controller',
        'system:serviceaccount:kube-system:generic-garbage-collector'])
  variables:
  - name: mayRecord
    expression: >-
      authorizer.group('twiceshy.io').resource('checkpoints').namespace(request.namespace).check('record').allowed()
  - name: mayApprove
    expression: >-
      authorizer.group('twiceshy.io').resource('remediations').namespace(request.namespace).check('approve').allowed()
  - name: now
    expression: "object == null ? {} : object.metadata.?annotations.orValue({})"
  - name: was
    expression: "object == null || oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
  - name: said
    expression: >-
      ['twiceshy.io/mark', 'twiceshy.io/keep'].filter(name,
        [name, name + '-by', name + '-reason'].exists(key, variables.now[?key] != variables.was[?key]))
  - name: onlyMarks
    expression: >-
      request.operation == 'UPDATE' && object.spec == oldObject.spec && object.status == oldObject.status &&
      object.metadata.?labels == oldObject.metadata.?labels &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
      [variables.now, variables.was].all(notes, notes.all(key,
        key.matches('^twiceshy[.]io/(mark(-by|-reason)?|keep(-by)?)$') || variables.now[?key] == variables.was[?key]))
  validations:
  - expression: >-
      request.operation == 'DELETE' || variables.onlyMarks ||
      variables.mayRecord && has(request.options.fieldManager) && request.options.fieldManager == 'twiceshy'
    message: only the operator writes Checkpoints; `twiceshy history` shows them, and `twiceshy mark` marks them
    reason: Forbidden
  - expression: size(variables.said) == 0 || variables.mayApprove
    messageExpression: >-
      request.userInfo.username +
      ' may not mark a Checkpoint: that takes the verb approve on remediations, as in the ClusterRole twiceshy-approver'
    reason: Forbidden
  - expression: >-
      variables.said.all(name,
        !(name in variables.now) || variables.now[?(name + '-by')].orValue('') == request.userInfo.username)
    messageExpression: >-
      variables.said[0] + ' goes with your own name, in the same request: ' +
      variables.said[0] + '-by=' + request.userInfo.username
    reason: Forbidden
  - expression: >-
      !('twiceshy.io/mark' in variables.now) ||
      variables.now['twiceshy.io/mark'] in ['Good', 'Bad'] &&
      variables.now[?'twiceshy.io/mark-reason'].orValue('').trim() != ''
    message: twiceshy.io/mark can be Good or Bad, and goes with a reason in twiceshy.io/mark-reason
  - expression: variables.now[?'twiceshy.io/keep'].orValue('x').trim() != ''
    message: twiceshy.io/keep needs a reason
  - expression: request.operation != 'DELETE' || variables.mayRecord || variables.mayApprove
    messageExpression: >-
      request.userInfo.username +
      ' may not delete a Checkpoint: that takes the verb approve on remediations, as in the ClusterRole twiceshy-approver'
    reason: Forbidden
---
# A Suggestion is shown and remembered with its author's name. The operator takes none unless this is in force.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: twiceshy-suggestions}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [twiceshy.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [suggestions]}
  variables:
  - name: by
    expression: object.metadata.?annotations[?'twiceshy.io/suggested-by'].orValue('')
  validations:
  - expression: request.operation != 'CREATE' || variables.by == request.userInfo.username
    messageExpression: >-
      'a Suggestion needs your own name in an annotation: twiceshy.io/suggested-by=' + request.userInfo.username
    reason: Forbidden
  - expression: >-
      request.operation != 'UPDATE' || object.spec == oldObject.spec &&
      variables.by == oldObject.metadata.?annotations[?'twiceshy.io/suggested-by'].orValue('')
    message: a Suggestion and its author cannot be changed; make another
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: twiceshy-approvals}
spec: {policyName: twiceshy-approvals, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: twiceshy-policies}
spec: {policyName: twiceshy-policies, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: twiceshy-pauses}
spec: {policyName: twiceshy-pauses, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: twiceshy-checkpoints}
spec: {policyName: twiceshy-checkpoints, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: twiceshy-suggestions}
spec: {policyName: twiceshy-suggestions, validationActions: [Deny]}
