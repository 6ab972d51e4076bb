# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: incidents.twiceshy.io
spec:
  group: twiceshy.io
  scope: Namespaced
  names:
    kind: Incident
    plural: incidents
    singular: incident
    shortNames:
    - inc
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
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Reason
      type: string
      jsonPath: .status.reason
    - name: Action
      type: string
      jsonPath: .status.action
    - name: Remediation
      type: string
      jsonPath: .status.remediation
    - name: Paused
      type: string
      jsonPath: .status.conditions[?(@.type=="Held")].status
    - name: Caused-by
      type: string
      jsonPath: .status.causedBy.name
      priority: 1
    - name: Cause
      type: string
      jsonPath: .status.diagnosis[0].cause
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
        description: A problem with a workload, for twiceshy to investigate and fix.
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
              summary:
                description: What is wrong, in a sentence.
                maxLength: 2048
                minLength: 1
                type: string
              target:
                properties:
                  apiGroup:
                    default: apps
                    description: It need not be set, because `kind` alone says which kind of workload is meant.
                    enum: &id013
                    - apps
                    - batch
                    - argoproj.io
                    type: string
                  kind:
                    description: The workload's kind.
                    enum: &id014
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
                required: &id015
                - kind
                - name
                type: object
                description: The workload. Without one, nothing is proposed.
              severity:
                maxLength: 63
                type: string
                description: Such as critical or warning. Critical ones are worked on first. No message is more urgent than
                  this.
              findings:
                default: []
                description: Facts from an alert, a check or a person.
                items:
                  maxLength: 2048
                  type: string
                maxItems: 64
                type: array
              signals:
                default: []
                description: Added to the policy's signals, never replacing one. Each selector must name this namespace.
                items:
                  properties:
                    name:
                      description: Names the signal in whenBreached, unlessBreached and status.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                    query:
                      description: PromQL. $namespace, $workload and $pods (a regular expression of today's pods) are filled
                        in at each reading.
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
                      x-kubernetes-validations: &id001
                      - message: set below, above or both
                        rule: has(self.below) || has(self.above)
                      - message: above must be less than below
                        rule: '!has(self.below) || !has(self.above) || self.above < self.below'
                      description: Every series must be within these bounds.
                    noData:
                      default: Inconclusive
                      description: What an empty result means. NaN and errors are always inconclusive.
                      enum: &id002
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
                      description: If true, the query is sent only if each selector names this namespace. An Incident's own
                        always are.
                  required: &id003
                  - name
                  - query
                  - healthy
                  type: object
                  x-kubernetes-validations: &id004
                  - message: 'name: ready is the built-in signal'
                    rule: self.name != 'ready'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              alerts:
                items:
                  properties:
                    id:
                      description: A digest of its labels, with which its finding begins.
                      maxLength: 63
                      type: string
                    labels:
                      additionalProperties:
                        maxLength: 1024
                        type: string
                      default: {}
                      description: Those that look like a secret are left out.
                      maxProperties: 64
                      type: object
                    runbook:
                      maxLength: 2048
                      type: string
                      description: Its annotation runbook_url.
                    graph:
                      maxLength: 2048
                      type: string
                      description: Its generatorURL.
                  required:
                  - id
                  type: object
                maxItems: 8
                type: array
                description: The first alerts among the findings, for their links and to find their rules in Prometheus.
            required:
            - summary
            type: object
            x-kubernetes-validations:
            - message: 'target is immutable: open another Incident'
              rule: has(self.target) == has(oldSelf.target) && (!has(self.target) || self.target == oldSelf.target)
            description: What is wrong, and where.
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
                - Investigating
                - AwaitingApproval
                - Remediating
                - Watching
                - Resolved
                - Escalated
                type: string
                description: Investigating, AwaitingApproval, Remediating, Watching, Resolved or Escalated.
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
                description: The message without its commands and stock advice, if it has any.
              since:
                format: date-time
                maxLength: 40
                type: string
                description: When it entered this phase.
              closedBy:
                maxLength: 253
                type: string
                description: Who closed it. Absent unless the API server vouched for the name.
              closingNote:
                maxLength: 1024
                type: string
                description: What they wrote.
              remediation:
                maxLength: 253
                type: string
                description: The current Remediation.
              remediationUid:
                maxLength: 253
                type: string
                description: Only the Remediation with this UID can run.
              action:
                maxLength: 253
                type: string
                description: The latest action, or in Observe mode the one that would be proposed.
              attachedTo:
                maxLength: 253
                type: string
                description: The workload's active Incident, which this one follows.
              causedBy:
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
                  namespace:
                    description: Its namespace.
                    maxLength: 253
                    type: string
                  name:
                    description: Its name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  incident:
                    maxLength: 253
                    type: string
                    description: That workload's Incident, in its namespace. Absent if no policy selects it.
                  phase:
                    enum:
                    - Investigating
                    - AwaitingApproval
                    - Remediating
                    - Watching
                    - Resolved
                    - Escalated
                    type: string
                    description: That Incident's.
                  through:
                    description: The workloads between this one and that.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                  unhealthy:
                    description: False if it looked healthy, and only a change of it points at it.
                    type: boolean
                  isCaller:
                    type: boolean
                    description: True if it is no dependency but a caller, which floods this workload or hangs up on it.
                  blamed:
                    properties:
                      kind:
                        description: The object's kind.
                        maxLength: 253
                        type: string
                      namespace:
                        description: Its namespace. It is empty for a Node, or another object that has none.
                        maxLength: 253
                        type: string
                      name:
                        description: Its name.
                        maxLength: 253
                        type: string
                    required: &id008
                    - kind
                    - namespace
                    - name
                    type: object
                    description: The object that is at fault, such as that workload's Service, or a NetworkPolicy that breaks
                      both.
                  endedAt:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: When that Incident was seen to have done what it can.
                required:
                - kind
                - namespace
                - name
                type: object
                description: The dependency that the breach was traced to.
              target:
                properties:
                  kind:
                    description: The workload's kind.
                    enum: &id023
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
                required: &id024
                - kind
                - name
                - uid
                type: object
                description: The workload that was investigated.
              policies:
                description: The policies that select it.
                items:
                  maxLength: 253
                  type: string
                maxItems: 64
                type: array
              alertRules:
                items:
                  properties:
                    alert:
                      description: The alert's id.
                      maxLength: 253
                      type: string
                    name:
                      description: The rule's name.
                      maxLength: 253
                      type: string
                    signals:
                      description: What was made of it. They count as the policy's own.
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
                            x-kubernetes-validations: *id001
                            description: Every series must be within these bounds.
                          noData:
                            description: What an empty result means. NaN and errors are always inconclusive.
                            enum: *id002
                            type: string
                          settle:
                            maxLength: 20
                            pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                            type: string
                            description: How long after a rollout its readings start to count. The default is the query's
                              longest range.
                          optional:
                            type: boolean
                            description: If true, it applies only to workloads for which it has had a value in the last 24
                              hours.
                          note:
                            maxLength: 1024
                            type: string
                            description: What it means when the query returns no data, for the people who read that.
                          confined:
                            type: boolean
                            description: If true, the query is sent only if each selector names this namespace. An Incident's
                              own always are.
                        required: *id003
                        type: object
                        x-kubernetes-validations: *id004
                      maxItems: 16
                      type: array
                    problem:
                      maxLength: 1024
                      type: string
                      description: Why it cannot be used.
                  required:
                  - alert
                  - name
                  type: object
                maxItems: 16
                type: array
                description: 'With signalsFromAlerts: the signals that were made of each alert''s rule, or why there are none.'
              evidence:
                properties:
                  at:
                    description: When it was gathered.
                    format: date-time
                    maxLength: 40
                    type: string
                  signals:
                    description: Each signal now, and before its breach.
                    items:
                      properties:
                        name:
                          description: The signal.
                          maxLength: 253
                          type: string
                        state:
                          description: Unknown means that it could not be read.
                          enum: &id009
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
                          enum: &id010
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
                          enum: &id011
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
                      required: &id012
                      - name
                      - state
                      type: object
                    maxItems: 64
                    type: array
                  replicas:
                    description: How many pods are wanted.
                    type: integer
                  pods:
                    description: Why pods are not running well.
                    items:
                      properties:
                        reason:
                          description: As Kubernetes names it, such as OOMKilled or FailedMount.
                          maxLength: 253
                          type: string
                        count:
                          description: How many pods or events show it.
                          type: integer
                        message:
                          description: One example.
                          maxLength: 1024
                          type: string
                        containers:
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 16
                          type: array
                          description: For OOMKilled, the containers that were killed.
                        exitCode:
                          type: integer
                          description: For Crashed, that of the example.
                        node:
                          maxLength: 253
                          type: string
                          description: The node that is not ready, if that is the problem.
                      required: &id005
                      - reason
                      type: object
                    maxItems: 16
                    type: array
                  events:
                    description: Recent Warning events of the workload and its pods.
                    items:
                      properties:
                        reason:
                          description: As Kubernetes names it, such as OOMKilled or FailedMount.
                          maxLength: 253
                          type: string
                        count:
                          description: How many pods or events show it.
                          type: integer
                        message:
                          description: One example.
                          maxLength: 1024
                          type: string
                        containers:
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 16
                          type: array
                          description: For OOMKilled, the containers that were killed.
                        exitCode:
                          type: integer
                          description: For Crashed, that of the example.
                        node:
                          maxLength: 253
                          type: string
                          description: The node that is not ready, if that is the problem.
                      required: *id005
                      type: object
                    maxItems: 16
                    type: array
                  logs:
                    description: Error lines of current and previous containers that are new or far more frequent than usual.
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
                          enum: &id006
                          - Warning
                          - Answer
                          type: string
                          description: Absent for an error. Answer is a line of an access log, which shows a failure but not
                            its cause.
                      required: &id007
                      - pattern
                      - count
                      type: object
                    maxItems: 16
                    type: array
                  usualLogs:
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
                          enum: *id006
                          type: string
                          description: Absent for an error. Answer is a line of an access log, which shows a failure but not
                            its cause.
                      required: *id007
                      type: object
                    maxItems: 64
                    type: array
                    description: Those that it also logs while healthy, and how often it then does. They are no evidence.
                  measures:
                    items:
                      properties:
                        name:
                          description: Requests a second, cores in use, the share of periods with throttled CPU, or that of
                            the memory limit in use.
                          enum:
                          - Load
                          - CPU
                          - Throttling
                          - Memory
                          type: string
                        now:
                          description: Its latest value.
                          type: number
                        before:
                          type: number
                          description: Its median before the onset.
                        container:
                          maxLength: 253
                          type: string
                          description: For Throttling and Memory.
                      required:
                      - name
                      - now
                      type: object
                    maxItems: 16
                    type: array
                    description: Load, CPU throttling and memory use, where Prometheus has them.
                  dependencies:
                    items:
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
                        namespace:
                          description: Its namespace.
                          maxLength: 253
                          type: string
                        name:
                          description: Its name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        via:
                          description: Why twiceshy thinks that it is called.
                          maxLength: 1024
                          type: string
                        inLogs:
                          type: boolean
                          description: True if the new error lines name it.
                      required:
                      - kind
                      - namespace
                      - name
                      - via
                      type: object
                    maxItems: 16
                    type: array
                    description: The workloads that it calls.
                  changes:
                    description: What others changed in the last hour.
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
                          required:
                          - id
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
                          description: True for a return to an earlier state that may have been a reply to this fault. It
                            is then no suspect.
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
                  breaks:
                    items:
                      properties:
                        cause:
                          description: NoEndpoints, WrongPort, WrongAddress or Blocked, or Quota if that keeps a Service from
                            being made.
                          enum:
                          - NodeDown
                          - Quota
                          - MissingDependency
                          - ScaledToZero
                          - BadRelease
                          - OutOfMemory
                          - ConfigChange
                          - CrashLoop
                          - ConnectionExhaustion
                          - Stuck
                          - Saturation
                          - FailingDependency
                          - RateLimited
                          - Credentials
                          - Certificate
                          - DiskFull
                          - Throttled
                          - PodsRefused
                          - ImagePull
                          - Unschedulable
                          - ProbeFailing
                          - NoEndpoints
                          - WrongPort
                          - WrongAddress
                          - Blocked
                          - ObjectChange
                          - Unknown
                          type: string
                        object:
                          properties:
                            kind:
                              description: The object's kind.
                              maxLength: 253
                              type: string
                            namespace:
                              description: Its namespace. It is empty for a Node, or another object that has none.
                              maxLength: 253
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              type: string
                          required: *id008
                          type: object
                          description: The object that fails.
                        message:
                          description: How it fails.
                          maxLength: 1024
                          type: string
                        id:
                          description: The same for the same break at any time.
                          maxLength: 253
                          type: string
                        workload:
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
                            namespace:
                              description: Its namespace.
                              maxLength: 253
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - kind
                          - namespace
                          - name
                          type: object
                          description: The other workload to which that object belongs.
                        address:
                          maxLength: 253
                          type: string
                          description: What is called, as host or host:port.
                        certain:
                          type: boolean
                          description: True if no call can get through. Absent if the objects only suggest that, since pods
                            need not declare ports.
                        inLogs:
                          type: boolean
                          description: True if the new error lines name what is called.
                      required:
                      - cause
                      - object
                      - message
                      - id
                      type: object
                    maxItems: 16
                    type: array
                    description: What is broken on the path of a call that it makes or gets, and was not while it ran well.
                  nearby:
                    items:
                      properties:
                        kind:
                          description: The object's kind.
                          maxLength: 253
                          type: string
                        namespace:
                          maxLength: 253
                          type: string
                          description: Its namespace, if it has one.
                        name:
                          description: Its name.
                          maxLength: 253
                          type: string
                        verb:
                          description: What happened to it.
                          enum:
                          - created
                          - changed
                          - deleted
                          type: string
                        at:
                          description: When.
                          format: date-time
                          maxLength: 40
                          type: string
                        by:
                          maxLength: 253
                          type: string
                          description: The field manager. It is left out for another namespace's object.
                        link:
                          maxLength: 253
                          type: string
                          description: What it has to do with the workload, if that is known.
                        ofCallee:
                          type: boolean
                          description: True if it is part of the state of a workload that this one calls.
                        ranWell:
                          maxLength: 20
                          pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                          type: string
                          description: How long before the onset it happened, if that is known.
                      required:
                      - kind
                      - name
                      - verb
                      - at
                      type: object
                    maxItems: 16
                    type: array
                    description: What changed in the last hour among the objects that twiceshy only watches.
                  migration:
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                    description: The signs that the release which runs has migrated data.
                  stamps:
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 16
                    type: array
                    description: The fields that tools keep changing, such as a timestamp. They count as no change.
                  gaps:
                    description: What could not be gathered, and why.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                  logsUnread:
                    description: True if no log could be read.
                    type: boolean
                required:
                - at
                type: object
                description: What was true at the last investigation. Never mixed with what is remembered.
              onset:
                format: date-time
                maxLength: 40
                type: string
                description: When its signals were last healthy, as found at the first investigation.
              breachedAt:
                format: date-time
                maxLength: 40
                type: string
                description: When they first were not.
              impact:
                properties:
                  worst:
                    description: The worst reading of each signal that was breached.
                    items:
                      properties:
                        name:
                          description: The signal.
                          maxLength: 253
                          type: string
                        state:
                          description: Unknown means that it could not be read.
                          enum: *id009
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
                          enum: *id010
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
                          enum: *id011
                          type: string
                          description: Set if this is no signal but an alert that is active for the workload.
                        closing:
                          type: boolean
                          description: Only earlier releases wrote it.
                        pilingUp:
                          type: boolean
                          description: True if it is an amount, and no rate, that has kept growing since its breach.
                      required: *id012
                      type: object
                    maxItems: 16
                    type: array
                  recoveredAt:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: When all of those were healthy again, as their series show it.
                type: object
                description: How bad it got, and when it was over.
              diagnosis:
                description: Likely causes, the likeliest first.
                items:
                  properties:
                    cause:
                      description: The kind of cause.
                      enum:
                      - NodeDown
                      - Quota
                      - MissingDependency
                      - ScaledToZero
                      - BadRelease
                      - OutOfMemory
                      - ConfigChange
                      - CrashLoop
                      - ConnectionExhaustion
                      - Stuck
                      - Saturation
                      - FailingDependency
                      - RateLimited
                      - Credentials
                      - Certificate
                      - DiskFull
                      - Throttled
                      - PodsRefused
                      - ImagePull
                      - Unschedulable
                      - ProbeFailing
                      - NoEndpoints
                      - WrongPort
                      - WrongAddress
                      - Blocked
                      - ObjectChange
                      - Unknown
                      type: string
                    summary:
                      description: The cause in a sentence.
                      maxLength: 1024
                      type: string
                    evidence:
                      description: The facts that speak for it or against it. Its score is the sum of their weights.
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      type: array
                    object:
                      properties:
                        kind:
                          description: The object's kind.
                          maxLength: 253
                          type: string
                        namespace:
                          description: Its namespace. It is empty for a Node, or another object that has none.
                          maxLength: 253
                          type: string
                        name:
                          description: Its name.
                          maxLength: 253
                          type: string
                      required: *id008
                      type: object
                      description: The object that is blamed.
                    score:
                      description: How much speaks for it. One strong fact is worth about 1.
                      type: number
                    corroborated:
                      type: boolean
                      description: True if more speaks for it than timing, or than the wording of a log line.
                    tied:
                      type: boolean
                      description: True if another cause is about as likely.
                    state:
                      type: integer
                      description: For a change, the number of the Checkpoint that it led to.
                    fields:
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      type: array
                      description: For a change, the fields that it changed, if they are known.
                    outside:
                      description: True if no change to the workload can help.
                      type: boolean
                    weak:
                      type: boolean
                      description: True if little speaks for it, as for a change that ran well first.
                  required:
                  - cause
                  - summary
                  type: object
                maxItems: 16
                type: array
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
                          enum: *id009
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
                          enum: *id010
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
                          enum: *id011
                          type: string
                          description: Set if this is no signal but an alert that is active for the workload.
                        closing:
                          type: boolean
                          description: Only earlier releases wrote it.
                        pilingUp:
                          type: boolean
                          description: True if it is an amount, and no rate, that has kept growing since its breach.
                      required: *id012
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
                          enum: *id006
                          type: string
                          description: Absent for an error. Answer is a line of an access log, which shows a failure but not
                            its cause.
                      required: *id007
                      type: object
                    maxItems: 16
                    type: array
                  logsUnread:
                    description: True if the logs could not be read, so that no error lines means nothing.
                    type: boolean
                  changed:
                    description: What had just changed.
                    items:
                      enum: &id025
                      - Release
                      - Config
                      - Replicas
                      type: string
                    maxItems: 16
                    type: array
                type: object
                description: The evidence that is compared with memory and retained with each lesson.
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
                required: &id026
                - uid
                - template
                type: object
                description: The workload at the first breach, unless it had been changed by then. It shows if an earlier
                  fix was in place.
              knownBreaches:
                description: The signals that were breached when it escalated. If another breaks, it goes on.
                items:
                  maxLength: 253
                  type: string
                maxItems: 64
                type: array
              related:
                description: The closest imported write-ups, with runbook and lesson. Empty when nothing matches.
                items:
                  properties:
                    id:
                      description: For `twiceshy memory show`.
                      maxLength: 253
                      type: string
                    title:
                      description: Its title.
                      maxLength: 253
                      type: string
                    source:
                      description: Its file, as a path under the imported folder.
                      maxLength: 1024
                      type: string
                    date:
                      maxLength: 253
                      type: string
                      description: When it happened, if it says.
                    score:
                      description: How well it matches. Higher is closer.
                      type: number
                    passage:
                      description: The part that matched.
                      maxLength: 1024
                      type: string
                    url:
                      maxLength: 2048
                      type: string
                      description: Its own address, if it gives one.
                    runbook:
                      description: Its runbook. One that is too long says so, and keeps its first blocks and its warnings.
                      maxLength: 2048
                      type: string
                    lesson:
                      description: Its lesson, shortened in the same way.
                      maxLength: 2048
                      type: string
                  required:
                  - id
                  - title
                  - source
                  - score
                  - passage
                  type: object
                maxItems: 16
                type: array
              precedents:
                description: 'What is remembered: past beside present, what was tried, how it ended and how much it weighs.'
                items:
                  properties:
                    incident:
                      description: The past Incident, as namespace/name, or the id of an imported write-up.
                      maxLength: 253
                      type: string
                    record:
                      maxLength: 253
                      type: string
                      description: The id of the record or write-up.
                    workload:
                      description: Its target.
                      maxLength: 253
                      type: string
                    at:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When it happened. Absent for a write-up without a date.
                    action:
                      description: What was tried.
                      maxLength: 253
                      type: string
                    outcome:
                      description: How it ended.
                      maxLength: 253
                      type: string
                    detail:
                      description: The readings, or the person's own words.
                      maxLength: 1024
                      type: string
                    past:
                      description: The situation then.
                      maxLength: 1024
                      type: string
                    present:
                      description: The situation now.
                      maxLength: 1024
                      type: string
                    match:
                      description: How alike the two are, from 0 to 1.
                      type: number
                    weight:
                      description: How much it counts for (above 0) or against the action. 0 for a look-alike or a faded lesson.
                      type: number
                    note:
                      maxLength: 1024
                      type: string
                      description: Why it counts for less, or for nothing.
                  required:
                  - incident
                  - workload
                  - action
                  - outcome
                  - past
                  - present
                  - match
                  - weight
                  type: object
                maxItems: 16
                type: array
              alternatives:
                description: 'When nothing is proposed: each action''s rank, or why it is ruled out.'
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
              attempts:
                description: Each proposal, and each change by others that was verified.
                items:
                  properties:
                    number:
                      description: Counts from 1.
                      type: integer
                    action:
                      description: The action's name.
                      maxLength: 253
                      type: string
                    remediation:
                      maxLength: 253
                      type: string
                      description: The Remediation. Absent for a change that someone else made.
                    at:
                      description: When it was proposed, or when someone else made the change.
                      format: date-time
                      maxLength: 40
                      type: string
                    ran:
                      description: True if twiceshy's plan was carried out, by itself or through Git.
                      type: boolean
                    ranAt:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When that began.
                    decidedAt:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When it was approved, merged or rejected.
                    inGit:
                      type: boolean
                      description: True if it came through Git, so that the source has it.
                    pullRequest:
                      maxLength: 2048
                      type: string
                      description: The pull request that delivers it, or that makes it last.
                    approval:
                      enum:
                      - Person
                      - Automatic
                      type: string
                      description: 'Who let it run: a person, also by a merge, or the policy.'
                    confidence:
                      enum:
                      - High
                      - Medium
                      - Guess
                      type: string
                      description: How sure the proposal was. Absent if a person asked for it, or if only its suggester spoke
                        for it.
                    suggested:
                      type: boolean
                      description: True if someone suggested it in this Incident. `fix.finder` says who.
                    withoutMemory:
                      maxLength: 253
                      type: string
                      description: What the same evidence gave with no memory.
                    swayedBy:
                      description: If that is another action, the ids of the records and write-ups that made the difference.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 16
                      type: array
                    outcome:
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
                      description: How it ended.
                    reason:
                      maxLength: 253
                      type: string
                      description: Why, as one word for programs.
                    message:
                      description: Why, in words.
                      maxLength: 1024
                      type: string
                    endedAt:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When it reached that outcome.
                    held:
                      description: True once a verified fix has lasted through the watch.
                      type: boolean
                    confounded:
                      description: True if other changes could explain a recovery as well as this one.
                      type: boolean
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
                          description: The fix's share of the credit, from 0 to 1. It teaches a lesson only with more than
                            half.
                          type: number
                        doubt:
                          maxLength: 1024
                          type: string
                          description: Why it has less than all.
                      required:
                      - share
                      type: object
                      description: 'Once it is verified: when the recovery began, and its share of the credit.'
                    coincidence:
                      type: boolean
                      description: True if a person has said with twiceshy.io/coincidence that its outcome proves nothing.
                    overruled:
                      type: boolean
                      description: True if it was rejected, but the same change was then made and the Incident closed with
                        its signals healthy.
                    verifiedAt:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When it was verified, if its watch has ended since.
                    reverted:
                      type: boolean
                      description: Whether the change was taken back. False means that the revert failed.
                    revertedAt:
                      format: date-time
                      maxLength: 40
                      type: string
                      description: When twiceshy saw its revert arrive through Git.
                    awaitsRevert:
                      type: boolean
                      description: True if it came through Git and failed, until twiceshy has seen it taken back.
                    by:
                      maxLength: 253
                      type: string
                      description: Who decided, or whose change it was.
                    changes:
                      description: What it changes.
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      type: array
                    fix:
                      description: The action as memory knows it.
                      properties:
                        name:
                          description: What it was called.
                          maxLength: 253
                          type: string
                        type:
                          enum: &id016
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
                                enum: &id017
                                - Up
                                - Down
                                type: string
                                description: Which way a number moved.
                            required: &id018
                            - key
                            type: object
                          maxItems: 16
                          type: array
                        container:
                          maxLength: 253
                          type: string
                          description: The container whose env or resources it changed, where that is known.
                        amountsTo:
                          enum: &id019
                          - Restart
                          - RolloutUndo
                          - Scale
                          - ConfigPatch
                          - Resources
                          - Restore
                          - Edit
                          type: string
                          description: Another type that would have made the very same change, as an undo can be a return
                            to the last Good state.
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
                            required: &id020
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
                                  enum: *id013
                                  type: string
                                kind:
                                  description: The workload's kind.
                                  enum: *id014
                                  type: string
                                name:
                                  description: The workload's name, in this namespace.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required: *id015
                              type: object
                              description: The other workload for whose Incident it was suggested.
                            callerShowed:
                              items:
                                maxLength: 253
                                type: string
                              maxItems: 16
                              type: array
                              description: That workload's breached signals, and the reasons why its pods failed.
                          required: &id021
                          - by
                          - at
                          - incident
                          type: object
                          description: Who first supplied it, unless twiceshy came to it by itself.
                      required: &id022
                      - name
                      type: object
                    instead:
                      description: The action named with a rejection.
                      properties:
                        name:
                          description: What it was called.
                          maxLength: 253
                          type: string
                        type:
                          enum: *id016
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
                                enum: *id017
                                type: string
                                description: Which way a number moved.
                            required: *id018
                            type: object
                          maxItems: 16
                          type: array
                        container:
                          maxLength: 253
                          type: string
                          description: The container whose env or resources it changed, where that is known.
                        amountsTo:
                          enum: *id019
                          type: string
                          description: Another type that would have made the very same change, as an undo can be a return
                            to the last Good state.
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
                            required: *id020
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
                                  enum: *id013
                                  type: string
                                kind:
                                  description: The workload's kind.
                                  enum: *id014
                                  type: string
                                name:
                                  description: The workload's name, in this namespace.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required: *id015
                              type: object
                              description: The other workload for whose Incident it was suggested.
                            callerShowed:
                              items:
                                maxLength: 253
                                type: string
                              maxItems: 16
                              type: array
                              description: That workload's breached signals, and the reasons why its pods failed.
                          required: *id021
                          type: object
                          description: Who first supplied it, unless twiceshy came to it by itself.
                      required: *id022
                      type: object
                    target:
                      properties:
                        kind:
                          description: The workload's kind.
                          enum: *id023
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
                      required: *id024
                      type: object
                      description: The workload.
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
                                enum: *id009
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
                                enum: *id010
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
                                enum: *id011
                                type: string
                                description: Set if this is no signal but an alert that is active for the workload.
                              closing:
                                type: boolean
                                description: Only earlier releases wrote it.
                              pilingUp:
                                type: boolean
                                description: True if it is an amount, and no rate, that has kept growing since its breach.
                            required: *id012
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
                                enum: *id006
                                type: string
                                description: Absent for an error. Answer is a line of an access log, which shows a failure
                                  but not its cause.
                            required: *id007
                            type: object
                          maxItems: 16
                          type: array
                        logsUnread:
                          description: True if the logs could not be read, so that no error lines means nothing.
                          type: boolean
                        changed:
                          description: What had just changed.
                          items:
                            enum: *id025
                            type: string
                          maxItems: 16
                          type: array
                      type: object
                      description: The evidence that it answered.
                    release:
                      maxLength: 253
                      type: string
                      description: The release that was running before it.
                    left:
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
                      required: *id026
                      type: object
                      description: The workload as it left it.
                    revision:
                      description: Counts changes of outcome, so that memory keeps the latest.
                      type: integer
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
                            enum: *id006
                            type: string
                            description: Absent for an error. Answer is a line of an access log, which shows a failure but
                              not its cause.
                        required: *id007
                        type: object
                      maxItems: 16
                      type: array
                      description: If it made things worse, the error lines that came with it.
                    suggestion:
                      maxLength: 1024
                      type: string
                      description: For a change by someone else that no allowed action makes, the policy entry that would.
                  required:
                  - number
                  - action
                  - at
                  - fix
                  - target
                  - situation
                  type: object
                maxItems: 48
                type: array
              suggestions:
                items:
                  description: A Suggestion as its Incident keeps it.
                  properties:
                    name:
                      description: The Suggestion's name.
                      maxLength: 253
                      type: string
                    uid:
                      description: Its UID.
                      maxLength: 253
                      type: string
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
                              enum: *id013
                              type: string
                            kind:
                              description: The workload's kind.
                              enum: *id014
                              type: string
                            name:
                              description: The workload's name, in this namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required: *id015
                          type: object
                          description: The other workload for whose Incident it was suggested.
                        callerShowed:
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 16
                          type: array
                          description: That workload's breached signals, and the reasons why its pods failed.
                      required: *id021
                      type: object
                      description: Who made it, and when.
                    action:
                      maxLength: 253
                      type: string
                      description: The policy's action. Absent for an opinion.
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
                        required: *id020
                        type: object
                      maxItems: 16
                      type: array
                      description: For an Edit that stands, what it writes.
                    said:
                      description: The suggester's own words.
                      maxLength: 1024
                      type: string
                    status:
                      properties:
                        phase:
                          enum:
                          - Accepted
                          - Refused
                          type: string
                          description: Accepted or Refused. Absent until the Incident in charge has answered.
                        reason:
                          maxLength: 253
                          type: string
                          description: Why, as one word for programs.
                        message:
                          maxLength: 1024
                          type: string
                          description: What became of it, or why it was refused and what would be allowed.
                        incident:
                          maxLength: 253
                          type: string
                          description: The Incident that it was passed on to.
                        remediation:
                          maxLength: 253
                          type: string
                          description: The Remediation that proposes it.
                      type: object
                      description: What twiceshy made of it.
                  required:
                  - name
                  - uid
                  - finder
                  - said
                  type: object
                maxItems: 24
                type: array
                description: What engineers and agents have suggested, and what became of each.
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
                          enum: *id009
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
                          enum: *id010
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
                          enum: *id011
                          type: string
                          description: Set if this is no signal but an alert that is active for the workload.
                        closing:
                          type: boolean
                          description: Only earlier releases wrote it.
                        pilingUp:
                          type: boolean
                          description: True if it is an amount, and no rate, that has kept growing since its breach.
                      required: *id012
                      type: object
                    maxItems: 64
                    type: array
                required:
                - startedAt
                type: object
                description: The readings while waiting, watching or escalated.
              nextLook:
                format: date-time
                maxLength: 40
                type: string
                description: When the workload is looked at next. Absent while a proposal waits, when it is looked at each
                  interval.
              watched:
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
                          x-kubernetes-validations: *id001
                          description: Every series must be within these bounds.
                        noData:
                          description: What an empty result means. NaN and errors are always inconclusive.
                          enum: *id002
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
                      required: *id003
                      type: object
                      x-kubernetes-validations: *id004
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
                    x-kubernetes-validations:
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
                description: The signals and timings of the watch, which a later change of policy does not alter.
              baseline:
                properties:
                  at:
                    description: When it was taken.
                    format: date-time
                    maxLength: 40
                    type: string
                  snapshot:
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
                    required: *id026
                    type: object
                    description: The workload then.
                  release:
                    description: The release that was running.
                    maxLength: 253
                    type: string
                  settings:
                    description: The consumed ConfigMaps' values, masked.
                    items:
                      properties:
                        configMap:
                          description: The ConfigMap.
                          maxLength: 253
                          type: string
                        key:
                          description: The key, or key/field for a field of a file.
                          maxLength: 253
                          type: string
                        value:
                          description: The value, masked. A digest if it is long.
                          maxLength: 253
                          type: string
                      required:
                      - configMap
                      - key
                      - value
                      type: object
                    maxItems: 256
                    type: array
                  signals:
                    description: The last readings before anyone changed it.
                    items:
                      properties:
                        name:
                          description: The signal.
                          maxLength: 253
                          type: string
                        state:
                          description: Unknown means that it could not be read.
                          enum: *id009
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
                          enum: *id010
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
                          enum: *id011
                          type: string
                          description: Set if this is no signal but an alert that is active for the workload.
                        closing:
                          type: boolean
                          description: Only earlier releases wrote it.
                        pilingUp:
                          type: boolean
                          description: True if it is an amount, and no rate, that has kept growing since its breach.
                      required: *id012
                      type: object
                    maxItems: 64
                    type: array
                  pods:
                    type: integer
                    description: How many pods there were at those readings.
                  rolling:
                    type: boolean
                    description: Only earlier releases wrote it.
                  blip:
                    type: boolean
                    description: Only earlier releases wrote it.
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
                    description: What had been done to the workload by those readings that could still end the fault.
                  seen:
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
                    required: *id026
                    type: object
                    description: The workload after someone else's change, which is being verified.
                required:
                - at
                - snapshot
                - release
                type: object
                description: The workload while it was breached, to notice a fix by someone else.
              holds:
                description: The pauses of a GitOps tool that its Remediations set, and that still last.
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
              requests:
                properties:
                  propose:
                    maxLength: 253
                    type: string
                    description: A digest of the last twiceshy.io/propose that was taken up.
                  retry:
                    maxLength: 253
                    type: string
                    description: A digest of the last twiceshy.io/retry that was taken up.
                  askedBy:
                    maxLength: 253
                    type: string
                    description: A digest of the last twiceshy.io/asked-by that was taken up.
                  reopenedAfter:
                    type: integer
                    description: How many attempts there were when a suggestion last had it investigated again.
                  retriedAfter:
                    description: How many attempts there were at that retry.
                    type: integer
                  coincidence:
                    maxLength: 253
                    type: string
                    description: A digest of the last twiceshy.io/coincidence that was taken up.
                  coincidenceRefused:
                    type: boolean
                    description: True if it was not honoured, because anyone could have set it.
                  action:
                    maxLength: 253
                    type: string
                    description: The action that a person asked for, until it is proposed.
                  restoreTo:
                    maxLength: 253
                    type: string
                    description: A digest of the last twiceshy.io/restore-to that was taken up.
                  state:
                    type: integer
                    description: The number of the Checkpoint that it named, until a Restore to that is proposed.
                  expected:
                    maxLength: 253
                    type: string
                    description: A digest of the last twiceshy.io/expected that was taken up.
                type: object
                description: What people asked for.
              reversal:
                properties:
                  request:
                    description: A digest of the twiceshy.io/revert that was taken up.
                    maxLength: 253
                    type: string
                  of:
                    description: The Remediation whose change is to be taken back.
                    maxLength: 253
                    type: string
                  remediation:
                    maxLength: 253
                    type: string
                    description: The Remediation that does so. Absent if the request was refused.
                  uid:
                    maxLength: 253
                    type: string
                    description: Only the Remediation with this UID can.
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
                    description: That Remediation's. Blocked if the request was refused.
                  message:
                    description: Why.
                    maxLength: 1024
                    type: string
                  endedAt:
                    format: date-time
                    maxLength: 40
                    type: string
                    description: When it ended.
                required:
                - request
                - of
                type: object
                description: The latest request to take a mitigation back. It is no attempt, and teaches nothing.
              expected:
                properties:
                  namespace:
                    description: The namespace of the Incident that a person closed as expected.
                    maxLength: 253
                    type: string
                  incident:
                    description: That Incident.
                    maxLength: 253
                    type: string
                  by:
                    maxLength: 253
                    type: string
                    description: Who said so.
                  until:
                    description: When it ends.
                    format: date-time
                    maxLength: 40
                    type: string
                  breached:
                    description: The signals and alerts that are expected.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 64
                    type: array
                required: &id027
                - namespace
                - incident
                - until
                type: object
                description: 'If a person closed it as expected: for which breach, and until when.'
              excusedBy:
                properties:
                  namespace:
                    description: The namespace of the Incident that a person closed as expected.
                    maxLength: 253
                    type: string
                  incident:
                    description: That Incident.
                    maxLength: 253
                    type: string
                  by:
                    maxLength: 253
                    type: string
                    description: Who said so.
                  until:
                    description: When it ends.
                    format: date-time
                    maxLength: 40
                    type: string
                  breached:
                    description: The signals and alerts that are expected.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 64
                    type: array
                required: *id027
                type: object
                description: 'While its reason is Expected: what a person said of an Incident of this workload, or of one
                  that it calls.'
              credit:
                properties:
                  action:
                    description: The value of twiceshy.io/fixed-with.
                    maxLength: 253
                    type: string
                  fix:
                    description: The action, if it could be credited.
                    properties:
                      name:
                        description: What it was called.
                        maxLength: 253
                        type: string
                      type:
                        enum: *id016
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
                              enum: *id017
                              type: string
                              description: Which way a number moved.
                          required: *id018
                          type: object
                        maxItems: 16
                        type: array
                      container:
                        maxLength: 253
                        type: string
                        description: The container whose env or resources it changed, where that is known.
                      amountsTo:
                        enum: *id019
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
                          required: *id020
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
                                enum: *id013
                                type: string
                              kind:
                                description: The workload's kind.
                                enum: *id014
                                type: string
                              name:
                                description: The workload's name, in this namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required: *id015
                            type: object
                            description: The other workload for whose Incident it was suggested.
                          callerShowed:
                            items:
                              maxLength: 253
                              type: string
                            maxItems: 16
                            type: array
                            description: That workload's breached signals, and the reasons why its pods failed.
                        required: *id021
                        type: object
                        description: Who first supplied it, unless twiceshy came to it by itself.
                    required: *id022
                    type: object
                  problem:
                    maxLength: 1024
                    type: string
                    description: Why it could not.
                  at:
                    description: When.
                    format: date-time
                    maxLength: 40
                    type: string
                  revision:
                    description: Counts changes, so that memory keeps the latest.
                    type: integer
                required:
                - action
                - at
                type: object
                description: The action that a person credited.
              timeline:
                description: The opening and the latest steps.
                items:
                  properties:
                    at:
                      description: When.
                      format: date-time
                      maxLength: 40
                      type: string
                    reason:
                      description: What happened, as one word.
                      maxLength: 253
                      type: string
                    message:
                      description: What happened.
                      maxLength: 1024
                      type: string
                  required:
                  - at
                  - reason
                  - message
                  type: object
                maxItems: 64
                type: array
              postmortem:
                properties:
                  revision:
                    description: Counts rewrites, so that memory keeps the latest.
                    type: integer
                  summary:
                    description: What happened and how it ended.
                    maxLength: 1024
                    type: string
                  impact:
                    description: Which signals were breached, and for how long.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                  timeline:
                    description: What happened when.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 64
                    type: array
                  rootCause:
                    description: The diagnosis, and whether a fix bore it out.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                  evidence:
                    description: What was seen.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 64
                    type: array
                  failedActions:
                    description: What did not work.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 64
                    type: array
                  corrections:
                    description: What people said.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 64
                    type: array
                  successfulRemediation:
                    description: What worked.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                  verification:
                    description: The proof.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                  prevention:
                    description: What would stop a repeat.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 16
                    type: array
                  lessons:
                    description: What to do, and not to do, next time.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 64
                    type: array
                required:
                - summary
                - impact
                - timeline
                - rootCause
                - evidence
                - failedActions
                - corrections
                - successfulRemediation
                - verification
                - prevention
                - lessons
                type: object
                description: Written when the Incident is resolved or escalated.
              overturned:
                description: Earlier successes that this Incident turned into relapses.
                items:
                  properties:
                    format:
                      description: The version of this layout.
                      type: integer
                    id:
                      description: 'Stable: storing it again replaces the record.'
                      maxLength: 253
                      type: string
                    revision:
                      description: A record never replaces one of a higher revision.
                      type: integer
                    type:
                      description: The kind of record.
                      enum:
                      - INCIDENT
                      - RCA
                      - ACTION
                      - FAILURE
                      - CORRECTION
                      - OUTCOME
                      - VERIFICATION
                      - RUNBOOK
                      - PREVENTION
                      type: string
                    at:
                      description: When it happened.
                      format: date-time
                      maxLength: 40
                      type: string
                    namespace:
                      description: The Incident's namespace.
                      maxLength: 253
                      type: string
                    incident:
                      description: The Incident's name.
                      maxLength: 253
                      type: string
                    incidentUid:
                      description: The Incident's UID.
                      maxLength: 253
                      type: string
                    workload:
                      properties:
                        kind:
                          description: The workload's kind.
                          enum: *id023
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
                      required: *id024
                      type: object
                      description: The Incident's target.
                    sentences:
                      description: The record in words.
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                    lesson:
                      properties:
                        fix:
                          description: The action.
                          properties:
                            name:
                              description: What it was called.
                              maxLength: 253
                              type: string
                            type:
                              enum: *id016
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
                                    enum: *id017
                                    type: string
                                    description: Which way a number moved.
                                required: *id018
                                type: object
                              maxItems: 16
                              type: array
                            container:
                              maxLength: 253
                              type: string
                              description: The container whose env or resources it changed, where that is known.
                            amountsTo:
                              enum: *id019
                              type: string
                              description: Another type that would have made the very same change, as an undo can be a return
                                to the last Good state.
                            undoes:
                              maxLength: 253
                              type: string
                              description: For an action that takes a change back, a digest of that change as a diff shows
                                it.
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
                                required: *id020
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
                                      description: It need not be set, because `kind` alone says which kind of workload is
                                        meant.
                                      enum: *id013
                                      type: string
                                    kind:
                                      description: The workload's kind.
                                      enum: *id014
                                      type: string
                                    name:
                                      description: The workload's name, in this namespace.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required: *id015
                                  type: object
                                  description: The other workload for whose Incident it was suggested.
                                callerShowed:
                                  items:
                                    maxLength: 253
                                    type: string
                                  maxItems: 16
                                  type: array
                                  description: That workload's breached signals, and the reasons why its pods failed.
                              required: *id021
                              type: object
                              description: Who first supplied it, unless twiceshy came to it by itself.
                          required: *id022
                          type: object
                        outcome:
                          description: How it ended. Watching and Unproven count neither for nor against.
                          enum:
                          - Watching
                          - Worked
                          - Credited
                          - Failed
                          - Relapsed
                          - Rejected
                          - Unproven
                          type: string
                        detail:
                          description: The readings, or the person's own words.
                          maxLength: 1024
                          type: string
                        share:
                          type: number
                          description: If other changes could explain the recovery too, this one's share of the credit.
                        lasted:
                          maxLength: 20
                          pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                          type: string
                          description: If it held through its watch and the fault came back later, how long it lasted. It
                            is then a stopgap.
                        by:
                          maxLength: 253
                          type: string
                          description: Who decided or made the change, if known.
                        byHand:
                          description: True if someone else made the change.
                          type: boolean
                        instead:
                          description: What the person named instead.
                          properties:
                            name:
                              description: What it was called.
                              maxLength: 253
                              type: string
                            type:
                              enum: *id016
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
                                    enum: *id017
                                    type: string
                                    description: Which way a number moved.
                                required: *id018
                                type: object
                              maxItems: 16
                              type: array
                            container:
                              maxLength: 253
                              type: string
                              description: The container whose env or resources it changed, where that is known.
                            amountsTo:
                              enum: *id019
                              type: string
                              description: Another type that would have made the very same change, as an undo can be a return
                                to the last Good state.
                            undoes:
                              maxLength: 253
                              type: string
                              description: For an action that takes a change back, a digest of that change as a diff shows
                                it.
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
                                required: *id020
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
                                      description: It need not be set, because `kind` alone says which kind of workload is
                                        meant.
                                      enum: *id013
                                      type: string
                                    kind:
                                      description: The workload's kind.
                                      enum: *id014
                                      type: string
                                    name:
                                      description: The workload's name, in this namespace.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required: *id015
                                  type: object
                                  description: The other workload for whose Incident it was suggested.
                                callerShowed:
                                  items:
                                    maxLength: 253
                                    type: string
                                  maxItems: 16
                                  type: array
                                  description: That workload's breached signals, and the reasons why its pods failed.
                              required: *id021
                              type: object
                              description: Who first supplied it, unless twiceshy came to it by itself.
                          required: *id022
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
                                    enum: *id009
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
                                    enum: *id010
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
                                    enum: *id011
                                    type: string
                                    description: Set if this is no signal but an alert that is active for the workload.
                                  closing:
                                    type: boolean
                                    description: Only earlier releases wrote it.
                                  pilingUp:
                                    type: boolean
                                    description: True if it is an amount, and no rate, that has kept growing since its breach.
                                required: *id012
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
                                    enum: *id006
                                    type: string
                                    description: Absent for an error. Answer is a line of an access log, which shows a failure
                                      but not its cause.
                                required: *id007
                                type: object
                              maxItems: 16
                              type: array
                            logsUnread:
                              description: True if the logs could not be read, so that no error lines means nothing.
                              type: boolean
                            changed:
                              description: What had just changed.
                              items:
                                enum: *id025
                                type: string
                              maxItems: 16
                              type: array
                          type: object
                          description: The evidence at the time.
                        release:
                          maxLength: 253
                          type: string
                          description: The release that was running before the action.
                        left:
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
                          required: *id026
                          type: object
                          description: The workload as the action left it.
                        remediation:
                          maxLength: 253
                          type: string
                          description: The Remediation's name.
                      required:
                      - fix
                      - outcome
                      - situation
                      type: object
                      description: What it teaches about an action.
                  required:
                  - id
                  - type
                  - at
                  - namespace
                  - incident
                  - incidentUid
                  - sentences
                  type: object
                maxItems: 16
                type: array
              retained:
                description: The records that Hindsight has stored. Any other is retried until it is.
                items:
                  maxLength: 253
                  type: string
                maxItems: 256
                type: array
              notified:
                description: The notifications that each receiver has taken, so that a restart does not send them again.
                items:
                  maxLength: 253
                  type: string
                maxItems: 512
                type: array
            type: object
            description: What was found and done.
            default:
              observedGeneration: -1
