# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: checkpoints.twiceshy.io
spec:
  group: twiceshy.io
  scope: Namespaced
  names:
    kind: Checkpoint
    plural: checkpoints
    singular: checkpoint
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Target
      type: string
      jsonPath: .spec.target.name
    - name: Verdict
      type: string
      jsonPath: .status.verdict
    - name: Reason
      type: string
      jsonPath: .status.reason
    - name: Mark
      type: string
      jsonPath: .metadata.annotations.twiceshy\.io/mark
    - name: Keep
      type: string
      jsonPath: .metadata.annotations.twiceshy\.io/keep
      priority: 1
    - name: Change-cause
      type: string
      jsonPath: .status.changeCause
      priority: 1
    - name: Since
      type: date
      jsonPath: .status.periods[0].since
    - name: Until
      type: date
      jsonPath: .status.periods[0].until
    - name: By
      type: string
      jsonPath: .status.periods[0].by
    - name: Changes
      type: string
      jsonPath: .status.summary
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
        description: A state that a workload has run, and how that went. The operator writes it, and people can mark it.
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
              target:
                properties:
                  apiGroup:
                    description: It need not be set, because `kind` alone says which kind of workload is meant.
                    enum:
                    - apps
                    - batch
                    - argoproj.io
                    type: string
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
                required:
                - kind
                - name
                type: object
                description: The workload. It is known by name, so its history outlives its deletion.
              number:
                description: Counts the workload's states from 1.
                type: integer
              digest:
                description: Tells this state from every other. Restart markers and replica counts do not change it.
                maxLength: 253
                type: string
              release:
                description: The same for the pod template alone.
                maxLength: 253
                type: string
              state:
                properties:
                  template:
                    description: The pod template, without restart markers. Whatever might be a secret is replaced by its
                      digest.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  configMaps:
                    description: The ConfigMaps that the template names, as far as they existed.
                    items:
                      properties:
                        kind:
                          maxLength: 253
                          type: string
                          description: The object's kind. Absent for a ConfigMap.
                        name:
                          description: The object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        data:
                          additionalProperties:
                            type: string
                          description: "The keys that matter, as text. A secret or a very large value is replaced by its digest,\
                            \ as `__sealed_\u2026__`."
                          maxProperties: 1024
                          type: object
                        rest:
                          maxLength: 253
                          type: string
                          description: 'One digest of what is not kept: binary data, and keys past the limit.'
                      required: &id001
                      - name
                      type: object
                    maxItems: 64
                    type: array
                  objects:
                    items:
                      properties:
                        kind:
                          maxLength: 253
                          type: string
                          description: The object's kind. Absent for a ConfigMap.
                        name:
                          description: The object's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        data:
                          additionalProperties:
                            type: string
                          description: "The keys that matter, as text. A secret or a very large value is replaced by its digest,\
                            \ as `__sealed_\u2026__`."
                          maxProperties: 1024
                          type: object
                        rest:
                          maxLength: 253
                          type: string
                          description: 'One digest of what is not kept: binary data, and keys past the limit.'
                      required: *id001
                      type: object
                    maxItems: 64
                    type: array
                    description: What matters of the objects of other kinds that belong to it.
                required:
                - template
                type: object
                description: What ran.
              kinds:
                items:
                  maxLength: 253
                  type: string
                maxItems: 16
                type: array
                description: The kinds of object around the workload that the state covers.
            required:
            - target
            - number
            - digest
            - release
            - state
            type: object
            description: The state.
          status:
            properties:
              verdict:
                description: OnTrial, Good, Bad or Unknown. A state that comes back keeps its verdict until a new trial gives
                  another.
                enum:
                - OnTrial
                - Good
                - Bad
                - Unknown
                type: string
              reason:
                description: Why, as one word for programs.
                enum:
                - RollingOut
                - WaitingForNewPods
                - WaitingForSignals
                - ScaledToZero
                - Reading
                - Breached
                - Healthy
                - NeverReady
                - BrokeSignals
                - TakenBack
                - Replaced
                type: string
              message:
                description: Why, in words.
                maxLength: 1024
                type: string
              periods:
                description: When it ran and who brought it, the latest first.
                items:
                  properties:
                    since:
                      description: When the state was applied, or first seen.
                      format: date-time
                      maxLength: 40
                      type: string
                    until:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When it was replaced, or its workload was deleted or no longer selected.
                    by:
                      maxLength: 253
                      type: string
                      description: The field manager that brought it, if the cluster recorded one.
                    commit:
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
                      required: &id002
                      - id
                      type: object
                      description: The commit that brought it, if Flux, Argo CD or the policy's repository tells.
                    after:
                      maxLength: 253
                      type: string
                      description: The Checkpoint of the state before.
                    verdict:
                      description: How this period went.
                      enum:
                      - OnTrial
                      - Good
                      - Bad
                      - Unknown
                      type: string
                    reason:
                      description: Why, as one word for programs.
                      enum:
                      - RollingOut
                      - WaitingForNewPods
                      - WaitingForSignals
                      - ScaledToZero
                      - Reading
                      - Breached
                      - Healthy
                      - NeverReady
                      - BrokeSignals
                      - TakenBack
                      - Replaced
                      type: string
                    message:
                      description: Why, in words.
                      maxLength: 1024
                      type: string
                    needsNewPods:
                      type: boolean
                      description: True if a changed setting reaches only containers that start after it.
                    rolledOutAt:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When every pod had the state and was ready.
                    brokeAt:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When what had been healthy before it first was not.
                    passedAt:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When it became Good.
                    judgedBy:
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 64
                      type: array
                      description: The signals that were healthy then.
                    incident:
                      maxLength: 253
                      type: string
                      description: 'The Incident that `detect: true` opened.'
                    warning:
                      maxLength: 1024
                      type: string
                      description: If the state was already known to be Bad, what happened last time.
                  required:
                  - since
                  type: object
                maxItems: 8
                minItems: 1
                type: array
              changes:
                description: 'How it differs from the state before its latest period: each field, key or field of a file.'
                items:
                  properties:
                    aspect:
                      description: What kind of thing changed.
                      enum:
                      - Release
                      - Config
                      - Replicas
                      type: string
                    what:
                      description: The revision, ConfigMap or replica count.
                      maxLength: 253
                      type: string
                    at:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When, if the cluster recorded it.
                    by:
                      maxLength: 253
                      type: string
                      description: The field manager.
                    commit:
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
                      required: *id002
                      type: object
                      description: The commit that brought it.
                    details:
                      description: A masked diff. For a ConfigMap with no Checkpoint from before, only the keys that this
                        manager owns.
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      type: array
                    kind:
                      maxLength: 253
                      type: string
                      description: For an object that is no ConfigMap, its kind.
                    name:
                      maxLength: 253
                      type: string
                      description: For a ConfigMap or another object, its name.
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
                        required:
                        - field
                        - from
                        - to
                        type: object
                      maxItems: 16
                      type: array
                      description: The same diff field by field.
                    more:
                      type: integer
                      description: How many further differences there are, for which these lists have no room.
                    isAdded:
                      type: boolean
                      description: True for an object around the workload that was not there before.
                    isDeleted:
                      type: boolean
                      description: True for an object that is no longer there.
                    state:
                      type: integer
                      description: The number of the Checkpoint that it led to.
                    failingPods:
                      enum:
                      - OnlyNew
                      - OldToo
                      type: string
                      description: For a release, whether only the pods that came after it fail, or older ones too.
                    changeCause:
                      maxLength: 1024
                      type: string
                      description: For a release, its annotation kubernetes.io/change-cause.
                    noRollback:
                      maxLength: 1024
                      type: string
                      description: Its annotation twiceshy.io/no-rollback.
                    afterOnset:
                      type: boolean
                      description: True if it was made when the fault was already there, so that it cannot be the cause.
                    rollback:
                      type: boolean
                      description: True for a return to an earlier state that may have been a reply to this fault. It is then
                        no suspect.
                    remedy:
                      type: boolean
                      description: True if it was twiceshy's fix for this same fault, or only gave more of what is short.
                        It is then no suspect.
                    takenBack:
                      type: boolean
                      description: True if all that it changed is as it was before.
                    unread:
                      type: boolean
                      description: True if no pod has started since, and only new pods would get it.
                    ranWell:
                      maxLength: 20
                      pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                      type: string
                      description: How long it had been fully rolled out when the trouble began, if that is known.
                    passedTrial:
                      type: boolean
                      description: True if its state had become Good, which makes it a weak suspect.
                  required:
                  - aspect
                  - what
                  type: object
                maxItems: 16
                type: array
              summary:
                description: The same in a few words.
                maxLength: 253
                type: string
              isRelease:
                type: boolean
                description: True if it was the first state with its pod template, and not the first state seen.
              changeCause:
                maxLength: 1024
                type: string
                description: The workload's annotation kubernetes.io/change-cause, while this state ran.
              noRollback:
                maxLength: 1024
                type: string
                description: Its annotation twiceshy.io/no-rollback.
              noRollbackAt:
                format: date-time
                maxLength: 40
                type: string
                description: When that was added, if the state was running already.
              barriers:
                items:
                  properties:
                    kind:
                      description: NoRollback forbids a return. Migration is a sign that a return may do harm.
                      enum:
                      - NoRollback
                      - Migration
                      type: string
                    release:
                      description: The later release that brought it.
                      maxLength: 253
                      type: string
                    text:
                      description: The reason that was given, or the sign.
                      maxLength: 1024
                      type: string
                  required:
                  - kind
                  - release
                  - text
                  type: object
                maxItems: 16
                type: array
                description: What later releases did that stands in the way of a return to this one.
              stamps:
                items:
                  maxLength: 253
                  type: string
                maxItems: 16
                type: array
                description: The fields that tools keep changing, such as a timestamp, as known while this state ran. They
                  make no new one.
              usual:
                properties:
                  at:
                    description: When this was read.
                    format: date-time
                    maxLength: 40
                    type: string
                  signals:
                    description: Each signal.
                    items:
                      properties:
                        name:
                          description: The signal.
                          maxLength: 253
                          type: string
                        state:
                          description: Unknown means that it could not be read.
                          enum:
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
                          enum:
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
                          enum:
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
                      required:
                      - name
                      - state
                      type: object
                    maxItems: 64
                    type: array
                  logs:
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
                          enum:
                          - Warning
                          - Answer
                          type: string
                          description: Absent for an error. Answer is a line of an access log, which shows a failure but not
                            its cause.
                      required:
                      - pattern
                      - count
                      type: object
                    maxItems: 64
                    type: array
                    description: The error lines that it logs while healthy. Absent if no log could be read.
                  breaks:
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 64
                    type: array
                    description: The ids of what looks broken in its calls even while it is healthy. Absent if they were not
                      checked.
                required:
                - at
                type: object
                description: How it looks while it is healthy.
              notified:
                description: The warnings that each receiver has taken, so that a restart does not send them again.
                items:
                  maxLength: 253
                  type: string
                maxItems: 64
                type: array
            required:
            - periods
            type: object
            description: When it ran, and how that went.
