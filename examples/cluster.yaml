# A cluster without Rancher. Fill in the three values of the credential.
apiVersion: v1
kind: Secret
metadata:
  name: azure
  namespace: default
stringData:
  azurecredentialConfig-subscriptionId: ""
  azurecredentialConfig-clientId: ""
  azurecredentialConfig-clientSecret: ""
---
apiVersion: aks.cattle.io/v1
kind: AKSClusterConfig
metadata:
  name: shop-us
  namespace: default
spec:
  azureCredentialSecret: default:azure
  resourceLocation: eastus
  resourceGroup: shop-us
  clusterName: shop-us
  dnsPrefix: shop-us
  kubernetesVersion: "1.35"
  nodePools:
    - name: system
      mode: System
      count: 2
      vmSize: Standard_D4ds_v5
      osType: Linux
      osDiskType: Managed
      osDiskSizeGB: 128
      maxPods: 110
