# Generated from api/ by make generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  name: rollouts.aksflow.io
spec:
  group: aksflow.io
  names:
    kind: Rollout
    listKind: RolloutList
    plural: rollouts
    shortNames:
    - aksro
    singular: rollout
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.done
      name: Done
      type: integer
    - jsonPath: .status.partial
      name: Partial
      priority: 1
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .status.skipped
      name: Skipped
      type: integer
    - jsonPath: .status.total
      name: Total
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Rollout takes one change through the clusters of its namespace,
          in stages that halt on failure.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: RolloutSpec says what is to change, where, and in which order.
            properties:
              change:
                description: Change is made to every member.
                minProperties: 1
                properties:
                  addPools:
                    items:
                      description: NodePool is a group of identical nodes.
                      properties:
                        availabilityZones:
                          description: The zones to spread the nodes over, such as
                            "1". Changing them needs a rotation.
                          items:
                            type: string
                          type: array
                        count:
                          description: |-
                            The number of nodes: 0 to 1000, at least 1 in a System pool. With
                            autoscaling it is only the size at creation.
                          format: int64
                          type: integer
                        enableAutoScaling:
                          description: Let the cluster autoscaler size the pool between
                            minCount and maxCount.
                          type: boolean
                        maxCount:
                          description: The most nodes, with autoscaling.
                          format: int64
                          type: integer
                        maxPods:
                          description: The most pods on one node, 10 to 250. Changing
                            it needs a rotation.
                          format: int64
                          type: integer
                        maxSurge:
                          description: 'How many extra nodes an upgrade may add: a
                            number or a percentage.'
                          type: string
                        minCount:
                          description: The fewest nodes, with autoscaling.
                          format: int64
                          type: integer
                        mode:
                          description: System, User (if unset) or Gateway. A cluster
                            always needs one System pool.
                          type: string
                        name:
                          description: |-
                            Up to 12 lower-case letters and digits, starting with a letter. A new name
                            is a new pool.
                          type: string
                        nodeLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            Kubernetes labels on the nodes. A label that is dropped from here is
                            removed, also when the whole field is; labels that were never listed are kept.
                          type: object
                        nodeTaints:
                          description: |-
                            Taints on the nodes, as key=value:Effect. A taint that is dropped from here
                            is removed; taints that were never listed are kept.
                          items:
                            type: string
                          type: array
                        orchestratorVersion:
                          description: |-
                            The nodes' Kubernetes version: never above the control plane's, and at most
                            three minor versions below it. If unset, a new pool gets the control plane's.
                          type: string
                        osDiskSizeGB:
                          description: The size of each node's OS disk; 0 lets Azure
                            choose. Changing it needs a rotation.
                          format: int64
                          type: integer
                        osDiskType:
                          description: Managed or Ephemeral. Changing it needs a rotation.
                          type: string
                        osType:
                          description: Linux (if unset), or Windows in a cluster that
                            was set up for it in Azure. Fixed.
                          type: string
                        vmSize:
                          description: The VM size, such as Standard_DS2_v2. Required
                            for a new pool. Changing it needs a rotation.
                          type: string
                        vnetSubnetID:
                          description: The resource ID of the pool's subnet; the cluster's
                            subnet if unset. Fixed.
                          type: string
                      type: object
                    type: array
                  controlPlaneOnly:
                    description: ControlPlaneOnly keeps that version from the pools.
                    type: boolean
                  dropSettings:
                    description: DropSettings takes names such as cluster.sku out
                      of that annotation, which leaves them to Azure.
                    items:
                      type: string
                    type: array
                  fields:
                    additionalProperties:
                      type: string
                    description: |-
                      Fields gives a value to any field of the spec, by a path such as nodePools.work.maxCount or
                      nodePools.*.nodeLabels.tier. Each value is text, and a list has commas between its items.
                    type: object
                  held:
                    description: Held edits nothing, and so stands alone. It approves
                      the steps that each member holds when the rollout begins.
                    type: boolean
                  ipRanges:
                    description: IPRangeChange adds authorized IP ranges and removes
                      some.
                    properties:
                      add:
                        items:
                          type: string
                        type: array
                      remove:
                        items:
                          type: string
                        type: array
                    type: object
                  kubernetesVersion:
                    description: |-
                      KubernetesVersion raises the control plane and every pool. It lowers nothing. Besides a version, it takes patch
                      (the newest of the same minor version), stable (the minor version before the newest) and latest.
                    pattern: ^([0-9]+\.[0-9]+(\.[0-9]+)?|patch|stable|latest)$
                    type: string
                  nodeImage:
                    description: NodeImage brings every pool to the latest image.
                    enum:
                    - latest
                    type: string
                  policies:
                    additionalProperties:
                      nullable: true
                      type: string
                    description: Policies are set, by their names without aksflow.io/.
                      One that is null is removed, like those in removePolicies.
                    type: object
                  pools:
                    items:
                      description: PoolChange gives new values to the listed pools
                        that match.
                      properties:
                        match:
                          description: PoolMatch chooses pools. An empty one chooses
                            all that the spec lists.
                          properties:
                            name:
                              type: string
                            vmSize:
                              type: string
                          type: object
                        set:
                          description: PoolValues are what a pool is to have.
                          minProperties: 1
                          properties:
                            count:
                              format: int64
                              minimum: 0
                              type: integer
                            kubernetesVersion:
                              description: KubernetesVersion raises these pools, and
                                neither the control plane nor any other.
                              pattern: ^([0-9]+\.[0-9]+(\.[0-9]+)?|patch|stable|latest)$
                              type: string
                            nodeImage:
                              description: NodeImage brings these pools to the latest
                                image.
                              enum:
                              - latest
                              type: string
                            vmSize:
                              type: string
                          type: object
                      required:
                      - match
                      - set
                      type: object
                    type: array
                  removeFields:
                    description: RemoveFields removes labels and taints, and leaves
                      any other field to Azure.
                    items:
                      description: |-
                        Field is a path into the spec or the settings, such as nodePools.work.count, tags.owner or settings.sku.tier.
                        A field's value is kept as JSON text, and "" stands for none.
                      type: string
                    type: array
                  removePolicies:
                    items:
                      type: string
                    type: array
                  removePools:
                    items:
                      type: string
                    type: array
                  removeTags:
                    items:
                      type: string
                    type: array
                  settings:
                    description: Settings is laid over each cluster's settings annotation.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  tags:
                    additionalProperties:
                      nullable: true
                      type: string
                    description: Tags are set. One that is null is removed, but kubectl
                      apply drops a null, so use removeTags there.
                    type: object
                type: object
                x-kubernetes-validations:
                - message: controlPlaneOnly needs a kubernetesVersion
                  rule: '!has(self.controlPlaneOnly) || has(self.kubernetesVersion)'
              selector:
                description: Selector limits the rollout to clusters with these labels,
                  on the config or in Rancher.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              stages:
                description: Stages run one after another. A cluster belongs to the
                  first that selects it.
                items:
                  description: Stage is a group of clusters, with the gates before
                    and after it.
                  properties:
                    approval:
                      description: Approval has the stage wait for a person before
                        it begins.
                      type: boolean
                    healthQuery:
                      description: HealthQuery is a Prometheus query that must return
                        values, and no zero, throughout the soak.
                      maxLength: 2000
                      type: string
                    maxFailures:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        MaxFailures is how many members may fail without halting the rollout, as a number or a
                        percentage that is rounded down. The default is 0.
                      pattern: ^(100|[1-9]?[0-9])%$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: it must not be negative
                        rule: type(self) == string || self >= 0
                    maxParallel:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        MaxParallel is how many members may update at once, as a number or a percentage that is rounded up.
                        The default is 25%.
                      pattern: ^(100|[1-9][0-9]?)%$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: it must be at least 1
                        rule: type(self) == string || self >= 1
                    name:
                      maxLength: 63
                      pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
                      type: string
                    selector:
                      description: Selector chooses the members. Without one, the
                        stage has every cluster that is left.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    soak:
                      description: Soak is how long the members must stay healthy
                        after the last of them is done, such as 24h.
                      pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                      type: string
                    untried:
                      description: |-
                        Untried says what happens if a member would get a version or a node image that no earlier stage runs.
                        By default the stage waits for an approval.
                      enum:
                      - approve
                      - allow
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 20
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: each stage needs a name of its own
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              standard:
                description: |-
                  Standard is set on a rollout that a Standard has started. A later one catches up with the clusters that it leaves
                  behind, so it skips a member that cannot be changed. A stage in which nothing has changed has no soak.
                properties:
                  clusters:
                    description: Clusters names the only configs that the stages may
                      select.
                    items:
                      type: string
                    maxItems: 10000
                    type: array
                  exemptions:
                    description: Exemptions are those that have kept a cluster out
                      of it.
                    items:
                      description: Exemption frees one cluster of a Standard.
                      properties:
                        cluster:
                          description: Cluster is the name of its config, or its name
                            in Azure.
                          maxLength: 253
                          minLength: 1
                          type: string
                        reason:
                          maxLength: 200
                          minLength: 1
                          type: string
                        until:
                          description: Until is its last day, in UTC, such as 2027-03-31.
                          maxLength: 10
                          pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}$
                          type: string
                      required:
                      - cluster
                      - reason
                      - until
                      type: object
                    maxItems: 100
                    type: array
                  goals:
                    description: Goals lists the versions and node images that they
                      lack, and a digest for all else that is required.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  name:
                    type: string
                  requested:
                    description: Requested says that a person has started it, and
                      not the schedule.
                    type: boolean
                  shortened:
                    description: Shortened says that it lacks some of the Standard's
                      stages, whose clusters a later rollout may take.
                    type: boolean
                required:
                - clusters
                - name
                type: object
              undo:
                description: |-
                  Undo names a rollout whose edits are to be taken back.
                  Each stage then has the members of that rollout's stage of the same name.
                minLength: 1
                type: string
            required:
            - stages
            type: object
            x-kubernetes-validations:
            - message: a rollout cannot be edited. Abort it, and start another
              rule: self == oldSelf
            - message: give either change or undo
              rule: has(self.change) != has(self.undo)
          status:
            description: RolloutStatus is all that aksflow remembers of a rollout,
              apart from each member's edit.
            properties:
              approver:
                type: string
              asks:
                description: Asks names the stage whose approval is all that the rollout
                  waits for.
                type: string
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              done:
                type: integer
              ended:
                description: Ended is when the rollout completed or was aborted.
                format: date-time
                type: string
              failed:
                type: integer
              heldPlans:
                description: |-
                  HeldPlans has the hash of the steps that each member held at the start, with spaces between, if the change is
                  to approve those. Approver is then the rollout's author.
                type: string
              leftOut:
                description: LeftOut counts the clusters that matched the rollout's
                  selector at the start, and no stage's.
                type: integer
              memberUIDs:
                description: |-
                  MemberUIDs has the first 8 characters of each member's UID, with spaces between.
                  A config that takes a member's name later is no member.
                type: string
              message:
                type: string
              observedGeneration:
                format: int64
                type: integer
              partial:
                description: Partial counts the members that have only a part of the
                  change.
                type: integer
              phase:
                description: Phase says how a rollout stands.
                type: string
              skipped:
                type: integer
              stages:
                items:
                  description: StageStatus has each member of a stage in one of its
                    five lists, by the name of its config.
                  properties:
                    accepted:
                      items:
                        type: string
                      type: array
                    approval:
                      description: Approval keeps who approved the stage, since the
                        annotations name only the last approver of any stage.
                      properties:
                        by:
                          type: string
                        reason:
                          type: string
                      type: object
                    asked:
                      description: Asked is when a Standard's rollout began to wait
                        for the stage's approval.
                      format: date-time
                      type: string
                    began:
                      format: date-time
                      type: string
                    changed:
                      description: Changed says that some member of a Standard's rollout
                        did not have the change already.
                      type: boolean
                    done:
                      items:
                        type: string
                      type: array
                    healthySince:
                      description: HealthySince is when the soak began.
                      format: date-time
                      type: string
                    members:
                      description: Members are those that are awaited, updating or
                        failed.
                      items:
                        description: Member is a cluster that the rollout has taken
                          up, and is not done with.
                        properties:
                          clusterName:
                            description: ClusterName is the name in Azure.
                            type: string
                          failed:
                            description: Failed stays true through a retry, until
                              the member is done.
                            type: boolean
                          name:
                            type: string
                          reason:
                            type: string
                          retry:
                            description: Retry is the mark of the last retry that
                              was handled.
                            type: string
                          since:
                            description: Since is when a Standard's rollout began
                              to wait for it.
                            format: date-time
                            type: string
                          state:
                            description: MemberState says what a member is doing.
                            type: string
                        required:
                        - name
                        - state
                        type: object
                      type: array
                    name:
                      type: string
                    partial:
                      description: |-
                        Partial lists those that have all of the change that they can get now, which is not all of it.
                        PartialAs says what the first of them lack.
                      items:
                        type: string
                      type: array
                    partialAs:
                      items:
                        description: Member is a cluster that the rollout has taken
                          up, and is not done with.
                        properties:
                          clusterName:
                            description: ClusterName is the name in Azure.
                            type: string
                          failed:
                            description: Failed stays true through a retry, until
                              the member is done.
                            type: boolean
                          name:
                            type: string
                          reason:
                            type: string
                          retry:
                            description: Retry is the mark of the last retry that
                              was handled.
                            type: string
                          since:
                            description: Since is when a Standard's rollout began
                              to wait for it.
                            format: date-time
                            type: string
                          state:
                            description: MemberState says what a member is doing.
                            type: string
                        required:
                        - name
                        - state
                        type: object
                      type: array
                    passed:
                      description: Passed is when the gates after the stage opened.
                      format: date-time
                      type: string
                    pending:
                      items:
                        type: string
                      type: array
                    question:
                      description: Question is why the stage waits for a further approval,
                        and Accepted what such approvals were about.
                      properties:
                        about:
                          description: About lists what an approval accepts.
                          items:
                            type: string
                          type: array
                        earlier:
                          description: Earlier lists the stage's approvals from before
                            the question, which do not answer it.
                          items:
                            type: string
                          type: array
                        why:
                          type: string
                      required:
                      - about
                      - why
                      type: object
                    runs:
                      description: Runs lists the versions and node images that its
                        members run, if the change is about those.
                      items:
                        type: string
                      type: array
                    skipped:
                      items:
                        type: string
                      type: array
                    skippedAs:
                      description: SkippedAs has skipped members as they last were,
                        if they were awaited, updating or failed.
                      items:
                        description: Member is a cluster that the rollout has taken
                          up, and is not done with.
                        properties:
                          clusterName:
                            description: ClusterName is the name in Azure.
                            type: string
                          failed:
                            description: Failed stays true through a retry, until
                              the member is done.
                            type: boolean
                          name:
                            type: string
                          reason:
                            type: string
                          retry:
                            description: Retry is the mark of the last retry that
                              was handled.
                            type: string
                          since:
                            description: Since is when a Standard's rollout began
                              to wait for it.
                            format: date-time
                            type: string
                          state:
                            description: MemberState says what a member is doing.
                            type: string
                        required:
                        - name
                        - state
                        type: object
                      type: array
                    soakPauses:
                      description: SoakPauses are the times that do not count towards
                        the soak.
                      items:
                        description: SoakPause is the time for which one cause has
                          kept a soak from counting.
                        properties:
                          cause:
                            description: Cause is the power schedule of the members
                              that were stopped, or the health query.
                            type: string
                          for:
                            description: For is the sum of the pauses that have ended.
                            type: string
                          member:
                            type: string
                          since:
                            description: Since is set while it lasts, and Member then
                              names one of those members.
                            format: date-time
                            type: string
                        required:
                        - cause
                        type: object
                      type: array
                  required:
                  - name
                  type: object
                type: array
              started:
                description: Started is when the members were fixed.
                format: date-time
                type: string
              total:
                type: integer
              undoes:
                description: Undoes is the UID of the rollout that this one takes
                  back.
                type: string
              undoneBy:
                description: UndoneBy names the last rollout that was started to take
                  this one back.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  name: standards.aksflow.io
