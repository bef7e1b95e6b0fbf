# AKSClusterConfig as Rancher's chart installs it: no required field, enum or
# default, nearly everything nullable, and every unknown field pruned.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: aksclusterconfigs.aks.cattle.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: aks.cattle.io
  scope: Namespaced
  names:
    kind: AKSClusterConfig
    plural: aksclusterconfigs
    singular: aksclusterconfig
    shortNames: [akscc]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                authBaseUrl: {type: string, nullable: true}
                authorizedIpRanges: {type: array, nullable: true, items: {type: string, nullable: true}}
                azureCredentialSecret: {type: string, nullable: true}
                baseUrl: {type: string, nullable: true}
                clusterName: {type: string, nullable: true}
                dnsPrefix: {type: string, nullable: true}
                dnsServiceIp: {type: string, nullable: true}
                dockerBridgeCidr: {type: string, nullable: true}
                httpApplicationRouting: {type: boolean, nullable: true}
                imported: {type: boolean}
                kubernetesVersion: {type: string, nullable: true}
                linuxAdminUsername: {type: string, nullable: true}
                loadBalancerSku: {type: string, nullable: true}
                logAnalyticsWorkspaceGroup: {type: string, nullable: true}
                logAnalyticsWorkspaceName: {type: string, nullable: true}
                managedIdentity: {type: boolean, nullable: true}
                monitoring: {type: boolean, nullable: true}
                networkPlugin: {type: string, nullable: true}
                networkPolicy: {type: string, nullable: true}
                nodeResourceGroup: {type: string, nullable: true}
                outboundType: {type: string, nullable: true}
                podCidr: {type: string, nullable: true}
                privateCluster: {type: boolean, nullable: true}
                privateDnsZone: {type: string, nullable: true}
                resourceGroup: {type: string, nullable: true}
                resourceLocation: {type: string, nullable: true}
                serviceCidr: {type: string, nullable: true}
                sshPublicKey: {type: string, nullable: true}
                subnet: {type: string, nullable: true}
                tags: {type: object, nullable: true, additionalProperties: {type: string, nullable: true}}
                userAssignedIdentity: {type: string, nullable: true}
                virtualNetwork: {type: string, nullable: true}
                virtualNetworkResourceGroup: {type: string, nullable: true}
                nodePools:
                  type: array
                  nullable: true
                  items:
                    type: object
                    properties:
                      availabilityZones: {type: array, nullable: true, items: {type: string, nullable: true}}
                      count: {type: integer, nullable: true}
                      enableAutoScaling: {type: boolean, nullable: true}
                      maxCount: {type: integer, nullable: true}
                      maxPods: {type: integer, nullable: true}
                      maxSurge: {type: string, nullable: true}
                      minCount: {type: integer, nullable: true}
                      mode: {type: string, nullable: true}
                      name: {type: string, nullable: true}
                      nodeLabels: {type: object, nullable: true, additionalProperties: {type: string, nullable: true}}
                      nodeTaints: {type: array, nullable: true, items: {type: string, nullable: true}}
                      orchestratorVersion: {type: string, nullable: true}
                      osDiskSizeGB: {type: integer, nullable: true}
                      osDiskType: {type: string, nullable: true}
                      osType: {type: string, nullable: true}
                      vmSize: {type: string, nullable: true}
                      vnetSubnetID: {type: string, nullable: true}
            status:
              type: object
              properties:
                failureMessage: {type: string, nullable: true}
                phase: {type: string, nullable: true}
                rbacEnabled: {type: boolean, nullable: true}
