# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: remediations.twiceshy.io
spec:
  group: twiceshy.io
  scope: Namespaced
  names:
    kind: Remediation
    plural: remediations
    singular: remediation
    shortNames:
    - rem
    categories:
    - twiceshy
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Target
      type: string
      jsonPath: .spec.target.name
    - name: Action
      type: string
      jsonPath: .spec.action
    - name: Confidence
      type: string
      jsonPath: .spec.confidence
      priority: 1
    - name: Without-memory
      type: string
      jsonPath: .spec.withoutMemory
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Reason
      type: string
      jsonPath: .status.reason
    - name: Paused
      type: string
      jsonPath: .status.conditions[?(@.type=="Held")].status
    - name: By
      type: string
      jsonPath: .status.decision.by
      priority: 1
    - name: Pull-request
      type: string
      jsonPath: .status.pullRequest.url
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: One plan, written by the operator. Approve it with the annotation twiceshy.io/approved=true.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              incident:
                description: The Incident that this answers.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              action:
                description: The policy's name for the action.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              type:
                description: What it does.
                enum:
                - Restart
                - RolloutUndo
                - Scale
                - ConfigPatch
                - Resources
                - Restore
                - Edit
                type: string
              reverts:
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                description: The earlier Remediation whose change this takes back, as a person asked. Its action's type is
                  `type`.
              target:
                properties:
                  kind:
                    description: The workload's kind.
                    enum:
                    - Deployment
                    - StatefulSet
                    - DaemonSet
                    - Rollout
                    - CronJob
                    - Job
                    type: string
                  name:
                    description: The workload's name, in this namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  uid:
                    description: Tells this workload from a later one of the same name.
                    maxLength: 253
                    type: string
                required:
                - kind
                - name
                - uid
                type: object
                description: The workload.
              changes:
                description: Exactly what will be written.
                items:
                  properties:
                    kind:
                      description: The object's kind.
                      maxLength: 63
                      type: string
                    name:
                      description: The object's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    path:
                      description: The field. List items go by name. A third step under a ConfigMap's data is a field of that
                        file.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 12
                      minItems: 1
                      type: array
                    from:
                      maxLength: 1024
                      type: string
                      description: The value now; absent if the field is not set. For a whole template, or with `content`,
                        its hash.
                    to:
                      maxLength: 1024
                      type: string
                      description: The value to write.
                    revision:
                      type: integer
                      description: For an undo, the revision that is restored.
                    diff:
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      type: array
                      description: For a whole template, file or ConfigMap, what changes in it, masked.
                    differences:
                      items:
                        properties:
                          field:
                            description: Its path in the pod template, with dots. In another object, the key, or key/field
                              for a field in its value.
                            maxLength: 1024
                            type: string
                          from:
                            description: The old value, masked, or `unset`.
                            maxLength: 1024
                            type: string
                          to:
                            description: The new value.
                            maxLength: 1024
                            type: string
                          partial:
                            type: boolean
                            description: True if the values differ in more than these excerpts show.
                        required: &id001
                        - field
                        - from
                        - to
                        type: object
                      maxItems: 64
                      type: array
                      description: The same, field by field.
                    more:
                      type: integer
                      description: How many further differences there are, for which that list has no room.
                    brings:
                      items:
                        properties:
                          field:
                            description: Its path in the pod template, with dots. In another object, the key, or key/field
                              for a field in its value.
                            maxLength: 1024
                            type: string
                          from:
                            description: The old value, masked, or `unset`.
                            maxLength: 1024
                            type: string
                          to:
                            description: The new value.
                            maxLength: 1024
                            type: string
                          partial:
                            type: boolean
                            description: True if the values differ in more than these excerpts show.
                        required: *id001
                        type: object
                      maxItems: 64
                      type: array
                      description: For a template that names other ConfigMaps, as with a generator, how their values differ
                        from today's.
                    content:
                      properties:
                        from:
                          maxLength: 262144
                          type: string
                          description: The text now. Absent if there is none.
                        to:
                          maxLength: 262144
                          type: string
                          description: The text to write. A secret in it stands as a digest, and is taken from the live objects.
                      type: object
                      description: For a Restore, the whole template, value or object.
                  required: &id002
                  - kind
                  - name
                  - path
                  type: object
                maxItems: 64
                type: array
              marker:
                properties:
                  kind:
                    description: The object's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: The object's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  path:
                    description: The field. List items go by name. A third step under a ConfigMap's data is a field of that
                      file.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 12
                    minItems: 1
                    type: array
                  from:
                    maxLength: 1024
                    type: string
                    description: The value now; absent if the field is not set. For a whole template, or with `content`, its
                      hash.
                  to:
                    maxLength: 1024
                    type: string
                    description: The value to write.
                  revision:
                    type: integer
                    description: For an undo, the revision that is restored.
                  diff:
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                    description: For a whole template, file or ConfigMap, what changes in it, masked.
                  differences:
                    items:
                      properties:
                        field:
                          description: Its path in the pod template, with dots. In another object, the key, or key/field for
                            a field in its value.
                          maxLength: 1024
                          type: string
                        from:
                          description: The old value, masked, or `unset`.
                          maxLength: 1024
                          type: string
                        to:
                          description: The new value.
                          maxLength: 1024
                          type: string
                        partial:
                          type: boolean
                          description: True if the values differ in more than these excerpts show.
                      required: *id001
                      type: object
                    maxItems: 64
                    type: array
                    description: The same, field by field.
                  more:
                    type: integer
                    description: How many further differences there are, for which that list has no room.
                  brings:
                    items:
                      properties:
                        field:
                          description: Its path in the pod template, with dots. In another object, the key, or key/field for
                            a field in its value.
                          maxLength: 1024
                          type: string
                        from:
                          description: The old value, masked, or `unset`.
                          maxLength: 1024
                          type: string
                        to:
                          description: The new value.
                          maxLength: 1024
                          type: string
                        partial:
                          type: boolean
                          description: True if the values differ in more than these excerpts show.
                      required: *id001
                      type: object
                    maxItems: 64
                    type: array
                    description: For a template that names other ConfigMaps, as with a generator, how their values differ
                      from today's.
                  content:
                    properties:
                      from:
                        maxLength: 262144
                        type: string
                        description: The text now. Absent if there is none.
                      to:
                        maxLength: 262144
                        type: string
                        description: The text to write. A secret in it stands as a digest, and is taken from the live objects.
                    type: object
                    description: For a Restore, the whole template, value or object.
                required: *id002
                type: object
                description: An annotation written with the changes, which replaces the pods or marks the revision as twiceshy's.
              restarts:
                items:
                  properties:
                    kind:
                      description: The object's kind.
                      maxLength: 63
                      type: string
                    name:
                      description: The object's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    path:
                      description: The field. List items go by name. A third step under a ConfigMap's data is a field of that
                        file.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 12
                      minItems: 1
                      type: array
                    from:
                      maxLength: 1024
                      type: string
                      description: The value now; absent if the field is not set. For a whole template, or with `content`,
                        its hash.
                    to:
                      maxLength: 1024
                      type: string
                      description: The value to write.
                    revision:
                      type: integer
                      description: For an undo, the revision that is restored.
                    diff:
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      type: array
                      description: For a whole template, file or ConfigMap, what changes in it, masked.
                    differences:
                      items:
                        properties:
                          field:
                            description: Its path in the pod template, with dots. In another object, the key, or key/field
                              for a field in its value.
                            maxLength: 1024
                            type: string
                          from:
                            description: The old value, masked, or `unset`.
                            maxLength: 1024
                            type: string
                          to:
                            description: The new value.
                            maxLength: 1024
                            type: string
                          partial:
                            type: boolean
                            description: True if the values differ in more than these excerpts show.
                        required: *id001
                        type: object
                      maxItems: 64
                      type: array
                      description: The same, field by field.
                    more:
                      type: integer
                      description: How many further differences there are, for which that list has no room.
                    brings:
                      items:
                        properties:
                          field:
                            description: Its path in the pod template, with dots. In another object, the key, or key/field
                              for a field in its value.
                            maxLength: 1024
                            type: string
                          from:
                            description: The old value, masked, or `unset`.
                            maxLength: 1024
                            type: string
                          to:
                            description: The new value.
                            maxLength: 1024
                            type: string
                          partial:
                            type: boolean
                            description: True if the values differ in more than these excerpts show.
                        required: *id001
                        type: object
                      maxItems: 64
                      type: array
                      description: For a template that names other ConfigMaps, as with a generator, how their values differ
                        from today's.
                    content:
                      properties:
                        from:
                          maxLength: 262144
                          type: string
                          description: The text now. Absent if there is none.
                        to:
                          maxLength: 262144
                          type: string
                          description: The text to write. A secret in it stands as a digest, and is taken from the live objects.
                      type: object
                      description: For a Restore, the whole template, value or object.
                  required: *id002
                  type: object
                maxItems: 32
                type: array
                description: For a Restore of a shared ConfigMap, the markers that restart the other workloads which have
                  read the value.
              notRestarted:
                items:
                  properties:
                    kind:
                      description: Its kind. Only a workload whose pods keep running is watched.
                      maxLength: 253
                      type: string
                    name:
                      description: Its name.
                      maxLength: 253
                      type: string
                  required: &id003
                  - kind
                  - name
                  type: object
                maxItems: 64
                type: array
                description: The workloads that have read it too, but that twiceshy may not restart.
              delivery:
                description: 'Direct: twiceshy writes the changes once approved. Git: it waits for them to arrive.'
                enum:
                - Direct
                - Git
                type: string
              managedBy:
                description: Which of the changed objects a GitOps tool, Helm or a controller manages, and what it does to
                  a live change.
                items:
                  properties:
                    object:
                      description: The object that the plan changes.
                      maxLength: 253
                      type: string
                    tool:
                      description: What manages it. Controller stands for any other that an ownerReference names.
                      enum:
                      - Argo CD
                      - Flux
                      - Helm
                      - Controller
                      type: string
                    source:
                      description: The Application, Kustomization or release, or the object that owns it.
                      maxLength: 253
                      type: string
                    liveChange:
                      description: What will happen to a change of the live object.
                      maxLength: 1024
                      type: string
                    undoes:
                      type: boolean
                      description: True if the tool will set the change back by itself.
                    paused:
                      description: True if the tool is paused for it, or will be first.
                      type: boolean
                  required:
                  - object
                  - tool
                  - source
                  - liveChange
                  type: object
                maxItems: 16
                type: array
              holds:
                description: The pauses of a GitOps tool that are set before the changes. A revert lifts them; else you do.
                items:
                  properties:
                    tool:
                      description: What is paused.
                      enum:
                      - Argo CD
                      - Flux
                      - Helm
                      type: string
                    kind:
                      description: The kind of the object that is annotated.
                      maxLength: 253
                      type: string
                    namespace:
                      description: Its namespace.
                      maxLength: 253
                      type: string
                    name:
                      description: Its name.
                      maxLength: 253
                      type: string
                    annotation:
                      description: The tool's own annotation for a pause.
                      maxLength: 253
                      type: string
                    value:
                      description: Its value.
                      maxLength: 253
                      type: string
                  required:
                  - tool
                  - kind
                  - namespace
                  - name
                  - annotation
                  - value
                  type: object
                maxItems: 64
                type: array
              sharedWith:
                items:
                  properties:
                    kind:
                      description: Its kind. Only a workload whose pods keep running is watched.
                      maxLength: 253
                      type: string
                    name:
                      description: Its name.
                      maxLength: 253
                      type: string
                  required: *id003
                  type: object
                maxItems: 64
                type: array
                description: The others that consume a ConfigMap which changes. Harm to one of these workloads fails the fix.
              warnings:
                items:
                  maxLength: 1024
                  type: string
                maxItems: 16
                type: array
                description: What an approver must know before anything else. `why` begins with these, and such a plan is
                  never automatic.
              leftInPlace:
                items:
                  maxLength: 1024
                  type: string
                maxItems: 16
                type: array
                description: For a Restore, what differs from the earlier state and stays all the same, and why.
              suggestedBy:
                maxLength: 253
                type: string
                description: Who suggested it, as the API server recorded. `why` has their words.
              confidence:
                enum:
                - High
                - Medium
                - Guess
                type: string
                description: High, Medium or Guess. It is a guess if no evidence, whenBreached, write-up or lesson speaks
                  for it.
              why:
                description: The evidence and the memories behind it.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 64
                type: array
              whatIsWrong:
                maxLength: 1024
                type: string
                description: In one sentence.
              strongestReason:
                maxLength: 1024
                type: string
                description: The one that says most for this action.
              withoutMemory:
                maxLength: 253
                type: string
                description: What the same evidence gives with no memory.
              alternatives:
                description: 'Every other action: its rank, or why it is ruled out.'
                items:
                  properties:
                    action:
                      description: The action's name.
                      maxLength: 253
                      type: string
                    rank:
                      type: integer
                      description: Its place in the ranking, where the proposal is 1. Absent if it is ruled out.
                    reason:
                      description: Why it has that place, or why it is ruled out.
                      maxLength: 1024
                      type: string
                  required:
                  - action
                  - reason
                  type: object
                maxItems: 64
                type: array
              expectedOutcome:
                description: What should happen.
                maxLength: 1024
                type: string
              verification:
                properties:
                  signals:
                    description: The signals that must be healthy, besides the built-in `ready`.
                    items:
                      properties:
                        name:
                          description: Names the signal in whenBreached, unlessBreached and status.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          type: string
                        query:
                          description: PromQL. $namespace, $workload and $pods (a regular expression of today's pods) are
                            filled in at each reading.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        healthy:
                          properties:
                            below:
                              type: number
                              description: Healthy values are less than this.
                            above:
                              type: number
                              description: Healthy values are greater than this.
                            inclusive:
                              type: boolean
                              description: If true, a value that equals a bound is healthy too.
                          type: object
                          x-kubernetes-validations:
                          - message: set below, above or both
                            rule: has(self.below) || has(self.above)
                          - message: above must be less than below
                            rule: '!has(self.below) || !has(self.above) || self.above < self.below'
                          description: Every series must be within these bounds.
                        noData:
                          description: What an empty result means. NaN and errors are always inconclusive.
                          enum:
                          - Inconclusive
                          - Healthy
                          - Unhealthy
                          type: string
                        settle:
                          maxLength: 20
                          pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                          type: string
                          description: How long after a rollout its readings start to count. The default is the query's longest
                            range.
                        optional:
                          type: boolean
                          description: If true, it applies only to workloads for which it has had a value in the last 24 hours.
                        note:
                          maxLength: 1024
                          type: string
                          description: What it means when the query returns no data, for the people who read that.
                        confined:
                          type: boolean
                          description: If true, the query is sent only if each selector names this namespace. An Incident's
                            own always are.
                      required:
                      - name
                      - query
                      - healthy
                      type: object
                      x-kubernetes-validations:
                      - message: 'name: ready is the built-in signal'
                        rule: self.name != 'ready'
                    maxItems: 63
                    type: array
                  settings:
                    properties:
                      rolloutTimeout:
                        description: How long the rollout may go without gaining a ready pod.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                      interval:
                        description: The time between readings.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                      samples:
                        description: How many healthy readings in a row verify a fix.
                        maximum: 100
                        minimum: 1
                        type: integer
                      timeout:
                        description: How long signals may stay unhealthy once readings count.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                      maxTimeout:
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                        description: How long they may if they are steadily getting better. The default is six times `timeout`.
                      watch:
                        description: How long a verified fix must hold before the Incident is resolved, and a new state before
                          it is Good.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                      recurrence:
                        description: A new Incident this soon after a fix, with nothing else changed, turns the success into
                          a relapse.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                    type: object
                    x-kubernetes-validations: &id019
                    - message: interval must be at least 1s
                      rule: '!has(self.interval) || duration(self.interval) >= duration(''1s'')'
                    - message: timeout must be at least 1s
                      rule: '!has(self.timeout) || duration(self.timeout) >= duration(''1s'')'
                    - message: rolloutTimeout must be at least 1s
                      rule: '!has(self.rolloutTimeout) || duration(self.rolloutTimeout) >= duration(''1s'')'
                    description: The policy's timings when this was proposed.
                  addedSignals:
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                    description: Those of the signals that only the Incident names. Alone, they cannot fail a fix that healed
                      the policy's.
                type: object
                description: How the fix will be proven.
              rollback:
                description: What happens if it fails.
                maxLength: 1024
                type: string
              expiresAt:
                format: date-time
                maxLength: 40
                type: string
                description: It never runs after this.
            required:
            - incident
            - action
            - type
            - target
            type: object
            x-kubernetes-validations:
            - message: 'spec is immutable: an approval is for exactly this plan'
              rule: self == oldSelf
            description: The plan. It cannot be changed.
          status:
            properties:
              observedGeneration:
                type: integer
                description: The generation that this status describes.
              conditions:
                description: Ready, Reconciling and Stalled follow kstatus.
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      maxLength: 253
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 253
                      type: string
                    message:
                      description: Why, and what to do about it.
                      maxLength: 1024
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      maxLength: 40
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation that this was judged on.
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              phase:
                enum:
                - Proposed
                - Executing
                - Verifying
                - Reverting
                - Verified
                - Failed
                - Relapsed
                - Rejected
                - Inconclusive
                - Overwritten
                - Withdrawn
                - Blocked
                type: string
                description: Proposed, Executing, Verifying, Reverting, then the outcome.
              reason:
                maxLength: 253
                type: string
                description: Why it is in this phase, as one word for programs.
              message:
                maxLength: 1024
                type: string
                description: Why it is in this phase, and what to do.
              gist:
                maxLength: 1024
                type: string
                description: The message without its commands, if it has any.
              origin:
                properties:
                  incidentUid:
                    description: The Incident's UID.
                    maxLength: 253
                    type: string
                  attempt:
                    description: The proposal's number in that Incident.
                    type: integer
                  fix:
                    description: The action as memory knows it.
                    properties:
                      name:
                        description: What it was called.
                        maxLength: 253
                        type: string
                      type:
                        enum: &id004
                        - Restart
                        - RolloutUndo
                        - Scale
                        - ConfigPatch
                        - Resources
                        - Restore
                        - Edit
                        type: string
                        description: Absent for a person's change that no action type can make.
                      effects:
                        description: What it changed.
                        items:
                          properties:
                            key:
                              description: The setting, such as DB_POOL_SIZE, replicas or memory.
                              maxLength: 253
                              type: string
                            to:
                              maxLength: 253
                              type: string
                              description: The value written. Absent where any new value will do.
                            direction:
                              enum: &id005
                              - Up
                              - Down
                              type: string
                              description: Which way a number moved.
                          required: &id006
                          - key
                          type: object
                        maxItems: 16
                        type: array
                      container:
                        maxLength: 253
                        type: string
                        description: The container whose env or resources it changed, where that is known.
                      amountsTo:
                        enum: &id007
                        - Restart
                        - RolloutUndo
                        - Scale
                        - ConfigPatch
                        - Resources
                        - Restore
                        - Edit
                        type: string
                        description: Another type that would have made the very same change, as an undo can be a return to
                          the last Good state.
                      undoes:
                        maxLength: 253
                        type: string
                        description: For an action that takes a change back, a digest of that change as a diff shows it.
                      values:
                        items:
                          properties:
                            kind:
                              description: The object's kind.
                              maxLength: 253
                              type: string
                            name:
                              description: The object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            path:
                              description: The field. Containers and variables go by name.
                              items:
                                maxLength: 253
                                type: string
                              maxItems: 12
                              minItems: 2
                              type: array
                            from:
                              maxLength: 1024
                              type: string
                              description: What it held during the fault. Absent if it was not set.
                            to:
                              maxLength: 1024
                              type: string
                              description: What the Edit gives it. Absent if the field is removed.
                            isPassage:
                              type: boolean
                              description: True if `from` and `to` are only some lines of a file.
                          required: &id008
                          - kind
                          - name
                          - path
                          type: object
                        maxItems: 16
                        type: array
                        description: What an Edit writes. A person's own fix has them if an Edit could have made it.
                      finder:
                        properties:
                          by:
                            description: The user who suggested the fix, or the field manager who made it.
                            maxLength: 253
                            type: string
                          model:
                            maxLength: 253
                            type: string
                            description: The model or agent that the user said it came from.
                          at:
                            description: When.
                            format: date-time
                            maxLength: 40
                            type: string
                          incident:
                            description: In which Incident.
                            maxLength: 253
                            type: string
                          caller:
                            properties:
                              apiGroup:
                                description: It need not be set, because `kind` alone says which kind of workload is meant.
                                enum: &id009
                                - apps
                                - batch
                                - argoproj.io
                                type: string
                              kind:
                                description: The workload's kind.
                                enum: &id010
                                - Deployment
                                - StatefulSet
                                - DaemonSet
                                - Rollout
                                - CronJob
                                - Job
                                type: string
                              name:
                                description: The workload's name, in this namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required: &id011
                            - kind
                            - name
                            type: object
                            description: The other workload for whose Incident it was suggested.
                          callerShowed:
                            items:
                              maxLength: 253
                              type: string
                            maxItems: 16
                            type: array
                            description: That workload's breached signals, and the reasons why its pods failed.
                        required: &id012
                        - by
                        - at
                        - incident
                        type: object
                        description: Who first supplied it, unless twiceshy came to it by itself.
                    required: &id013
                    - name
                    type: object
                  situation:
                    properties:
                      signals:
                        description: The signals that could be read.
                        items:
                          properties:
                            name:
                              description: The signal.
                              maxLength: 253
                              type: string
                            state:
                              description: Unknown means that it could not be read.
                              enum: &id014
                              - Healthy
                              - Unhealthy
                              - Unknown
                              type: string
                            value:
                              maxLength: 253
                              type: string
                              description: The worst series' value.
                            healthy:
                              maxLength: 253
                              type: string
                              description: The healthy range.
                            isShare:
                              type: boolean
                              description: True if it is a share of requests, which is shown in percent.
                            direction:
                              enum: &id015
                              - High
                              - Low
                              type: string
                              description: On which side it is out of range.
                            gap:
                              type: number
                              description: By how much it is out of range.
                            note:
                              maxLength: 1024
                              type: string
                              description: Why it could not be read, and what to do.
                            unanswered:
                              type: boolean
                              description: True if Prometheus gave no usable answer, through no fault of the query.
                            metrics:
                              items:
                                maxLength: 253
                                type: string
                              maxItems: 16
                              type: array
                              description: The metrics in its query, by which it is known under another name.
                            before:
                              maxLength: 253
                              type: string
                              description: Its last healthy value before this breach.
                            healthyAt:
                              format: date-time
                              maxLength: 40
                              type: string
                              description: When it had that value.
                            breachedAt:
                              format: date-time
                              maxLength: 40
                              type: string
                              description: When it was first breached after that, or first read if it was never healthy.
                            alert:
                              enum: &id016
                              - Pending
                              - Firing
                              type: string
                              description: Set if this is no signal but an alert that is active for the workload.
                            closing:
                              type: boolean
                              description: Only earlier releases wrote it.
                            pilingUp:
                              type: boolean
                              description: True if it is an amount, and no rate, that has kept growing since its breach.
                          required: &id017
                          - name
                          - state
                          type: object
                        maxItems: 64
                        type: array
                      podReasons:
                        description: Why pods were failing.
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 16
                        type: array
                      logs:
                        description: The error lines.
                        items:
                          properties:
                            pattern:
                              description: An error line, with secrets masked and its variable parts replaced.
                              maxLength: 253
                              type: string
                            count:
                              description: How many lines had this pattern.
                              type: integer
                            perMinute:
                              type: number
                              description: How often one container logged it.
                            weight:
                              enum: &id021
                              - Warning
                              - Answer
                              type: string
                              description: Absent for an error. Answer is a line of an access log, which shows a failure but
                                not its cause.
                          required: &id022
                          - pattern
                          - count
                          type: object
                        maxItems: 16
                        type: array
                      logsUnread:
                        description: True if the logs could not be read, so that no error lines means nothing.
                        type: boolean
                      changed:
                        description: What had just changed.
                        items:
                          enum:
                          - Release
                          - Config
                          - Replicas
                          type: string
                        maxItems: 16
                        type: array
                    type: object
                    description: The evidence that it answers.
                  release:
                    description: The release that was running.
                    maxLength: 253
                    type: string
                  revision:
                    maxLength: 253
                    type: string
                    description: The ReplicaSet or ControllerRevision that was the newest.
                  found:
                    properties:
                      uid:
                        description: The workload's UID.
                        maxLength: 253
                        type: string
                      template:
                        description: A digest of the pod template.
                        maxLength: 253
                        type: string
                      replicas:
                        type: integer
                        description: The wanted replicas.
                      bounds:
                        items:
                          type: integer
                        maxItems: 2
                        type: array
                        description: The least and the most replicas that its autoscaler allows.
                      configMaps:
                        additionalProperties:
                          maxLength: 253
                          type: string
                        description: A digest of each consumed ConfigMap.
                        maxProperties: 256
                        type: object
                      objects:
                        additionalProperties:
                          maxLength: 253
                          type: string
                        maxProperties: 256
                        type: object
                        description: A digest of each other object in its state, by kind/name.
                      stamps:
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 16
                        type: array
                        description: The keys that these digests leave out, because tools keep changing them.
                      kinds:
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 16
                        type: array
                        description: The kinds of object around the workload that could be read.
                    required: &id018
                    - uid
                    - template
                    type: object
                    description: The workload then.
                  requested:
                    type: boolean
                    description: True if a person asked for this action.
                  state:
                    type: integer
                    description: For a Restore, the number of the Checkpoint that they named.
                  suspects:
                    items:
                      type: integer
                    maxItems: 16
                    type: array
                    description: The numbers of the Checkpoints whose changes a Restore was to take back, if it could leave
                      the others.
                  kept:
                    items:
                      type: integer
                    maxItems: 16
                    type: array
                    description: The numbers of the Checkpoints whose changes were marked to be kept.
                  swayedBy:
                    description: The ids of the records and write-ups because of which this is not what `withoutMemory` names.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                  consumers:
                    items:
                      properties:
                        kind:
                          description: Its kind. Only a workload whose pods keep running is watched.
                          maxLength: 253
                          type: string
                        name:
                          description: Its name.
                          maxLength: 253
                          type: string
                        template:
                          description: A digest of its pod template. Once that changes, its troubles are its own.
                          maxLength: 253
                          type: string
                        healthy:
                          description: Its signals that were healthy before the change.
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 64
                          type: array
                        alerts:
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 64
                          type: array
                          description: Its alerts that were active then. Absent if they could not be read.
                        harmed:
                          description: Readings in a row in which one of those was not.
                          type: integer
                      required: &id020
                      - kind
                      - name
                      - template
                      - healthy
                      type: object
                    maxItems: 32
                    type: array
                    description: 'Through Git: the other workloads that consume the ConfigMap, as they were then.'
                  restsOn:
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 64
                    type: array
                    description: The ids of the records and write-ups that had a vote. If one is forgotten, it is planned
                      again.
                  repository:
                    maxLength: 253
                    type: string
                    description: The repository that the policy named, if a pull request is to be opened.
                required:
                - incidentUid
                - attempt
                - fix
                - situation
                - release
                type: object
                description: Where the proposal came from.
              decision:
                properties:
                  at:
                    description: When it was made.
                    format: date-time
                    maxLength: 40
                    type: string
                  automatic:
                    description: True if the policy approved it.
                    type: boolean
                  by:
                    maxLength: 253
                    type: string
                    description: Who decided. Absent unless the API server vouched for the name.
                  instead:
                    description: The action named with a rejection.
                    properties:
                      name:
                        description: What it was called.
                        maxLength: 253
                        type: string
                      type:
                        enum: *id004
                        type: string
                        description: Absent for a person's change that no action type can make.
                      effects:
                        description: What it changed.
                        items:
                          properties:
                            key:
                              description: The setting, such as DB_POOL_SIZE, replicas or memory.
                              maxLength: 253
                              type: string
                            to:
                              maxLength: 253
                              type: string
                              description: The value written. Absent where any new value will do.
                            direction:
                              enum: *id005
                              type: string
                              description: Which way a number moved.
                          required: *id006
                          type: object
                        maxItems: 16
                        type: array
                      container:
                        maxLength: 253
                        type: string
                        description: The container whose env or resources it changed, where that is known.
                      amountsTo:
                        enum: *id007
                        type: string
                        description: Another type that would have made the very same change, as an undo can be a return to
                          the last Good state.
                      undoes:
                        maxLength: 253
                        type: string
                        description: For an action that takes a change back, a digest of that change as a diff shows it.
                      values:
                        items:
                          properties:
                            kind:
                              description: The object's kind.
                              maxLength: 253
                              type: string
                            name:
                              description: The object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            path:
                              description: The field. Containers and variables go by name.
                              items:
                                maxLength: 253
                                type: string
                              maxItems: 12
                              minItems: 2
                              type: array
                            from:
                              maxLength: 1024
                              type: string
                              description: What it held during the fault. Absent if it was not set.
                            to:
                              maxLength: 1024
                              type: string
                              description: What the Edit gives it. Absent if the field is removed.
                            isPassage:
                              type: boolean
                              description: True if `from` and `to` are only some lines of a file.
                          required: *id008
                          type: object
                        maxItems: 16
                        type: array
                        description: What an Edit writes. A person's own fix has them if an Edit could have made it.
                      finder:
                        properties:
                          by:
                            description: The user who suggested the fix, or the field manager who made it.
                            maxLength: 253
                            type: string
                          model:
                            maxLength: 253
                            type: string
                            description: The model or agent that the user said it came from.
                          at:
                            description: When.
                            format: date-time
                            maxLength: 40
                            type: string
                          incident:
                            description: In which Incident.
                            maxLength: 253
                            type: string
                          caller:
                            properties:
                              apiGroup:
                                description: It need not be set, because `kind` alone says which kind of workload is meant.
                                enum: *id009
                                type: string
                              kind:
                                description: The workload's kind.
                                enum: *id010
                                type: string
                              name:
                                description: The workload's name, in this namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required: *id011
                            type: object
                            description: The other workload for whose Incident it was suggested.
                          callerShowed:
                            items:
                              maxLength: 253
                              type: string
                            maxItems: 16
                            type: array
                            description: That workload's breached signals, and the reasons why its pods failed.
                        required: *id012
                        type: object
                        description: Who first supplied it, unless twiceshy came to it by itself.
                    required: *id013
                    type: object
                  stop:
                    type: boolean
                    description: True if the rejection also said to propose nothing else.
                required:
                - at
                type: object
                description: The approval or rejection.
              intent:
                properties:
                  at:
                    description: 'When the change began. With `delivery: Git`, the earliest that it can have.'
                    format: date-time
                    maxLength: 40
                    type: string
                  arrivedAt:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: 'With `delivery: Git`, when its values were written.'
                  changes:
                    description: What is written, with the values to restore.
                    items:
                      properties:
                        kind:
                          description: The object's kind.
                          maxLength: 63
                          type: string
                        name:
                          description: The object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        path:
                          description: The field. List items go by name. A third step under a ConfigMap's data is a field
                            of that file.
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 12
                          minItems: 1
                          type: array
                        from:
                          maxLength: 1024
                          type: string
                          description: The value now; absent if the field is not set. For a whole template, or with `content`,
                            its hash.
                        to:
                          maxLength: 1024
                          type: string
                          description: The value to write.
                        revision:
                          type: integer
                          description: For an undo, the revision that is restored.
                        diff:
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 16
                          type: array
                          description: For a whole template, file or ConfigMap, what changes in it, masked.
                        differences:
                          items:
                            properties:
                              field:
                                description: Its path in the pod template, with dots. In another object, the key, or key/field
                                  for a field in its value.
                                maxLength: 1024
                                type: string
                              from:
                                description: The old value, masked, or `unset`.
                                maxLength: 1024
                                type: string
                              to:
                                description: The new value.
                                maxLength: 1024
                                type: string
                              partial:
                                type: boolean
                                description: True if the values differ in more than these excerpts show.
                            required: *id001
                            type: object
                          maxItems: 64
                          type: array
                          description: The same, field by field.
                        more:
                          type: integer
                          description: How many further differences there are, for which that list has no room.
                        brings:
                          items:
                            properties:
                              field:
                                description: Its path in the pod template, with dots. In another object, the key, or key/field
                                  for a field in its value.
                                maxLength: 1024
                                type: string
                              from:
                                description: The old value, masked, or `unset`.
                                maxLength: 1024
                                type: string
                              to:
                                description: The new value.
                                maxLength: 1024
                                type: string
                              partial:
                                type: boolean
                                description: True if the values differ in more than these excerpts show.
                            required: *id001
                            type: object
                          maxItems: 64
                          type: array
                          description: For a template that names other ConfigMaps, as with a generator, how their values differ
                            from today's.
                        content:
                          properties:
                            from:
                              maxLength: 262144
                              type: string
                              description: The text now. Absent if there is none.
                            to:
                              maxLength: 262144
                              type: string
                              description: The text to write. A secret in it stands as a digest, and is taken from the live
                                objects.
                          type: object
                          description: For a Restore, the whole template, value or object.
                      required: *id002
                      type: object
                    maxItems: 97
                    type: array
                  baseline:
                    description: The signals just before.
                    items:
                      properties:
                        name:
                          description: The signal.
                          maxLength: 253
                          type: string
                        state:
                          description: Unknown means that it could not be read.
                          enum: *id014
                          type: string
                        value:
                          maxLength: 253
                          type: string
                          description: The worst series' value.
                        healthy:
                          maxLength: 253
                          type: string
                          description: The healthy range.
                        isShare:
                          type: boolean
                          description: True if it is a share of requests, which is shown in percent.
                        direction:
                          enum: *id015
                          type: string
                          description: On which side it is out of range.
                        gap:
                          type: number
                          description: By how much it is out of range.
                        note:
                          maxLength: 1024
                          type: string
                          description: Why it could not be read, and what to do.
                        unanswered:
                          type: boolean
                          description: True if Prometheus gave no usable answer, through no fault of the query.
                        metrics:
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 16
                          type: array
                          description: The metrics in its query, by which it is known under another name.
                        before:
                          maxLength: 253
                          type: string
                          description: Its last healthy value before this breach.
                        healthyAt:
                          format: date-time
                          maxLength: 40
                          type: string
                          description: When it had that value.
                        breachedAt:
                          format: date-time
                          maxLength: 40
                          type: string
                          description: When it was first breached after that, or first read if it was never healthy.
                        alert:
                          enum: *id016
                          type: string
                          description: Set if this is no signal but an alert that is active for the workload.
                        closing:
                          type: boolean
                          description: Only earlier releases wrote it.
                        pilingUp:
                          type: boolean
                          description: True if it is an amount, and no rate, that has kept growing since its breach.
                      required: *id017
                      type: object
                    maxItems: 64
                    type: array
                  expected:
                    properties:
                      uid:
                        description: The workload's UID.
                        maxLength: 253
                        type: string
                      template:
                        description: A digest of the pod template.
                        maxLength: 253
                        type: string
                      replicas:
                        type: integer
                        description: The wanted replicas.
                      bounds:
                        items:
                          type: integer
                        maxItems: 2
                        type: array
                        description: The least and the most replicas that its autoscaler allows.
                      configMaps:
                        additionalProperties:
                          maxLength: 253
                          type: string
                        description: A digest of each consumed ConfigMap.
                        maxProperties: 256
                        type: object
                      objects:
                        additionalProperties:
                          maxLength: 253
                          type: string
                        maxProperties: 256
                        type: object
                        description: A digest of each other object in its state, by kind/name.
                      stamps:
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 16
                        type: array
                        description: The keys that these digests leave out, because tools keep changing them.
                      kinds:
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 16
                        type: array
                        description: The kinds of object around the workload that could be read.
                    required: *id018
                    type: object
                    description: The workload as the change leaves it. Anything else means that someone else changed it.
                  verification:
                    properties:
                      rolloutTimeout:
                        description: How long the rollout may go without gaining a ready pod.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                      interval:
                        description: The time between readings.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                      samples:
                        description: How many healthy readings in a row verify a fix.
                        maximum: 100
                        minimum: 1
                        type: integer
                      timeout:
                        description: How long signals may stay unhealthy once readings count.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                      maxTimeout:
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                        description: How long they may if they are steadily getting better. The default is six times `timeout`.
                      watch:
                        description: How long a verified fix must hold before the Incident is resolved, and a new state before
                          it is Good.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                      recurrence:
                        description: A new Incident this soon after a fix, with nothing else changed, turns the success into
                          a relapse.
                        maxLength: 20
                        pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                        type: string
                    type: object
                    x-kubernetes-validations: *id019
                    description: The timings in force.
                  pods:
                    type: integer
                    description: How many pods there were just before.
                  keepOnFailure:
                    description: 'True if the policy says onFailure: Keep, or if a container still runs out of the memory
                      that it was given.'
                    type: boolean
                  confounded:
                    description: True if it has too small a share of the credit for a recovery to teach anything.
                    type: boolean
                  rivals:
                    items:
                      description: Something that was done to a workload or its neighbours, by anyone, and that could end
                        a fault.
                      properties:
                        kind:
                          description: What sort of thing was done.
                          enum:
                          - Release
                          - Edit
                          - Restart
                          - MorePods
                          - Nearby
                          - Other
                          type: string
                        what:
                          description: What was done, in words.
                          maxLength: 1024
                          type: string
                        since:
                          description: When it could first have had an effect.
                          format: date-time
                          maxLength: 40
                          type: string
                        until:
                          format: date-time
                          maxLength: 40
                          type: string
                          description: By when its effect would have shown. Absent if it had yet to take effect in full.
                      required:
                      - kind
                      - what
                      - since
                      type: object
                    maxItems: 16
                    type: array
                    description: What others did to the workload that could also end the fault.
                  consumers:
                    items:
                      properties:
                        kind:
                          description: Its kind. Only a workload whose pods keep running is watched.
                          maxLength: 253
                          type: string
                        name:
                          description: Its name.
                          maxLength: 253
                          type: string
                        template:
                          description: A digest of its pod template. Once that changes, its troubles are its own.
                          maxLength: 253
                          type: string
                        healthy:
                          description: Its signals that were healthy before the change.
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 64
                          type: array
                        alerts:
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 64
                          type: array
                          description: Its alerts that were active then. Absent if they could not be read.
                        harmed:
                          description: Readings in a row in which one of those was not.
                          type: integer
                      required: *id020
                      type: object
                    maxItems: 32
                    type: array
                    description: The other workloads that consume a ConfigMap which changes, as they were just before.
                required:
                - at
                - changes
                - baseline
                - expected
                - verification
                type: object
                description: Recorded before the first write.
              progress:
                properties:
                  startedAt:
                    description: When the wait began.
                    format: date-time
                    maxLength: 40
                    type: string
                  countsFrom:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: 'When readings start to count: after the rollout, and once no query''s range reaches back
                      before it.'
                  readAt:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: When the signals were last read.
                  healthy:
                    description: Healthy readings in a row.
                    type: integer
                  unhealthy:
                    description: Unhealthy readings in all.
                    type: integer
                  harmed:
                    description: Readings in a row in which a signal that was healthy before the change was not.
                    type: integer
                  unread:
                    description: Readings in all that showed neither health nor a breach.
                    type: integer
                  counted:
                    description: Readings in all.
                    type: integer
                  readyPods:
                    type: integer
                    description: The most pods of the rollout that have been ready.
                  advancedAt:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: When that last rose.
                  history:
                    description: The latest readings that counted, while a change is verified.
                    items:
                      properties:
                        at:
                          description: When it was read.
                          format: date-time
                          maxLength: 40
                          type: string
                        state:
                          description: Of all signals together.
                          enum:
                          - Healthy
                          - Unhealthy
                          - Unknown
                          type: string
                        left:
                          additionalProperties:
                            type: number
                          description: 'For each signal that was breached before the change: the share of its gap that is
                            left. 0 is healthy.'
                          maxProperties: 64
                          type: object
                      required:
                      - at
                      - state
                      type: object
                    maxItems: 32
                    type: array
                  blips:
                    additionalProperties:
                      type: integer
                    maxProperties: 64
                    type: object
                    description: 'For each signal that has left its healthy range only just: its unhealthy readings since,
                      fewer than `samples`.'
                  worsening:
                    additionalProperties:
                      items:
                        type: number
                      maxItems: 100
                      type: array
                    maxProperties: 64
                    type: object
                    description: 'For each signal that is clearly worse than before the change: its gaps since it has been.'
                  oldAlerts:
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                    description: The alerts that were active at the first reading after the change.
                  earlyAlerts:
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                    description: Those that began with its rollout. The fault or the rollout may have brought them.
                  coincidence:
                    maxLength: 1024
                    type: string
                    description: Why the change gets no credit whatever the series show, such as an alert that came with it.
                  untouchedAt:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: The last reading at which the change could not have had any effect yet.
                  readings:
                    description: The last reading of each signal.
                    items:
                      properties:
                        name:
                          description: The signal.
                          maxLength: 253
                          type: string
                        state:
                          description: Unknown means that it could not be read.
                          enum: *id014
                          type: string
                        value:
                          maxLength: 253
                          type: string
                          description: The worst series' value.
                        healthy:
                          maxLength: 253
                          type: string
                          description: The healthy range.
                        isShare:
                          type: boolean
                          description: True if it is a share of requests, which is shown in percent.
                        direction:
                          enum: *id015
                          type: string
                          description: On which side it is out of range.
                        gap:
                          type: number
                          description: By how much it is out of range.
                        note:
                          maxLength: 1024
                          type: string
                          description: Why it could not be read, and what to do.
                        unanswered:
                          type: boolean
                          description: True if Prometheus gave no usable answer, through no fault of the query.
                        metrics:
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 16
                          type: array
                          description: The metrics in its query, by which it is known under another name.
                        before:
                          maxLength: 253
                          type: string
                          description: Its last healthy value before this breach.
                        healthyAt:
                          format: date-time
                          maxLength: 40
                          type: string
                          description: When it had that value.
                        breachedAt:
                          format: date-time
                          maxLength: 40
                          type: string
                          description: When it was first breached after that, or first read if it was never healthy.
                        alert:
                          enum: *id016
                          type: string
                          description: Set if this is no signal but an alert that is active for the workload.
                        closing:
                          type: boolean
                          description: Only earlier releases wrote it.
                        pilingUp:
                          type: boolean
                          description: True if it is an amount, and no rate, that has kept growing since its breach.
                      required: *id017
                      type: object
                    maxItems: 64
                    type: array
                required:
                - startedAt
                type: object
                description: The verification, or the revert, so far.
              attribution:
                properties:
                  recovery:
                    properties:
                      began:
                        description: The signal that was the last to recover began to improve no earlier than this.
                        format: date-time
                        maxLength: 40
                        type: string
                      beganBy:
                        description: It did so no later than this.
                        format: date-time
                        maxLength: 40
                        type: string
                      healthyAt:
                        description: When it was healthy again.
                        format: date-time
                        maxLength: 40
                        type: string
                    required:
                    - began
                    - beganBy
                    - healthyAt
                    type: object
                    description: Where the series show the recovery. Absent if they show no lasting breach before it.
                  share:
                    description: The fix's share of the credit, from 0 to 1. It teaches a lesson only with more than half.
                    type: number
                  doubt:
                    maxLength: 1024
                    type: string
                    description: Why it has less than all.
                required:
                - share
                type: object
                description: 'Once it is verified: when the recovery began, and its share of the credit.'
              verdict:
                properties:
                  outcome:
                    description: The phase that it ends in.
                    enum:
                    - Verified
                    - Failed
                    - Relapsed
                    - Rejected
                    - Inconclusive
                    - Overwritten
                    - Withdrawn
                    - Blocked
                    type: string
                  reason:
                    description: Why, as one word for programs.
                    maxLength: 253
                    type: string
                  message:
                    description: Why, in words.
                    maxLength: 1024
                    type: string
                  worse:
                    description: True if the workload is worse off than before the change.
                    type: boolean
                required:
                - outcome
                - reason
                - message
                type: object
                description: The outcome that follows the revert.
              newErrors:
                items:
                  properties:
                    pattern:
                      description: An error line, with secrets masked and its variable parts replaced.
                      maxLength: 253
                      type: string
                    count:
                      description: How many lines had this pattern.
                      type: integer
                    perMinute:
                      type: number
                      description: How often one container logged it.
                    weight:
                      enum: *id021
                      type: string
                      description: Absent for an error. Answer is a line of an access log, which shows a failure but not its
                        cause.
                  required: *id022
                  type: object
                maxItems: 16
                type: array
                description: If it made things worse, the error lines that came with it.
              reverted:
                type: boolean
                description: Whether the change was taken back. False means that the revert failed.
              staleRevision:
                maxLength: 253
                type: string
                description: 'Through Git: the newest revision whose pods began before the awaited ConfigMap values were there.'
              revertedAt:
                format: date-time
                maxLength: 40
                type: string
                description: When twiceshy saw its revert arrive through Git.
              awaitsRevert:
                type: boolean
                description: True if it came through Git and failed, until twiceshy has seen it taken back.
              pullRequest:
                properties:
                  state:
                    description: Pending until it is opened. NotNeeded if Git seems to have the values, or if nothing waits
                      for it any more.
                    enum: &id023
                    - Pending
                    - Open
                    - Merged
                    - Closed
                    - NotNeeded
                    type: string
                  url:
                    maxLength: 2048
                    type: string
                    description: Its page.
                  number:
                    type: integer
                    description: Its number.
                  problem:
                    maxLength: 1024
                    type: string
                    description: What is in the way, and what to do about it.
                  repository:
                    maxLength: 253
                    type: string
                    description: The repository's name in the operator's settings.
                  base:
                    maxLength: 253
                    type: string
                    description: The branch that it is to be merged into.
                  commit:
                    maxLength: 253
                    type: string
                    description: twiceshy's commit.
                  refused:
                    maxLength: 253
                    type: string
                    description: A digest of the source and the policy with which it could not be made. It is tried again
                      when they change.
                  by:
                    maxLength: 253
                    type: string
                    description: Who merged or closed it, as the host names them.
                  reason:
                    maxLength: 1024
                    type: string
                    description: The comment with which a person closed it. Only then is the close a rejection.
                  unjudged:
                    maxLength: 1024
                    type: string
                    description: Why its close counts neither for nor against the fix.
                  reverts:
                    items:
                      properties:
                        id:
                          description: Its hash.
                          maxLength: 253
                          type: string
                        subject:
                          maxLength: 253
                          type: string
                          description: The first line of its message. Absent if the operator cannot read the repository.
                        author:
                          maxLength: 253
                          type: string
                          description: Its author's name.
                        url:
                          maxLength: 2048
                          type: string
                          description: Its page.
                      required: &id024
                      - id
                      type: object
                    maxItems: 16
                    type: array
                    description: For a Restore or an undo, the commits that it takes back.
                  remarks:
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                    description: What a reviewer must know, such as what would undo or block the merge.
                  leftOut:
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                    description: The values of the fix that the source seemed to have already. With any, its merge lifts no
                      hold.
                  endedAt:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: When it was merged, or seen to be closed.
                  told:
                    description: The comments that twiceshy has made.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                  settled:
                    maxLength: 253
                    type: string
                    description: The state of the Remediation for which nothing is left to do.
                type: object
                description: The pull request that proposes it, or that makes a direct fix last.
              revertPullRequest:
                properties:
                  state:
                    description: Pending until it is opened. NotNeeded if Git seems to have the values, or if nothing waits
                      for it any more.
                    enum: *id023
                    type: string
                  url:
                    maxLength: 2048
                    type: string
                    description: Its page.
                  number:
                    type: integer
                    description: Its number.
                  problem:
                    maxLength: 1024
                    type: string
                    description: What is in the way, and what to do about it.
                  repository:
                    maxLength: 253
                    type: string
                    description: The repository's name in the operator's settings.
                  base:
                    maxLength: 253
                    type: string
                    description: The branch that it is to be merged into.
                  commit:
                    maxLength: 253
                    type: string
                    description: twiceshy's commit.
                  refused:
                    maxLength: 253
                    type: string
                    description: A digest of the source and the policy with which it could not be made. It is tried again
                      when they change.
                  by:
                    maxLength: 253
                    type: string
                    description: Who merged or closed it, as the host names them.
                  reason:
                    maxLength: 1024
                    type: string
                    description: The comment with which a person closed it. Only then is the close a rejection.
                  unjudged:
                    maxLength: 1024
                    type: string
                    description: Why its close counts neither for nor against the fix.
                  reverts:
                    items:
                      properties:
                        id:
                          description: Its hash.
                          maxLength: 253
                          type: string
                        subject:
                          maxLength: 253
                          type: string
                          description: The first line of its message. Absent if the operator cannot read the repository.
                        author:
                          maxLength: 253
                          type: string
                          description: Its author's name.
                        url:
                          maxLength: 2048
                          type: string
                          description: Its page.
                      required: *id024
                      type: object
                    maxItems: 16
                    type: array
                    description: For a Restore or an undo, the commits that it takes back.
                  remarks:
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                    description: What a reviewer must know, such as what would undo or block the merge.
                  leftOut:
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                    description: The values of the fix that the source seemed to have already. With any, its merge lifts no
                      hold.
                  endedAt:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: When it was merged, or seen to be closed.
                  told:
                    description: The comments that twiceshy has made.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                  settled:
                    maxLength: 253
                    type: string
                    description: The state of the Remediation for which nothing is left to do.
                type: object
                description: The one that takes it back, after it came through Git and failed.
              endedAt:
                format: date-time
                maxLength: 40
                type: string
                description: When it reached its outcome.
            type: object
            description: How far it got.
            default:
              observedGeneration: -1