spec:
  group: aksflow.io
  names:
    kind: Standard
    listKind: StandardList
    plural: standards
    shortNames:
    - aksstd
    singular: standard
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.met
      name: Met
      type: integer
    - jsonPath: .status.unmet
      name: Unmet
      type: integer
    - jsonPath: .status.pending
      name: Pending
      type: integer
    - jsonPath: .status.exempt
      name: Exempt
      type: integer
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Standard says what the clusters of its namespace must have. It reports those that lack it, and on a schedule it
          starts Rollouts for them.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: StandardSpec says what is required of which clusters, and
              when they may be changed for it.
            properties:
              exemptions:
                description: Exemptions leave clusters alone for a time.
                items:
                  description: Exemption frees one cluster of a Standard.
                  properties:
                    cluster:
                      description: Cluster is the name of its config, or its name
                        in Azure.
                      maxLength: 253
                      minLength: 1
                      type: string
                    reason:
                      maxLength: 200
                      minLength: 1
                      type: string
                    until:
                      description: Until is its last day, in UTC, such as 2027-03-31.
                      maxLength: 10
                      pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}$
                      type: string
                  required:
                  - cluster
                  - reason
                  - until
                  type: object
                maxItems: 100
                type: array
              require:
                description: Require is a Rollout's change. A version in it is the
                  lowest that is allowed.
                minProperties: 1
                properties:
                  addPools:
                    items:
                      description: NodePool is a group of identical nodes.
                      properties:
                        availabilityZones:
                          description: The zones to spread the nodes over, such as
                            "1". Changing them needs a rotation.
                          items:
                            type: string
                          type: array
                        count:
                          description: |-
                            The number of nodes: 0 to 1000, at least 1 in a System pool. With
                            autoscaling it is only the size at creation.
                          format: int64
                          type: integer
                        enableAutoScaling:
                          description: Let the cluster autoscaler size the pool between
                            minCount and maxCount.
                          type: boolean
                        maxCount:
                          description: The most nodes, with autoscaling.
                          format: int64
                          type: integer
                        maxPods:
                          description: The most pods on one node, 10 to 250. Changing
                            it needs a rotation.
                          format: int64
                          type: integer
                        maxSurge:
                          description: 'How many extra nodes an upgrade may add: a
                            number or a percentage.'
                          type: string
                        minCount:
                          description: The fewest nodes, with autoscaling.
                          format: int64
                          type: integer
                        mode:
                          description: System, User (if unset) or Gateway. A cluster
                            always needs one System pool.
                          type: string
                        name:
                          description: |-
                            Up to 12 lower-case letters and digits, starting with a letter. A new name
                            is a new pool.
                          type: string
                        nodeLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            Kubernetes labels on the nodes. A label that is dropped from here is
                            removed, also when the whole field is; labels that were never listed are kept.
                          type: object
                        nodeTaints:
                          description: |-
                            Taints on the nodes, as key=value:Effect. A taint that is dropped from here
                            is removed; taints that were never listed are kept.
                          items:
                            type: string
                          type: array
                        orchestratorVersion:
                          description: |-
                            The nodes' Kubernetes version: never above the control plane's, and at most
                            three minor versions below it. If unset, a new pool gets the control plane's.
                          type: string
                        osDiskSizeGB:
                          description: The size of each node's OS disk; 0 lets Azure
                            choose. Changing it needs a rotation.
                          format: int64
                          type: integer
                        osDiskType:
                          description: Managed or Ephemeral. Changing it needs a rotation.
                          type: string
                        osType:
                          description: Linux (if unset), or Windows in a cluster that
                            was set up for it in Azure. Fixed.
                          type: string
                        vmSize:
                          description: The VM size, such as Standard_DS2_v2. Required
                            for a new pool. Changing it needs a rotation.
                          type: string
                        vnetSubnetID:
                          description: The resource ID of the pool's subnet; the cluster's
                            subnet if unset. Fixed.
                          type: string
                      type: object
                    type: array
                  controlPlaneOnly:
                    description: ControlPlaneOnly keeps that version from the pools.
                    type: boolean
                  dropSettings:
                    description: DropSettings takes names such as cluster.sku out
                      of that annotation, which leaves them to Azure.
                    items:
                      type: string
                    type: array
                  fields:
                    additionalProperties:
                      type: string
                    description: |-
                      Fields gives a value to any field of the spec, by a path such as nodePools.work.maxCount or
                      nodePools.*.nodeLabels.tier. Each value is text, and a list has commas between its items.
                    type: object
                  held:
                    description: Held edits nothing, and so stands alone. It approves
                      the steps that each member holds when the rollout begins.
                    type: boolean
                  ipRanges:
                    description: IPRangeChange adds authorized IP ranges and removes
                      some.
                    properties:
                      add:
                        items:
                          type: string
                        type: array
                      remove:
                        items:
                          type: string
                        type: array
                    type: object
                  kubernetesVersion:
                    description: |-
                      KubernetesVersion raises the control plane and every pool. It lowers nothing. Besides a version, it takes patch
                      (the newest of the same minor version), stable (the minor version before the newest) and latest.
                    pattern: ^([0-9]+\.[0-9]+(\.[0-9]+)?|patch|stable|latest)$
                    type: string
                  nodeImage:
                    description: NodeImage brings every pool to the latest image.
                    enum:
                    - latest
                    type: string
                  policies:
                    additionalProperties:
                      nullable: true
                      type: string
                    description: Policies are set, by their names without aksflow.io/.
                      One that is null is removed, like those in removePolicies.
                    type: object
                  pools:
                    items:
                      description: PoolChange gives new values to the listed pools
                        that match.
                      properties:
                        match:
                          description: PoolMatch chooses pools. An empty one chooses
                            all that the spec lists.
                          properties:
                            name:
                              type: string
                            vmSize:
                              type: string
                          type: object
                        set:
                          description: PoolValues are what a pool is to have.
                          minProperties: 1
                          properties:
                            count:
                              format: int64
                              minimum: 0
                              type: integer
                            kubernetesVersion:
                              description: KubernetesVersion raises these pools, and
                                neither the control plane nor any other.
                              pattern: ^([0-9]+\.[0-9]+(\.[0-9]+)?|patch|stable|latest)$
                              type: string
                            nodeImage:
                              description: NodeImage brings these pools to the latest
                                image.
                              enum:
                              - latest
                              type: string
                            vmSize:
                              type: string
                          type: object
                      required:
                      - match
                      - set
                      type: object
                    type: array
                  removeFields:
                    description: RemoveFields removes labels and taints, and leaves
                      any other field to Azure.
                    items:
                      description: |-
                        Field is a path into the spec or the settings, such as nodePools.work.count, tags.owner or settings.sku.tier.
                        A field's value is kept as JSON text, and "" stands for none.
                      type: string
                    type: array
                  removePolicies:
                    items:
                      type: string
                    type: array
                  removePools:
                    items:
                      type: string
                    type: array
                  removeTags:
                    items:
                      type: string
                    type: array
                  settings:
                    description: Settings is laid over each cluster's settings annotation.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  tags:
                    additionalProperties:
                      nullable: true
                      type: string
                    description: Tags are set. One that is null is removed, but kubectl
                      apply drops a null, so use removeTags there.
                    type: object
                type: object
                x-kubernetes-validations:
                - message: controlPlaneOnly needs a kubernetesVersion
                  rule: '!has(self.controlPlaneOnly) || has(self.kubernetesVersion)'
              schedule:
                description: |-
                  Schedule is a window in which a rollout may begin, such as "Tue 06:00-18:00 Europe/Berlin", or always.
                  Without it, the Standard only reports.
                maxLength: 200
                type: string
              selector:
                description: Selector limits the Standard to clusters with these labels,
                  on the config or in Rancher.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              stages:
                description: Stages are those of its rollouts. Without any, one stage
                  has all clusters.
                items:
                  description: Stage is a group of clusters, with the gates before
                    and after it.
                  properties:
                    approval:
                      description: Approval has the stage wait for a person before
                        it begins.
                      type: boolean
                    healthQuery:
                      description: HealthQuery is a Prometheus query that must return
                        values, and no zero, throughout the soak.
                      maxLength: 2000
                      type: string
                    maxFailures:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        MaxFailures is how many members may fail without halting the rollout, as a number or a
                        percentage that is rounded down. The default is 0.
                      pattern: ^(100|[1-9]?[0-9])%$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: it must not be negative
                        rule: type(self) == string || self >= 0
                    maxParallel:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        MaxParallel is how many members may update at once, as a number or a percentage that is rounded up.
                        The default is 25%.
                      pattern: ^(100|[1-9][0-9]?)%$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: it must be at least 1
                        rule: type(self) == string || self >= 1
                    name:
                      maxLength: 63
                      pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
                      type: string
                    selector:
                      description: Selector chooses the members. Without one, the
                        stage has every cluster that is left.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    soak:
                      description: Soak is how long the members must stay healthy
                        after the last of them is done, such as 24h.
                      pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                      type: string
                    untried:
                      description: |-
                        Untried says what happens if a member would get a version or a node image that no earlier stage runs.
                        By default the stage waits for an approval.
                      enum:
                      - approve
                      - allow
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-validations:
                - message: each stage needs a name of its own
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              suspend:
                description: Suspend lets the schedule start no rollout. One that
                  is open goes on.
                type: boolean
            required:
            - require
            type: object
          status:
            description: StandardStatus is how each cluster stood when Azure was last
              read.
            properties:
              clusters:
                description: Clusters has the first 100 that do not meet it.
                items:
                  description: ClusterVerdict is the verdict on one cluster.
                  properties:
                    clusterName:
                      description: ClusterName is the name in Azure.
                      type: string
                    name:
                      type: string
                    obstacle:
                      type: string
                    since:
                      description: Since is when it was first seen not to meet the
                        Standard.
                      format: date-time
                      type: string
                    state:
                      description: Standing says how a cluster stands towards a Standard.
                      type: string
                    why:
                      description: Why says what the cluster lacks, and Obstacle why
                        the schedule starts no rollout for it.
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              exempt:
                type: integer
              groups:
                description: Groups has every cluster. aksflow standard status prints
                  them.
                items:
                  description: VerdictGroup is the clusters with one verdict.
                  properties:
                    goals:
                      description: Goals are as in [Origin].
                      items:
                        type: string
                      type: array
                    ids:
                      description: IDs has 8 characters for each cluster, made from
                        its config's UID. Names would not fit at 10,000 clusters.
                      type: string
                    obstacle:
                      type: string
                    since:
                      description: Since is when it was first seen not to meet the
                        Standard.
                      format: date-time
                      type: string
                    state:
                      description: Standing says how a cluster stands towards a Standard.
                      type: string
                    why:
                      description: Why says what the cluster lacks, and Obstacle why
                        the schedule starts no rollout for it.
                      type: string
                  required:
                  - ids
                  - state
                  type: object
                type: array
              judged:
                description: Judged is a digest of the requirement that the groups
                  are about.
                type: string
              message:
                type: string
              met:
                type: integer
              news:
                description: News is what people were last told.
                properties:
                  message:
                    type: string
                  time:
                    format: date-time
                    type: string
                required:
                - message
                - time
                type: object
              observedGeneration:
                format: int64
                type: integer
              pending:
                type: integer
              rollouts:
                description: Rollouts has the last ones, the oldest first.
                items:
                  description: StandardRollout is a rollout that a Standard has started.
                  properties:
                    goals:
                      description: Goals are kept while it is open. After a stop,
                        they are kept until a person starts another.
                      items:
                        type: string
                      type: array
                    name:
                      type: string
                    phase:
                      description: Phase says how a rollout stands.
                      type: string
                    requested:
                      type: boolean
                    stopped:
                      description: Stopped says that somebody has aborted, undone
                        or deleted it.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              total:
                type: integer
              unknown:
                type: integer
              unmet:
                description: Unmet includes those that are conflicting or contested.
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have 56 characters
          rule: size(self.metadata.name) <= 56
    served: true
    storage: true
    subresources:
      status: {}
