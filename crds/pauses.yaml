# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pauses.twiceshy.io
spec:
  group: twiceshy.io
  scope: Namespaced
  names:
    kind: Pause
    plural: pauses
    singular: pause
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Reason
      type: string
      jsonPath: .spec.reason
    - name: Until
      type: string
      jsonPath: .spec.until
    - name: By
      type: string
      jsonPath: .spec.by
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: While it lasts, twiceshy starts no change in this namespace. Those under way, and their reverts, finish.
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
              reason:
                description: Why, for whoever finds a proposal waiting.
                maxLength: 512
                minLength: 1
                type: string
              until:
                format: date-time
                maxLength: 40
                type: string
                description: When it ends by itself. Without this, it lasts until it is deleted.
              by:
                maxLength: 253
                type: string
                description: Who paused. It can only be set to the caller's own name.
            required:
            - reason
            type: object
            description: Why, and for how long.
