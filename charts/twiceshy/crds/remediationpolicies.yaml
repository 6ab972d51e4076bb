# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: remediationpolicies.twiceshy.io
spec:
  group: twiceshy.io
  scope: Namespaced
  names:
    kind: RemediationPolicy
    plural: remediationpolicies
    singular: remediationpolicy
    shortNames:
    - rempol
    categories:
    - twiceshy
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Mode
      type: string
      jsonPath: .spec.mode
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Status
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: The signals that show a workload's health, and the only actions that twiceshy may take on it.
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
              selector:
                properties:
                  matchLabels:
                    additionalProperties:
                      maxLength: 63
                      type: string
                    default: {}
                    description: Labels that the workload must have.
                    maxProperties: 32
                    type: object
                  matchExpressions:
                    default: []
                    description: Further requirements, all of which must hold.
                    items:
                      properties:
                        key:
                          description: The label.
                          maxLength: 253
                          type: string
                        operator:
                          description: How it is compared.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          default: []
                          description: For In and NotIn.
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 64
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: values go with In and NotIn, and only them
                        rule: (self.operator in ['In', 'NotIn']) == (size(self.values) > 0)
                    maxItems: 32
                    type: array
                type: object
                description: Selects workloads in this namespace by their own labels. {} selects all.
              signals:
                default: []
                description: Evidence before an action and proof after it. The built-in signal `ready` always applies.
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
                      x-kubernetes-validations:
                      - message: set below, above or both
                        rule: has(self.below) || has(self.above)
                      - message: above must be less than below
                        rule: '!has(self.below) || !has(self.above) || self.above < self.below'
                      description: Every series must be within these bounds.
                    noData:
                      default: Inconclusive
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
                      description: If true, the query is sent only if each selector names this namespace. An Incident's own
                        always are.
                  required:
                  - name
                  - query
                  - healthy
                  type: object
                  x-kubernetes-validations:
                  - message: 'name: ready is the built-in signal'
                    rule: self.name != 'ready'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              signalsFromAlerts:
                default: false
                description: Also take the Prometheus rule of each alert that fires for the workload as a signal, with its
                  own threshold.
                type: boolean
              actions:
                default: []
                description: All that may be done. Where evidence and memory say nothing, this order holds.
                items:
                  properties:
                    name:
                      description: Names the action in annotations and status.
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
                    description:
                      maxLength: 512
                      type: string
                      description: Shown to the approver.
                    approval:
                      default: Required
                      description: With Automatic it runs without asking, unless twiceshy has a reason to doubt it.
                      enum:
                      - Required
                      - Automatic
                      type: string
                    delivery:
                      enum:
                      - Direct
                      - Git
                      type: string
                      description: How this action's change gets to the cluster, in place of the policy's `delivery`.
                    onFailure:
                      default: Revert
                      description: Whether a change that fails verification is taken back.
                      enum:
                      - Revert
                      - Keep
                      type: string
                    kinds:
                      items:
                        enum:
                        - Deployment
                        - StatefulSet
                        - DaemonSet
                        - Rollout
                        - CronJob
                        - Job
                        type: string
                      maxItems: 6
                      minItems: 1
                      type: array
                      description: Allowed only for these kinds of workload.
                    whenBreached:
                      default: []
                      description: Allowed only while all of these signals are breached.
                      items:
                        maxLength: 63
                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                        type: string
                      maxItems: 16
                      type: array
                    unlessBreached:
                      default: []
                      description: Allowed only while all of these signals are known to be healthy.
                      items:
                        maxLength: 63
                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                        type: string
                      maxItems: 16
                      type: array
                    scale:
                      properties:
                        by:
                          maximum: 1000
                          minimum: 1
                          type: integer
                          description: How many replicas to add.
                        max:
                          maximum: 10000
                          minimum: 1
                          type: integer
                          description: Never go past this many.
                        byPercent:
                          maximum: 1000
                          minimum: 1
                          type: integer
                          description: 'In place of `by`: a share of what the workload has now, rounded up.'
                        maxPercent:
                          maximum: 10000
                          minimum: 101
                          type: integer
                          description: 'In place of `max`: a share of what it had before twiceshy''s own steps. With an HPA,
                            of its maxReplicas.'
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of by and byPercent
                        rule: has(self.by) != has(self.byPercent)
                      - message: set exactly one of max and maxPercent
                        rule: has(self.max) != has(self.maxPercent)
                      description: For type Scale.
                    configPatch:
                      properties:
                        configMap:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                          description: The ConfigMap whose keys change. The target must consume it. A hash suffix may be left
                            out.
                        container:
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          type: string
                          description: The container whose env changes.
                        file:
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                          description: A key of the ConfigMap that holds a JSON, YAML, .properties or .env file. Then set
                            and bump name its fields.
                        set:
                          additionalProperties:
                            maxLength: 1024
                            type: string
                          default: {}
                          description: The values to write. Secret-looking ones are never patched.
                          maxProperties: 8
                          type: object
                        bump:
                          default: []
                          description: Keys that get a fresh value each time.
                          items:
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: set
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of configMap and container
                        rule: has(self.configMap) != has(self.container)
                      - message: set or bump must name at least one key
                        rule: size(self.set) + size(self.bump) > 0
                      - message: a key cannot be in both set and bump
                        rule: self.bump.all(key, !(key in self.set))
                      - message: file needs configMap
                        rule: '!has(self.file) || has(self.configMap)'
                      description: For type ConfigPatch. The pods are rolled.
                    resources:
                      properties:
                        container:
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          type: string
                          description: A container of any sort. Without it, the only one, the default one, or the one named
                            as the workload.
                        memory:
                          properties:
                            by:
                              maxLength: 16
                              minimum: 0
                              pattern: ^[0-9]+(\.[0-9]+)?(m|k|[MGT]|[KMGT]i)?$
                              x-kubernetes-int-or-string: true
                              description: How much to add.
                            max:
                              maxLength: 16
                              minimum: 0
                              pattern: ^[0-9]+(\.[0-9]+)?(m|k|[MGT]|[KMGT]i)?$
                              x-kubernetes-int-or-string: true
                              description: Never go past this.
                            byPercent:
                              maximum: 1000
                              minimum: 1
                              type: integer
                              description: 'In place of `by`: a share of what the workload has now, rounded up.'
                            maxPercent:
                              maximum: 10000
                              minimum: 101
                              type: integer
                              description: 'In place of `max`: a share of what it had before twiceshy''s own steps. With an
                                HPA, of its maxReplicas.'
                          type: object
                          x-kubernetes-validations: &id001
                          - message: set exactly one of by and byPercent
                            rule: has(self.by) != has(self.byPercent)
                          - message: set exactly one of max and maxPercent
                            rule: has(self.max) != has(self.maxPercent)
                          description: Steps as for scale. Raises the limit, or the request if there is none. An equal request
                            rises with it.
                        cpu:
                          properties:
                            by:
                              maxLength: 16
                              minimum: 0
                              pattern: ^[0-9]+(\.[0-9]+)?(m|k|[MGT]|[KMGT]i)?$
                              x-kubernetes-int-or-string: true
                              description: How much to add.
                            max:
                              maxLength: 16
                              minimum: 0
                              pattern: ^[0-9]+(\.[0-9]+)?(m|k|[MGT]|[KMGT]i)?$
                              x-kubernetes-int-or-string: true
                              description: Never go past this.
                            byPercent:
                              maximum: 1000
                              minimum: 1
                              type: integer
                              description: 'In place of `by`: a share of what the workload has now, rounded up.'
                            maxPercent:
                              maximum: 10000
                              minimum: 101
                              type: integer
                              description: 'In place of `max`: a share of what it had before twiceshy''s own steps. With an
                                HPA, of its maxReplicas.'
                          type: object
                          x-kubernetes-validations: *id001
                          description: As for memory.
                      type: object
                      x-kubernetes-validations:
                      - message: set memory, cpu or both
                        rule: has(self.memory) || has(self.cpu)
                      description: For type Resources.
                    restore:
                      properties:
                        kinds:
                          default: []
                          description: The kinds around the workload that it may change, create again or remove. With any,
                            also its strategy.
                          items:
                            enum:
                            - Service
                            - HorizontalPodAutoscaler
                            - NetworkPolicy
                            - Ingress
                            - HTTPRoute
                            type: string
                          maxItems: 5
                          type: array
                          x-kubernetes-list-type: set
                      type: object
                      description: For type Restore. Without it, only the pod template and its ConfigMaps are written.
                    edit:
                      properties:
                        allow:
                          description: The groups of fields that a suggestion, or a remembered fix, may change.
                          items:
                            enum:
                            - ConfigMap
                            - Env
                            - Probes
                            - Resources
                            - Scheduling
                            - Replicas
                            - Strategy
                            - ImageTag
                            - Service
                            - Autoscaler
                            type: string
                          maxItems: 10
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                      required:
                      - allow
                      type: object
                      description: For type Edit. Its values come from a Suggestion, or from memory.
                  required:
                  - name
                  - type
                  type: object
                  x-kubernetes-validations:
                  - message: scale goes with type Scale, and only it
                    rule: (self.type == 'Scale') == has(self.scale)
                  - message: configPatch goes with type ConfigPatch, and only it
                    rule: (self.type == 'ConfigPatch') == has(self.configPatch)
                  - message: resources goes with type Resources, and only it
                    rule: (self.type == 'Resources') == has(self.resources)
                  - message: edit goes with type Edit, and only it
                    rule: (self.type == 'Edit') == has(self.edit)
                  - message: an Edit always needs approval
                    rule: self.type != 'Edit' || self.approval != 'Automatic'
                  - message: restore goes only with type Restore
                    rule: self.type == 'Restore' || !has(self.restore)
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              verification:
                properties:
                  rolloutTimeout:
                    default: 10m
                    description: How long the rollout may go without gaining a ready pod.
                    maxLength: 20
                    pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                    type: string
                  interval:
                    default: 30s
                    description: The time between readings.
                    maxLength: 20
                    pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                    type: string
                  samples:
                    default: 3
                    description: How many healthy readings in a row verify a fix.
                    maximum: 100
                    minimum: 1
                    type: integer
                  timeout:
                    default: 5m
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
                    default: 30m
                    description: How long a verified fix must hold before the Incident is resolved, and a new state before
                      it is Good.
                    maxLength: 20
                    pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                    type: string
                  recurrence:
                    default: 24h
                    description: A new Incident this soon after a fix, with nothing else changed, turns the success into a
                      relapse.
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
                default: {}
                description: How a fix is proven.
              limits:
                properties:
                  attempts:
                    default: 3
                    description: Actions carried out per Incident.
                    maximum: 20
                    minimum: 1
                    type: integer
                  guesses:
                    maximum: 20
                    minimum: 0
                    type: integer
                    description: How many of those may be guesses, which nothing speaks for. Unset, only `attempts` limits
                      them.
                  actionsPerHour:
                    default: 6
                    description: Actions carried out per workload in any hour.
                    maximum: 100
                    minimum: 1
                    type: integer
                  approvalTimeout:
                    default: 4h
                    description: How long a proposal stays open.
                    maxLength: 20
                    pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: approvalTimeout must be at least 1s
                  rule: '!has(self.approvalTimeout) || duration(self.approvalTimeout) >= duration(''1s'')'
                default: {}
                description: How much may be tried.
              memory:
                properties:
                  enabled:
                    default: true
                    description: If false, decide from evidence alone, and still retain.
                    type: boolean
                type: object
                default: {}
                description: Whether past incidents inform proposals.
              mode:
                default: Remediate
                description: Observe investigates, says what it would do and learns from people, but changes nothing.
                enum:
                - Remediate
                - Observe
                type: string
              delivery:
                default: Direct
                description: 'Direct patches the live objects. Git never does: it waits for the change to arrive, and then
                  verifies it.'
                enum:
                - Direct
                - Git
                type: string
              git:
                properties:
                  repository:
                    description: The name or the address of a repository in the operator's own settings.
                    maxLength: 512
                    pattern: ^([-\w.]+|https?://[-\w.:]+/[-\w./~%]+)$
                    type: string
                  path:
                    description: The folder or file with the workload's source. $workload and $namespace are filled in.
                    maxLength: 512
                    minLength: 1
                    type: string
                  branch:
                    maxLength: 253
                    pattern: ^[-\w]+([./][-\w]+)*$
                    type: string
                    description: The branch that is deployed. The default is the repository's.
                  places:
                    default: []
                    description: Where a value is, if twiceshy finds several places or none. $workload is filled in here too.
                    items:
                      properties:
                        field:
                          maxLength: 253
                          type: string
                          description: 'What it gives: image, replicas, memory, cpu, or the name of a variable or key. Without
                            it, any value.'
                        file:
                          maxLength: 512
                          minLength: 1
                          type: string
                          description: The file, relative to `path`.
                        key:
                          maxLength: 512
                          minLength: 1
                          type: string
                          description: The key in it, with dots between the levels, such as web.image.tag.
                      type: object
                      x-kubernetes-validations:
                      - message: set file, key or both
                        rule: has(self.file) || has(self.key)
                    maxItems: 16
                    type: array
                  syncDelay:
                    maxLength: 20
                    pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                    type: string
                    description: 'When after a merge a hold is lifted, if the tool does not show that it has it. Default:
                      verification.timeout.'
                required:
                - repository
                - path
                type: object
                description: The workloads' source. With Git, a proposal is a pull request. With Direct, one follows a fix
                  that works.
              hold:
                default: false
                description: With Direct, pause Flux for the changed objects, or Argo CD for their Application, as part of
                  the plan.
                type: boolean
              detect:
                default: false
                description: Open an Incident, with no alert, when a change breaks the signals during its trial.
                type: boolean
              priority:
                default: 0
                description: Where policies overlap, the highest wins a clash and gives the settings.
                maximum: 1000000
                minimum: -1000000
                type: integer
            required:
            - selector
            type: object
            x-kubernetes-validations:
            - message: 'hold goes with delivery: Direct'
              rule: '!(self.hold && self.delivery == ''Git'') || self.actions.exists(a, has(a.delivery) && a.delivery == ''Direct'')'
            description: What is allowed, and how it is verified.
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
            type: object
            description: Whether the policy can be used.
            default:
              observedGeneration: -1
