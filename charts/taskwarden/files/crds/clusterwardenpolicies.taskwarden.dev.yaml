# Written by `npm run generate`, from src/api/schemas.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterwardenpolicies.taskwarden.dev
  labels:
    app.kubernetes.io/name: taskwarden
spec:
  group: taskwarden.dev
  scope: Cluster
  names:
    kind: ClusterWardenPolicy
    plural: clusterwardenpolicies
    singular: clusterwardenpolicy
    categories:
      - taskwarden
    shortNames:
      - cwp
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
        - name: Pods
          type: integer
          jsonPath: .status.pods.matched
        - name: Claims
          type: integer
          jsonPath: .status.claims.matched
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties: {}
            spec:
              type: object
              properties:
                mode:
                  default: Observe
                  description: Observe writes only Events, post-mortems and histories, and says what Enforce would do.
                  type: string
                  enum:
                    - Observe
                    - Enforce
                pods:
                  description: Supervises pods. Off when absent.
                  type: object
                  properties:
                    selector:
                      description: "Which pods. Default: all."
                      type: object
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        matchExpressions:
                          maxItems: 100
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                                maxLength: 317
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                type: array
                                items:
                                  type: string
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            required:
                              - key
                              - operator
                            x-kubernetes-validations:
                              - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                message: In and NotIn need values; Exists and DoesNotExist take none
                      x-kubernetes-preserve-unknown-fields: true
                    owners:
                      description: "Such as Airflow, Tekton, Argo, Korifi, Spark, Job or StatefulSet, or another controller's kind, such as EtlRun or EtlRun.example.com. Default: any, and pods with no owner."
                      minItems: 1
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 317
                    failAfter:
                      maxItems: 100
                      type: array
                      items:
                        type: object
                        properties:
                          reason:
                            type: string
                            minLength: 1
                            maxLength: 128
                            description: One of taskwarden's reasons, or Kubernetes' own waiting reason.
                          messageContains:
                            description: Plain text that the raw cause must contain.
                            type: string
                            maxLength: 1024
                          after:
                            type: string
                            maxLength: 64
                            pattern: ^(([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h|d))+|0|never)$
                            description: How long after the problem began to give up, or `never`.
                        required:
                          - reason
                          - after
                        x-kubernetes-preserve-unknown-fields: true
                      description: When to give up a pod that has not started. The first matching entry wins, then the defaults.
                    pendingTimeout:
                      type: string
                      maxLength: 64
                      pattern: ^(([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h|d))+|0)$
                      description: Bounds every wait to start, except time spent gated or suspended.
                    errors:
                      maxItems: 50
                      type: array
                      items:
                        type: object
                        properties:
                          kind:
                            type: string
                            minLength: 1
                            maxLength: 63
                            description: What to call the error, such as LedgerLocked.
                          logContains:
                            description: Plain text that a line of the log must contain.
                            type: string
                            minLength: 1
                            maxLength: 1024
                          logMatches:
                            description: A pattern in RE2's syntax that a line must match.
                            type: string
                            minLength: 1
                            maxLength: 1000
                          exitCodes:
                            description: The container must have exited with one of these.
                            minItems: 1
                            maxItems: 256
                            type: array
                            items:
                              type: integer
                          hint:
                            description: What to do about it.
                            type: string
                            maxLength: 512
                          runbook:
                            description: An http or https link to the team's own page about it.
                            type: string
                            maxLength: 1024
                          transient:
                            description: "Whether it often passes by itself. Default: false."
                            type: boolean
                        required:
                          - kind
                        x-kubernetes-preserve-unknown-fields: true
                      description: A team's own rules for naming the error in a log. They are tried in order, before the built-in ones.
                    holdFrom:
                      description: "When the hold goes on. From Start, no deletion can beat it. Default: Failure."
                      type: string
                      enum:
                        - Failure
                        - Start
                    holdFailed:
                      description: Keeps a failed pod readable for this long although its owner deletes it.
                      type: string
                      maxLength: 64
                      pattern: ^(([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h|d))+|0)$
                    keep:
                      description: Each counts from the finish.
                      default: {}
                      type: object
                      properties:
                        failedPod:
                          default: forever
                          description: When a failed pod that its owner left is deleted.
                          type: string
                          maxLength: 64
                          pattern: ^(([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h|d))+|0|forever)$
                        succeededPod:
                          default: forever
                          description: The same for a successful pod.
                          type: string
                          maxLength: 64
                          pattern: ^(([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h|d))+|0|forever)$
                        postMortem:
                          default: 7d
                          description: How long a post-mortem stays.
                          type: string
                          maxLength: 64
                          pattern: ^(([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h|d))+|0|forever)$
                        history:
                          description: "How long a run stays in its workload's history. Default: 30d."
                          type: string
                          maxLength: 64
                          pattern: ^(([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h|d))+|0|forever)$
                      x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-preserve-unknown-fields: true
                claims:
                  description: Reclaims StatefulSets' orphaned claims. Off when absent.
                  type: object
                  properties:
                    selector:
                      description: "Which claims. Default: all."
                      type: object
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        matchExpressions:
                          maxItems: 100
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                                maxLength: 317
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                type: array
                                items:
                                  type: string
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            required:
                              - key
                              - operator
                            x-kubernetes-validations:
                              - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                message: In and NotIn need values; Exists and DoesNotExist take none
                      x-kubernetes-preserve-unknown-fields: true
                    when:
                      default:
                        - ScaledDown
                      description: What must have happened to a claim's StatefulSet for the claim to be reclaimed.
                      maxItems: 10
                      type: array
                      items:
                        type: string
                        enum:
                          - ScaledDown
                          - ScaledToZero
                          - SetDeleted
                    after:
                      default: 1h
                      description: How long a claim must stay unwanted.
                      type: string
                      maxLength: 64
                      pattern: ^(([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h|d))+|0)$
                    undoWindow:
                      default: 24h
                      description: How long a reclaimed claim can be restored.
                      type: string
                      maxLength: 64
                      pattern: ^(([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h|d))+|0)$
                    maxPerHour:
                      default: 10
                      description: The most claims to delete in any hour.
                      type: integer
                      minimum: 0
                  x-kubernetes-preserve-unknown-fields: true
                namespaceSelector:
                  description: "Which namespaces. Default: all but the system's and taskwarden's own, which must be named."
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    matchExpressions:
                      maxItems: 100
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            type: array
                            items:
                              type: string
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        required:
                          - key
                          - operator
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values; Exists and DoesNotExist take none
                  x-kubernetes-preserve-unknown-fields: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                updatedAt:
                  type: string
                  format: date-time
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      observedGeneration:
                        type: integer
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    x-kubernetes-map-type: atomic
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                pods:
                  type: object
                  properties:
                    matched:
                      description: How many objects this section governs now.
                      type: integer
                    done:
                      description: How often each action was carried out.
                      type: object
                      additionalProperties:
                        type: integer
                    wouldHaveDone:
                      description: How often Enforce would have carried each out.
                      type: object
                      additionalProperties:
                        type: integer
                    recent:
                      description: The latest actions, newest first.
                      type: array
                      items:
                        type: object
                        properties:
                          time:
                            type: string
                            format: date-time
                          action:
                            type: string
                          mode:
                            type: string
                          object:
                            type: string
                          reason:
                            type: string
                        required:
                          - time
                          - action
                          - mode
                          - object
                    leftAlone:
                      description: Unknown kinds of controller, whose pods are not held, deleted or ended early until `owners` names them.
                      type: array
                      items:
                        type: string
                    warning:
                      type: string
                claims:
                  type: object
                  properties:
                    matched:
                      description: How many objects this section governs now.
                      type: integer
                    done:
                      description: How often each action was carried out.
                      type: object
                      additionalProperties:
                        type: integer
                    wouldHaveDone:
                      description: How often Enforce would have carried each out.
                      type: object
                      additionalProperties:
                        type: integer
                    recent:
                      description: The latest actions, newest first.
                      type: array
                      items:
                        type: object
                        properties:
                          time:
                            type: string
                            format: date-time
                          action:
                            type: string
                          mode:
                            type: string
                          object:
                            type: string
                          reason:
                            type: string
                        required:
                          - time
                          - action
                          - mode
                          - object
                    leftAlone:
                      description: Unknown kinds of controller, whose pods are not held, deleted or ended early until `owners` names them.
                      type: array
                      items:
                        type: string
                    warning:
                      type: string
          required:
            - spec
          description: Says how to look after the pods and claims of other systems.
