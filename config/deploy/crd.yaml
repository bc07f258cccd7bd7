apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cloudmigrations.ccmigrate.io
  labels:
    app.kubernetes.io/name: ccmigrate
spec:
  group: ccmigrate.io
  scope: Cluster
  names:
    kind: CloudMigration
    listKind: CloudMigrationList
    plural: cloudmigrations
    singular: cloudmigration
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Held, type: string, jsonPath: '.status.conditions[?(@.type=="Held")].status'}
        - {name: Switched, type: integer, jsonPath: .status.nodes.switched}
        - {name: Nodes, type: integer, jsonPath: .status.nodes.total}
        - {name: Mode, type: string, jsonPath: .spec.mode}
        - {name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Progressing")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Driver, type: string, priority: 1, jsonPath: .status.driver}
        - name: Message
          type: string
          priority: 1
          jsonPath: '.status.conditions[?(@.type=="Progressing")].message'
      schema:
        openAPIV3Schema:
          type: object
          description: >-
            Moves the cluster to an external cloud controller manager one step at a time, and takes
            no step while a route, node or operator is worse than before. There is one, named
            "cluster". `ccmigrate start` creates it, and `ccmigrate status` explains it.
          properties:
            apiVersion: {type: string, description: Always ccmigrate.io/v1alpha1.}
            kind: {type: string, description: Always CloudMigration.}
            metadata:
              type: object
              properties:
                name: {type: string, enum: [cluster]}
            spec:
              type: object
              default: {}
              description: What the administrator wants. Every field has a default.
              properties:
                driver:
                  type: string
                  enum: [OpenShift, Kubernetes]
                  description: How the cluster is switched. It is detected when left out.
                mode:
                  type: string
                  enum: [Auto, Step]
                  default: Auto
                  description: >-
                    Auto takes each step as soon as the gates are green. Step also waits until
                    allow.step names the step.
                paused:
                  type: boolean
                  default: false
                  description: Takes no further step. Nodes that are rebooting finish.
                abort:
                  type: boolean
                  default: false
                  description: >-
                    Rolls back where the driver can, and elsewhere freezes the cluster as it is.
                    Setting it to false again takes the migration up where it stopped.
                soak:
                  type: string
                  default: 6m
                  pattern: '^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$'
                  description: >-
                    The healthy time needed after the switch. A cloud controller manager rewrites
                    the addresses of every Node each 5 minutes, so keep it longer than that.
                settle:
                  type: string
                  default: 1m
                  pattern: '^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$'
                  description: >-
                    The healthy time needed before the switch, after each batch, and to leave a hold.
                deadline:
                  type: string
                  default: 30m
                  pattern: '^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$'
                  description: >-
                    How long the handover or one batch may take before the migration holds and names
                    what is stuck.
                batchSize:
                  x-kubernetes-int-or-string: true
                  default: 1
                  minimum: 1
                  pattern: '^([1-9][0-9]{0,3}|([1-9][0-9]?|100)%)$'
                  description: >-
                    How many nodes one step releases: a count, or a percentage of all nodes, and
                    never more than 500. Control-plane nodes always go last, one at a time.
                accept:
                  type: array
                  default: []
                  maxItems: 1000
                  items: {type: string, minLength: 1, maxLength: 1024, pattern: '^\S+$'}
                  description: >-
                    The ids of the blockers and differences that the administrator accepts, as a hold
                    shows them. An id also covers those that go on from it at a colon.
                allow:
                  type: object
                  required: [step]
                  description: The permission for one step, as `ccmigrate step` gives it.
                  properties:
                    step:
                      type: integer
                      format: int64
                      minimum: 0
                      description: >-
                        In Step mode, every step up to this one may be taken. The next is
                        status.passedStep plus 1.
                    node:
                      type: string
                      maxLength: 253
                      description: The batch of that step is this node alone.
                    force:
                      type: boolean
                      description: Releases that node despite a hold. It is recorded.
                    at:
                      type: string
                      format: date-time
                      description: When it was given. A change has every gate judged afresh.
                health:
                  type: object
                  default: {}
                  description: What is probed, and how often.
                  properties:
                    interval: {type: string, default: 1s, pattern: '^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$', description: Time between the probes of one route; at least 100ms.}
                    failureThreshold: {type: integer, default: 3, minimum: 1, maximum: 1000, description: Failures in a row that turn the gate red. One already stops releases.}
                    probes:
                      type: array
                      maxItems: 100
                      description: URLs that must stay healthy, beside the routes that are discovered.
                      items:
                        type: object
                        required: [url]
                        properties:
                          url: {type: string, maxLength: 2048, pattern: '^(https?|tcp)://[^/?#@\s]+([/?#]\S*)?$', description: 'https://, http:// or tcp://HOST:PORT, without credentials.'}
                          name: {type: string, maxLength: 253, description: For messages and metrics. The default is the URL without its query.}
                          caBundle: {type: string, maxLength: 65536, description: PEM certificates to trust beside the system's and the cluster's.}
                          insecureSkipVerify: {type: boolean, description: Do not check the server's certificate.}
                          status: {type: integer, minimum: 100, maximum: 599, description: 'The one healthy status. The default is any 2xx, after redirects.'}
                          bodyContains: {type: string, maxLength: 256, description: Text that the body must hold.}
                          timeout: {type: string, pattern: '^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$', description: 'For the whole request; 5s by default, 1m at most.'}
                    selector:
                      type: object
                      description: Chooses the Routes, Ingresses, HTTPRoutes and LoadBalancer Services to probe. The default is the label ccmigrate.io/probe=true; {} chooses all.
                      properties:
                        matchLabels: {type: object, additionalProperties: {type: string}, description: Labels that an object must have.}
                        matchExpressions:
                          type: array
                          description: Requirements that an object's labels must meet.
                          items:
                            type: object
                            required: [key, operator]
                            properties:
                              key: {type: string, description: The label.}
                              operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist], description: How the label relates to the values.}
                              values: {type: array, items: {type: string}, description: For In and NotIn.}
                    prometheus:
                      type: object
                      required: [url, query]
                      description: One more gate, healthy while the query returns at least one sample and none that is 0.
                      properties:
                        url: {type: string, maxLength: 2048, pattern: '^https?://[^/?#@\s]+(/[^?#\s]*)?$', description: 'The server, without /api/v1.'}
                        query: {type: string, minLength: 1, maxLength: 2048, description: PromQL.}
                        caBundle: {type: string, maxLength: 65536, description: PEM certificates to trust beside the system's and the cluster's.}
            status:
              type: object
              description: Where the migration stands. Nothing about it is kept in a process.
              properties:
                observedGeneration:
                  type: integer
                  format: int64
                  description: The generation of the spec that this status answers.
                phase:
                  type: string
                  enum: [Preflight, Baseline, Switch, Handover, Soak, Nodes, Completed, Aborted, RolledBack]
                  description: How far the migration has come. A hold keeps the phase.
                driver: {type: string, description: The driver in use.}
                updated:
                  type: string
                  format: date-time
                  description: When this status last changed. It is not written while nothing does.
                step: {type: integer, format: int64, description: The last step that was begun.}
                passedStep:
                  type: integer
                  format: int64
                  description: The last step that has passed its gate.
                waitingSince:
                  type: string
                  format: date-time
                  description: When the wait that spec.deadline limits began.
                stage:
                  type: integer
                  format: int64
                  description: Which of the driver's changes to the control plane is under way, from 0.
                batch:
                  type: array
                  items: {type: string}
                  description: The nodes of the step under way, recorded before any is released.
                forced:
                  type: string
                  description: The node of the batch that is still to be released despite a hold.
                finishing:
                  type: boolean
                  description: Every node has passed, and the cluster is being handed back.
                abortedIn:
                  type: string
                  enum: [Preflight, Baseline, Switch, Handover, Soak, Nodes, Completed, Aborted, RolledBack]
                  description: Where an aborted migration goes on when it is taken up again. Also set during a rollback.
                baselineTaken:
                  type: string
                  format: date-time
                  description: >-
                    When the baseline was recorded, in the ConfigMap kube-system/ccmigrate-baseline.
                pools:
                  type: array
                  description: The MachineConfigPools as they were before the switch.
                  items:
                    type: object
                    properties:
                      name: {type: string, description: The pool.}
                      configBefore:
                        type: string
                        description: No node is released until the pool's target has left this.
                managers:
                  type: object
                  description: What the Kubernetes driver found in the baseline.
                  properties:
                    hosts:
                      type: array
                      items: {type: string}
                      description: The nodes that run kube-controller-manager.
                    flags:
                      type: array
                      items: {type: string}
                      description: Those of its flags that the migration may change, for a rollback.
                    leaderMigration: {type: boolean, description: Leader Migration is used.}
                    inTreeVolumes: {type: boolean, description: A volume names an in-tree plugin.}
                    ccmBefore: {type: boolean, description: A CCM ran before the migration.}
                nodes:
                  type: object
                  description: How far the nodes have come.
                  properties:
                    total: {type: integer, format: int64, description: The nodes to switch.}
                    switched: {type: integer, format: int64, description: Those that are switched.}
                    updating: {type: integer, format: int64, description: Released and not done.}
                holds:
                  type: array
                  description: The first causes of the hold. Empty while it only waits for settle.
                  items:
                    type: object
                    properties:
                      id: {type: string, description: What accepts it. Left out when nothing does.}
                      message: {type: string, description: What is wrong.}
                      remedy: {type: string, description: 'The way out, other than accepting it.'}
                routes:
                  type: array
                  description: The first routes that are probed, and of the rest those that fail.
                  items:
                    type: object
                    properties:
                      name: {type: string, description: As in messages and metrics.}
                      url: {type: string, description: What is requested.}
                      healthy: {type: string, description: 'True, False, or Unknown before an answer.'}
                      cause: {type: string, description: Why it is not healthy.}
                      since: {type: string, format: date-time, description: When healthy changed.}
                accepted:
                  type: array
                  items: {type: string}
                  description: The ids of spec.accept that the history has recorded.
                history:
                  type: array
                  description: >-
                    What has happened, oldest first. When it is full, the most common kind of entry
                    loses its oldest.
                  items:
                    type: object
                    properties:
                      time: {type: string, format: date-time, description: When.}
                      kind:
                        type: string
                        description: >-
                          Phase, StepStarted, StepPassed, Forced, Accepted, Held, HoldEnded,
                          RouteFailed, RouteRecovered, RouteLeftOut, Paused, Resumed or Noticed.
                      subject: {type: string, description: 'The phase, step, node, id or route.'}
                      message: {type: string, description: For a person.}
                      by: {type: string, description: The field manager that asked for it.}
                historyDropped:
                  type: integer
                  format: int64
                  description: How many entries have made room for newer ones.
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  description: >-
                    Held is True while a gate is red, and names the cause and the way out.
                    Progressing says what the migration waits for. Completed is for `kubectl wait`.
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string, description: 'Held, Progressing or Completed.'}
                      status:
                        type: string
                        enum: ['True', 'False', Unknown]
                        description: Whether the condition applies.
                      reason: {type: string, description: 'Why, in one word.'}
                      message: {type: string, description: 'Why, for a person.'}
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
