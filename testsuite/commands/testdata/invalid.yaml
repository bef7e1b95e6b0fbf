apiVersion: aks.cattle.io/v1
kind: AKSClusterConfig
metadata:
  name: c-7k2mq
  annotations:
    aksflow.io/approval: requird
spec:
  imported: true
  clusterName: "shop\e[2J"
  resourceLocation: eastus
  azureCredentialSecret: cattle-global-data:cc-demo1
