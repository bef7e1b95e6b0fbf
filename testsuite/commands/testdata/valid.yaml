aksConfig:
  clusterName: shop-eu
  resourceGroup: shop
  resourceLocation: West Europe
  azureCredentialSecret: cattle-global-data:cc-demo1
  dnsPrefix: shop-eu
  kubernetesVersion: 1.30
  dockerBridgeCidr: 172.17.0.1/16
  authorizedIpRanges: [203.0.113.7]
  tags:
    cost-centre: 0042
    note: "<b>x</b> \e[31mred \x9b2J"
  nodePools:
    - name: np1
      mode: system
      count: 3
      vmSize: Standard_DS2_v2
      maxPods: 110
      maxSurge: 1
      osType: Linux
      osDiskType: Managed
      osDiskSizeGB: 128
      availabilityZones: [3, 1]
