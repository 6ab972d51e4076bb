# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: suggestions.twiceshy.io
spec:
  group: twiceshy.io
  scope: Namespaced
  names:
    kind: Suggestion
    plural: suggestions
    singular: suggestion
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Incident
      type: string
      jsonPath: .spec.incident
    - name: Action
      type: string
      jsonPath: .spec.action
    - name: By
      type: string
      jsonPath: .metadata.annotations.twiceshy\.io/suggested-by
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Reason
      type: string
      jsonPath: .status.reason
    - name: Remediation
      type: string
      jsonPath: .status.remediation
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
        description: An answer to an Incident. At most, it becomes a proposal that waits for a person.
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
                maxLength: 63
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
                description: Any action of the policy. Without one, the reason is only passed on as an opinion.
              target:
                properties:
                  apiGroup:
                    default: apps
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
                description: The workload that is the cause, if it is another. Its own Incident and policy then apply.
              patches:
                default: []
                description: For an Edit, what to change.
                items:
                  properties:
                    kind:
                      description: 'The object''s kind: the target''s own, ConfigMap, Service or HorizontalPodAutoscaler.'
                      maxLength: 63
                      type: string
                    name:
                      description: Its name, in this namespace.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    patch:
                      description: A strategic merge patch, as for kubectl patch.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - kind
                  - name
                  - patch
                  type: object
                maxItems: 8
                type: array
              reason:
                description: Why. The approver reads this as your words.
                maxLength: 800
                minLength: 1
                type: string
              model:
                maxLength: 128
                type: string
                description: The model or agent that it comes from, if no person wrote it.
            required:
            - incident
            - reason
            type: object
            x-kubernetes-validations:
            - message: patches go with an action of type Edit
              rule: has(self.action) || size(self.patches) == 0
            description: What is suggested, and why. It cannot be changed.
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
