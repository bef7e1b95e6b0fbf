httpsProxy: http://proxy.example:3128
temporal:
  address: temporal.example:7233
  namespace: fleet.a1b2c
  apiKeySecret: temporal-key
  viaProxy: true
azure:
  workloadIdentity: ["cattle-global-data:cc-1", "cattle-global-data:cc-2"]
  managedIdentity: ["cattle-global-data:cc-3"]
