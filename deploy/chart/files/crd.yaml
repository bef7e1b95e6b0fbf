# Generated from api/ by make generate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  name: aksclusterconfigs.aks.cattle.io
spec:
  group: aks.cattle.io
  names:
    kind: AKSClusterConfig
    listKind: AKSClusterConfigList
    plural: aksclusterconfigs
    shortNames:
    - akscc
    singular: aksclusterconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.message
      name: Step
      type: string
    - jsonPath: .status.failureMessage
      name: Failure
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          AKSClusterConfig describes one Azure Kubernetes Service cluster that aksflow
          creates or imports, and to which it applies each edit of the spec.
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
            description: |-
              The cluster as it should be. An edit of a field is applied to Azure. A field
              that is null, absent or "" is left as Azure has it.
            properties:
              authBaseUrl:
                description: 'Ignored: the credential''s environment chooses the login
                  endpoint.'
                nullable: true
                type: string
              authorizedIpRanges:
                description: |-
                  The addresses, ranges and service tags that may reach the API server. An edit
                  of the list replaces Azure's. An empty list opens the API server to everyone.
                items:
                  nullable: true
                  type: string
                nullable: true
                type: array
              azureCredentialSecret:
                description: The Secret that holds the Azure credential, as namespace:name.
                  Required.
                nullable: true
                type: string
              baseUrl:
                description: 'Ignored: the credential''s environment chooses the Azure
                  endpoint.'
                nullable: true
                type: string
              clusterName:
                description: The cluster's name in Azure. Required. Fixed.
                nullable: true
                type: string
              dnsPrefix:
                description: The first label of the API server's host name. Required
                  to create. Fixed.
                nullable: true
                type: string
              dnsServiceIp:
                description: The address of the cluster's DNS service, inside serviceCidr.
                  Fixed.
                nullable: true
                type: string
              dockerBridgeCidr:
                description: 'Ignored: AKS has no Docker bridge.'
                nullable: true
                type: string
              httpApplicationRouting:
                description: |-
                  Turn ingress routing on or off. The annotation aksflow.io/routing chooses
                  between the retired add-on of this name and its successor.
                nullable: true
                type: boolean
              imported:
                description: Manage a cluster that already exists. It is never created
                  or deleted.
                type: boolean
              kubernetesVersion:
                description: |-
                  The control plane's version, such as "1.33.5", or "1.33" for any patch of
                  it. It may be raised by several minor versions at once, and never lowered.
                  If unset, a new cluster gets Azure's default.
                nullable: true
                type: string
              linuxAdminUsername:
                description: The administrator account on the nodes. Used only with
                  sshPublicKey. Fixed.
                nullable: true
                type: string
              loadBalancerSku:
                description: standard (if unset), or basic on a cluster that has it
                  already. It changes only to standard.
                nullable: true
                type: string
              logAnalyticsWorkspaceGroup:
                description: The resource group of the monitoring workspace; resourceGroup
                  if unset.
                nullable: true
                type: string
              logAnalyticsWorkspaceName:
                description: |-
                  The Log Analytics workspace for monitoring; <resourceGroup>-<region> if
                  unset. It is created if missing and never deleted.
                nullable: true
                type: string
              managedIdentity:
                description: |-
                  New clusters always get a managed identity, so false has no effect.
                  True moves an older cluster off its service principal.
                nullable: true
                type: boolean
              monitoring:
                description: |-
                  Turn Container Insights on or off. Turning it on needs a managed identity,
                  and makes the data collection rule that sends the logs.
                nullable: true
                type: boolean
              networkPlugin:
                description: kubenet (if unset), azure or none. Only the move to overlay
                  changes it.
                nullable: true
                type: string
              networkPolicy:
                description: none, calico or cilium, or azure with the azure plugin.
                  Changing it replaces every node.
                nullable: true
                type: string
              nodePools:
                description: |-
                  The node pools. A pool that is dropped from here is drained and deleted, after an
                  approval if aksflow did not add it; pools that were never listed are kept. Creating needs one in System mode.
                items:
                  description: NodePool is a group of identical nodes.
                  nullable: true
                  properties:
                    availabilityZones:
                      description: The zones to spread the nodes over, such as "1".
                        Changing them needs a rotation.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                    count:
                      description: |-
                        The number of nodes: 0 to 1000, at least 1 in a System pool. With
                        autoscaling it is only the size at creation.
                      format: int64
                      nullable: true
                      type: integer
                    enableAutoScaling:
                      description: Let the cluster autoscaler size the pool between
                        minCount and maxCount.
                      nullable: true
                      type: boolean
                    maxCount:
                      description: The most nodes, with autoscaling.
                      format: int64
                      nullable: true
                      type: integer
                    maxPods:
                      description: The most pods on one node, 10 to 250. Changing
                        it needs a rotation.
                      format: int64
                      nullable: true
                      type: integer
                    maxSurge:
                      description: 'How many extra nodes an upgrade may add: a number
                        or a percentage.'
                      nullable: true
                      type: string
                    minCount:
                      description: The fewest nodes, with autoscaling.
                      format: int64
                      nullable: true
                      type: integer
                    mode:
                      description: System, User (if unset) or Gateway. A cluster always
                        needs one System pool.
                      nullable: true
                      type: string
                    name:
                      description: |-
                        Up to 12 lower-case letters and digits, starting with a letter. A new name
                        is a new pool.
                      nullable: true
                      type: string
                    nodeLabels:
                      additionalProperties:
                        nullable: true
                        type: string
                      description: |-
                        Kubernetes labels on the nodes. A label that is dropped from here is
                        removed, also when the whole field is; labels that were never listed are kept.
                      nullable: true
                      type: object
                    nodeTaints:
                      description: |-
                        Taints on the nodes, as key=value:Effect. A taint that is dropped from here
                        is removed; taints that were never listed are kept.
                      items:
                        nullable: true
                        type: string
                      nullable: true
                      type: array
                    orchestratorVersion:
                      description: |-
                        The nodes' Kubernetes version: never above the control plane's, and at most
                        three minor versions below it. If unset, a new pool gets the control plane's.
                      nullable: true
                      type: string
                    osDiskSizeGB:
                      description: The size of each node's OS disk; 0 lets Azure choose.
                        Changing it needs a rotation.
                      format: int64
                      nullable: true
                      type: integer
                    osDiskType:
                      description: Managed or Ephemeral. Changing it needs a rotation.
                      nullable: true
                      type: string
                    osType:
                      description: Linux (if unset), or Windows in a cluster that
                        was set up for it in Azure. Fixed.
                      nullable: true
                      type: string
                    vmSize:
                      description: The VM size, such as Standard_DS2_v2. Required
                        for a new pool. Changing it needs a rotation.
                      nullable: true
                      type: string
                    vnetSubnetID:
                      description: The resource ID of the pool's subnet; the cluster's
                        subnet if unset. Fixed.
                      nullable: true
                      type: string
                  type: object
                nullable: true
                type: array
              nodeResourceGroup:
                description: |-
                  The resource group for the nodes; MC_<group>_<name>_<region> if unset, cut to
                  80 characters that end in a hash. It must not exist yet. Fixed.
                nullable: true
                type: string
              outboundType:
                description: |-
                  loadBalancer (if unset), userDefinedRouting, managedNATGateway,
                  userAssignedNATGateway or none. User-defined routing needs a subnet.
                  Changing it changes the cluster's outbound address.
                nullable: true
                type: string
              podCidr:
                description: The range for pod addresses, with kubenet or overlay.
                  With overlay it can grow, which is an Azure preview.
                nullable: true
                type: string
              privateCluster:
                description: Give the API server a private address only. It changes
                  only with API server VNet integration.
                nullable: true
                type: boolean
              privateDnsZone:
                description: system, none or the resource ID of a private DNS zone,
                  for a private cluster. It changes only to none.
                nullable: true
                type: string
              resourceGroup:
                description: The resource group. It is created if missing and never
                  deleted. Required. Fixed.
                nullable: true
                type: string
              resourceLocation:
                description: The Azure region, such as eastus. Required. Fixed.
                nullable: true
                type: string
              serviceCidr:
                description: The range for Service addresses. Fixed.
                nullable: true
                type: string
              sshPublicKey:
                description: The administrator's SSH public key. Changing it is an
                  Azure preview.
                nullable: true
                type: string
              subnet:
                description: The subnet of virtualNetwork for pools that name none
                  of their own. Required with it. Fixed.
                nullable: true
                type: string
              tags:
                additionalProperties:
                  nullable: true
                  type: string
                description: |-
                  Azure tags on the cluster. A tag that is dropped from here is removed;
                  tags that were never listed are kept.
                nullable: true
                type: object
              userAssignedIdentity:
                description: |-
                  The resource ID of an identity for the cluster to use in place of one that
                  Azure assigns. It can be replaced by another.
                nullable: true
                type: string
              virtualNetwork:
                description: An existing virtual network for the nodes. If unset,
                  Azure makes one. Fixed.
                nullable: true
                type: string
              virtualNetworkResourceGroup:
                description: The resource group of virtualNetwork; resourceGroup if
                  unset. Fixed.
                nullable: true
                type: string
            type: object
          status:
            description: What aksflow is doing about the spec.
            properties:
              conditions:
                description: Ready, Reconciling, Stalled and Drifted.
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
              failureMessage:
                description: Why the last run failed and what to do about it. Empty
                  if it did not.
                nullable: true
                type: string
              held:
                description: The steps that wait for an approval or a maintenance
                  window, and their hash.
                properties:
                  hash:
                    description: The value for the annotation aksflow.io/approve that
                      lets these steps start.
                    type: string
                  steps:
                    description: The steps, in order.
                    items:
                      description: HeldStep is one step, as people are shown it.
                      properties:
                        action:
                          description: What it does, in words.
                          type: string
                        changes:
                          description: The old and new values. Long ones are cut.
                          items:
                            description: Change is a field's old and new value. An
                              empty value is an absent one.
                            properties:
                              field:
                                description: The field's name.
                                type: string
                              from:
                                description: What Azure has.
                                type: string
                              to:
                                description: What the step writes.
                                type: string
                            type: object
                          type: array
                        id:
                          description: |-
                            What approves this step alone, as steps=ID in the annotation aksflow.io/approve.
                            A step that only waits for another has none.
                          type: string
                        kind:
                          description: The kind of step, such as UpgradePool.
                          type: string
                        needs:
                          description: The IDs of the held steps that must run before
                            it.
                          items:
                            type: string
                          type: array
                        risk:
                          description: The worst that it does to running workloads.
                          type: string
                      type: object
                    type: array
                type: object
              message:
                description: The current step, or what the update is waiting for.
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              phase:
                description: |-
                  Empty until Azure accepts a new cluster, then creating or importing. After
                  that, updating while an edit has yet to reach Azure, and otherwise active.
                nullable: true
                type: string
              rbacEnabled:
                description: Whether the cluster has Kubernetes RBAC turned on.
                nullable: true
                type: boolean
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
